package io.hotblock.access.user;

import io.hotblock.access.audit.AuditedRequest;
import io.hotblock.platform.problem.Problem;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.web.credentials.Credentials;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Arrays;
import org.springframework.http.HttpStatus;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.core.authority.SimpleGrantedAuthority;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.web.csrf.CsrfFilter;
import org.springframework.security.web.util.matcher.RequestMatcher;
import org.springframework.web.filter.OncePerRequestFilter;

/** Finds who makes a request, and refuses one that another site may have forged. Otherwise it stays anonymous. */
final class CallerFilter extends OncePerRequestFilter {
    private final Tokens tokens;
    private final Sessions sessions;
    private final RequestMatcher signIn;

    CallerFilter(Tokens tokens, Sessions sessions, RequestMatcher signIn) {
        this.tokens = tokens;
        this.sessions = sessions;
        this.signIn = signIn;
    }

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        var bySession = Credentials.sessionId(request).flatMap(sessions::use);
        // A browser never adds a token by itself, and a cookie whose session has ended allows nothing but signing in.
        var forgeable =
                signIn.matches(request) || (bySession.isPresent() && CsrfFilter.DEFAULT_CSRF_MATCHER.matches(request));
        if (forgeable && !Credentials.hasCsrfToken(request)) {
            refuseAsForged(response);
            return;
        }
        bySession.or(() -> Credentials.token(request).flatMap(tokens::use)).ifPresent(caller -> admit(caller, request));
        chain.doFilter(request, response);
    }

    private static void admit(Caller caller, HttpServletRequest request) {
        AuditedRequest.madeBy(request, caller.name(), caller.tokenName());
        var roles = Arrays.stream(Role.values())
                .filter(caller.role()::covers)
                .map(role -> new SimpleGrantedAuthority(role.name()))
                .toList();
        var context = SecurityContextHolder.createEmptyContext();
        context.setAuthentication(UsernamePasswordAuthenticationToken.authenticated(caller, null, roles));
        SecurityContextHolder.setContext(context);
    }

    private static void refuseAsForged(HttpServletResponse response) throws IOException {
        String hint = "Send the cookie that GET /api/v1/session gives, and its csrfToken in the header %s.";
        var problem =
                Problem.of(new Refusal(HttpStatus.FORBIDDEN, "csrf-failed", "This page is out of date. Reload it.")
                        .hint(hint.formatted(Credentials.CSRF_HEADER)));
        problem.sendAs(response);
    }
}
