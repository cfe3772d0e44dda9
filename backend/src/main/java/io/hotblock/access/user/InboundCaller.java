package io.hotblock.access.user;

import jakarta.servlet.http.HttpServletRequest;
import org.jspecify.annotations.Nullable;
import org.springframework.security.core.Authentication;

/**
 * Who calls the routes that receive replicas.
 *
 * @param limitedToken the name of a token that has the role replication; null for an admin
 */
public record InboundCaller(
        String address, String user, @Nullable String limitedToken) {
    public static final String ROUTES = "/api/v1/inbound";

    public static InboundCaller of(HttpServletRequest request) {
        var caller = (Caller) ((Authentication) request.getUserPrincipal()).getPrincipal();
        return new InboundCaller(
                request.getRemoteAddr(), caller.name(), caller.role() == Role.ADMIN ? null : caller.tokenName());
    }

    public boolean isAdmin() {
        return limitedToken == null;
    }

    /** For the audit log. */
    public String describe() {
        return isAdmin()
                ? "%s as admin \"%s\"".formatted(address, user)
                : "%s with token \"%s\"".formatted(address, limitedToken);
    }
}
