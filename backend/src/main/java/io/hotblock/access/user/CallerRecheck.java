package io.hotblock.access.user;

import io.hotblock.platform.problem.Problem;
import io.hotblock.web.credentials.Credentials;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.boot.security.autoconfigure.web.servlet.SecurityFilterProperties;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpHeaders;
import org.springframework.security.core.Authentication;
import org.springframework.stereotype.Component;
import org.springframework.web.filter.OncePerRequestFilter;

/**
 * A request is let in by its headers, and its body or its turn may come much later. This follows admission, and refuses
 * a caller whose token, session or role has ended meanwhile.
 */
@Component
@Order(SecurityFilterProperties.DEFAULT_FILTER_ORDER + 3)
class CallerRecheck extends OncePerRequestFilter {
    private final Tokens tokens;
    private final Sessions sessions;

    CallerRecheck(Tokens tokens, Sessions sessions) {
        this.tokens = tokens;
        this.sessions = sessions;
    }

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        if (request.getUserPrincipal() instanceof Authentication admitted
                && admitted.getPrincipal() instanceof Caller caller
                && !stillHolds(caller, request)) {
            response.setHeader(HttpHeaders.WWW_AUTHENTICATE, "Bearer");
            Problem.of(Tokens.ended()).sendAs(response);
        } else {
            chain.doFilter(request, response);
        }
    }

    private boolean stillHolds(Caller caller, HttpServletRequest request) {
        return Credentials.sessionId(request)
                .flatMap(sessions::use)
                .or(() -> Credentials.token(request).flatMap(tokens::use))
                .filter(now -> now.role().covers(caller.role()))
                .isPresent();
    }
}
