package io.hotblock.access.audit;

import io.hotblock.access.audit.NameSource.Name;
import io.swagger.v3.oas.annotations.Operation;
import jakarta.servlet.http.HttpServletRequest;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerMapping;

/** What becomes known of a request for a change while it is handled. Only its own thread uses it. */
public final class AuditedRequest {
    private static final String ATTRIBUTE = AuditedRequest.class.getName();

    private final HttpServletRequest request;
    private final Function<UUID, Optional<Name>> nameOf;
    private final Map<UUID, Optional<Name>> names = new HashMap<>();
    private @Nullable String user;
    private @Nullable String token;
    private @Nullable Object body;

    /** That of the problem that it was answered with. */
    @Nullable
    String code;

    boolean hasJob;

    private AuditedRequest(HttpServletRequest request, Function<UUID, Optional<Name>> nameOf) {
        this.request = request;
        this.nameOf = nameOf;
    }

    /** Says who makes a request. The user is null unless it exists: another name may be a password in the wrong field. */
    public static void madeBy(HttpServletRequest request, @Nullable String user, @Nullable String tokenName) {
        if (request.getAttribute(ATTRIBUTE) instanceof AuditedRequest audited) {
            audited.user = user;
            audited.token = tokenName;
        }
    }

    static AuditedRequest begin(HttpServletRequest request, Function<UUID, Optional<Name>> nameOf) {
        var audited = new AuditedRequest(request, nameOf);
        request.setAttribute(ATTRIBUTE, audited);
        return audited;
    }

    static Optional<AuditedRequest> ofThisThread() {
        return Optional.ofNullable(RequestContextHolder.getRequestAttributes()).map(attributes ->
                (AuditedRequest) attributes.getAttribute(ATTRIBUTE, RequestAttributes.SCOPE_REQUEST));
    }

    void parsed(Object parsedBody) {
        body = parsedBody;
        summary();
    }

    boolean hasUser() {
        return user != null;
    }

    boolean hasRoute() {
        return handler() != null;
    }

    AuditAction action() {
        String line = request.getMethod() + " " + request.getRequestURI();
        String action = Optional.ofNullable(handler())
                .map(handler -> handler.getMethodAnnotation(Operation.class))
                .map(operation -> operation.summary().replaceFirst("[;:].*", ""))
                .filter(summary -> !summary.isEmpty())
                .orElse("Ask for a change");
        return new AuditAction(user, token, request.getRemoteAddr(), action, line, summary());
    }

    /** An id keeps the name that it had at the first call that met it. */
    @Nullable
    String summary() {
        String route = (String) request.getAttribute(HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE);
        return new RequestSummary(id -> names.computeIfAbsent(id, nameOf))
                .of(route, request.getRequestURI(), request.getQueryString(), body);
    }

    private @Nullable HandlerMethod handler() {
        return request.getAttribute(HandlerMapping.BEST_MATCHING_HANDLER_ATTRIBUTE) instanceof HandlerMethod handler
                ? handler
                : null;
    }
}
