package io.hotblock.appliance;

import io.hotblock.platform.problem.Problem;
import io.hotblock.platform.problem.StoreFailures;
import io.hotblock.platform.store.FolderHealth;
import io.hotblock.platform.store.FolderHealth.Fault;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Optional;
import java.util.regex.Pattern;
import org.springframework.boot.security.autoconfigure.web.servlet.SecurityFilterProperties;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;
import org.springframework.web.filter.OncePerRequestFilter;

/** While the data folder hangs or cannot be written to, refuses what needs it before its first step. */
@Component
@Order(SecurityFilterProperties.DEFAULT_FILTER_ORDER + 1)
class DataFolderGuard extends OncePerRequestFilter {
    /** All others need it. */
    private static final Pattern CHANGES_WITHOUT_IT = Pattern.compile("(POST|DELETE) /api/v1/session"
            + "|POST /api/v1/(support-bundles|jobs/[^/]+/cancellation|alert-channels/[^/]+/test)"
            + "|POST /api/v1/virtual-disks/[^/]+/ssd-cache/(preview|write-back)"
            + "|PUT /api/v1/disks/[^/]+/locate-light");
    /** All others answer from memory. */
    private static final Pattern READS_OF_IT = Pattern.compile("(GET|HEAD) /api/v1/imports");

    private static final Pattern CHANGES = Pattern.compile("(POST|PUT|PATCH|DELETE) /api/v1/.*");

    private final FolderHealth health;

    DataFolderGuard(FolderHealth health) {
        this.health = health;
    }

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        Optional<Fault> fault = health.lastingFault()
                .filter(found -> prevents(found, request.getMethod() + " " + request.getServletPath()));
        if (fault.isPresent()) {
            Problem.of(StoreFailures.refusal(fault.get().message() + " Nothing was done."))
                    .sendAs(response);
        } else {
            chain.doFilter(request, response);
        }
    }

    private static boolean prevents(Fault fault, String request) {
        if (CHANGES.matcher(request).matches()) {
            return !CHANGES_WITHOUT_IT.matcher(request).matches();
        }
        return fault.kind() == Fault.Kind.HUNG && READS_OF_IT.matcher(request).matches();
    }
}
