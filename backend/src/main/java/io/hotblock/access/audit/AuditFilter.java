package io.hotblock.access.audit;

import io.hotblock.access.audit.AuditEntry.Outcome;
import io.hotblock.access.audit.NameSource.Name;
import io.hotblock.access.user.InboundCaller;
import jakarta.annotation.PreDestroy;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Clock;
import java.time.Instant;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.security.autoconfigure.web.servlet.SecurityFilterProperties;
import org.springframework.core.annotation.Order;
import org.springframework.dao.DataAccessException;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;
import org.springframework.web.filter.OncePerRequestFilter;

/** Logs every request for a change. It stands before the access rules, so that it sees what they refuse. */
@Component
@Order(SecurityFilterProperties.DEFAULT_FILTER_ORDER - 1)
class AuditFilter extends OncePerRequestFilter {
    private static final Set<String> CHANGING = Set.of("POST", "PUT", "PATCH", "DELETE");
    private static final Pattern PREVIEW = Pattern.compile("/api/v1/virtual-disks/[^/]+/ssd-cache/preview");
    private static final String SIGN_IN = "/api/v1/session";

    private final AuditLog log;
    private final ObjectProvider<NameSource> nameSources;
    private final Clock clock;
    private final DenialLimit denials = new DenialLimit();

    AuditFilter(AuditLog log, ObjectProvider<NameSource> nameSources, Clock clock) {
        this.log = log;
        this.nameSources = nameSources;
        this.clock = clock;
    }

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        countUnlisted(clock.instant());
        if (!CHANGING.contains(request.getMethod())
                || (request.getMethod().equals("POST")
                        && PREVIEW.matcher(request.getRequestURI()).matches())) {
            chain.doFilter(request, response);
            return;
        }
        var audited = AuditedRequest.begin(request, this::nameOf);
        int status = HttpStatus.INTERNAL_SERVER_ERROR.value();
        try {
            chain.doFilter(request, response);
            status = response.getStatus();
        } finally {
            try {
                record(audited, request, status);
            } catch (RuntimeException e) {
                logger.error("Cannot add a request to the audit log", e);
            }
        }
    }

    @PreDestroy
    void stop() {
        countUnlisted(Instant.MAX);
    }

    private void record(AuditedRequest audited, HttpServletRequest request, int status) {
        boolean succeeded = status < 400;
        if (audited.hasJob && status == HttpStatus.ACCEPTED.value()) {
            return; // JobAudit has it.
        } else if (!audited.hasRoute() && (succeeded || status == 404 || status == 405)) {
            return; // There is no such route, or this is the stored reply to a repeated request.
        } else if (succeeded && !audited.hasUser()) {
            return; // Nobody has signed out.
        }
        boolean denied = !audited.hasUser()
                || status == 401
                || status == 403
                || (!succeeded && request.getServletPath().startsWith(SIGN_IN));
        if (!denied && request.getServletPath().startsWith(InboundCaller.ROUTES + "/")) {
            return; // A run is thousands of requests. The receiver notes what matters of them.
        } else if (denied && !denials.admit(request.getRemoteAddr())) {
            return;
        }
        Outcome outcome = succeeded ? Outcome.SUCCEEDED : status < 500 ? Outcome.REFUSED : Outcome.FAILED;
        String code = succeeded ? null : Objects.requireNonNullElseGet(audited.code, () -> codeOf(status));
        log.add(audited.action(), outcome, code, null);
    }

    private Optional<Name> nameOf(UUID id) {
        try {
            return nameSources.stream()
                    .map(source -> source.nameOf(id))
                    .flatMap(Optional::stream)
                    .findFirst();
        } catch (DataAccessException e) {
            return Optional.empty(); // An entry is made even while the store fails.
        }
    }

    private void countUnlisted(Instant now) {
        long count = denials.turnOver(now);
        if (count > 0) {
            String summary = "%d more failed sign-ins and denied requests within an hour have no entry.";
            log.add(
                    AuditAction.ofAppliance("Count denied requests", summary.formatted(count)),
                    Outcome.REFUSED,
                    null,
                    null);
        }
    }

    private static String codeOf(int status) {
        HttpStatus known = HttpStatus.resolve(status);
        return known == null
                ? String.valueOf(status)
                : known.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
