package io.hotblock.access.user;

import static org.springframework.http.HttpMethod.DELETE;
import static org.springframework.http.HttpMethod.GET;
import static org.springframework.http.HttpMethod.HEAD;
import static org.springframework.http.HttpMethod.POST;
import static org.springframework.http.HttpMethod.PUT;
import static org.springframework.security.web.servlet.util.matcher.PathPatternRequestMatcher.pathPattern;

import io.hotblock.web.console.ConsolePages;
import io.hotblock.web.credentials.Credentials;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.http.HttpHeaders;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.annotation.web.configurers.AbstractHttpConfigurer;
import org.springframework.security.config.http.SessionCreationPolicy;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.authentication.AnonymousAuthenticationFilter;
import org.springframework.security.web.header.writers.ReferrerPolicyHeaderWriter.ReferrerPolicy;
import org.springframework.security.web.util.matcher.OrRequestMatcher;
import org.springframework.security.web.util.matcher.RequestMatcher;

/** Who may call what. A route that is not named here can be read by every role, and changed by admins alone. */
@Configuration(proxyBeanMethods = false)
class AccessRules {
    private static final RequestMatcher SIGN_IN = pathPattern(POST, "/api/v1/session");

    private static final RequestMatcher OPEN = new OrRequestMatcher(
            ConsolePages.REQUESTS,
            reading("/actuator/health/readiness"),
            reading("/api/v1/session"),
            SIGN_IN,
            pathPattern(DELETE, "/api/v1/session"));

    private static final RequestMatcher FOR_PEERS = pathPattern(POST, InboundCaller.ROUTES + "/**");
    private static final RequestMatcher FOR_SUPPORT = new OrRequestMatcher(
            reading("/api/v1/users/**"),
            reading("/api/v1/audit/**"),
            reading("/api/v1/support-bundles/**"),
            pathPattern(POST, "/api/v1/support-bundles"));

    private static final RequestMatcher FOR_VIEWERS = new OrRequestMatcher(
            reading("/**"),
            pathPattern(POST, "/api/v1/virtual-disks/*/ssd-cache/preview"),
            pathPattern(PUT, "/api/v1/session/password"),
            pathPattern(POST, "/api/v1/tokens"),
            pathPattern(DELETE, "/api/v1/tokens/*"));

    @Bean
    SecurityFilterChain filterChain(HttpSecurity http, Tokens tokens, Sessions sessions) {
        return http.authorizeHttpRequests(routes -> {
                    routes.requestMatchers(OPEN).permitAll();
                    routes.requestMatchers(FOR_PEERS).hasAuthority(Role.REPLICATION.name());
                    routes.requestMatchers(FOR_SUPPORT).hasAuthority(Role.SUPPORT.name());
                    routes.requestMatchers(FOR_VIEWERS).hasAuthority(Role.VIEWER.name());
                    routes.anyRequest().hasAuthority(Role.ADMIN.name());
                })
                .addFilterBefore(new CallerFilter(tokens, sessions, SIGN_IN), AnonymousAuthenticationFilter.class)
                .exceptionHandling(
                        errors -> errors.authenticationEntryPoint((request, response, e) -> askWho(request, response))
                                .accessDeniedHandler((request, response, e) -> forbid(request, response)))
                .headers(headers -> headers.contentSecurityPolicy(
                                policy -> policy.policyDirectives(ConsolePages.CONTENT_POLICY))
                        .referrerPolicy(referrer -> referrer.policy(ReferrerPolicy.NO_REFERRER))
                        // It would bind every port of the host. That is for whoever provides HTTPS to decide.
                        .httpStrictTransportSecurity(strict -> strict.disable()))
                // Sessions and CallerFilter do these three jobs, without the container's sessions.
                .sessionManagement(container -> container.sessionCreationPolicy(SessionCreationPolicy.STATELESS))
                .csrf(AbstractHttpConfigurer::disable)
                .logout(AbstractHttpConfigurer::disable)
                .build();
    }

    private static RequestMatcher reading(String path) {
        return new OrRequestMatcher(pathPattern(GET, path), pathPattern(HEAD, path));
    }

    private static void askWho(HttpServletRequest request, HttpServletResponse response) throws IOException {
        var howTo = " Send \"Authorization: Bearer TOKEN\"; admin.token in the data folder holds one.";
        var detail = "This needs a token." + howTo;
        if (Credentials.token(request).isPresent()) {
            detail = "The token is unknown, revoked or expired." + howTo;
        } else if (Credentials.sessionId(request).isPresent()) {
            detail = "You are not signed in, or your session has ended. Sign in again.";
        }
        response.setHeader(HttpHeaders.WWW_AUTHENTICATE, "Bearer");
        response.sendError(401, detail);
    }

    private static void forbid(HttpServletRequest request, HttpServletResponse response) throws IOException {
        var roles = FOR_SUPPORT.matches(request) ? "support or admin" : "admin";
        if (FOR_PEERS.matches(request)) {
            roles = "replication or admin";
        } else if (FOR_VIEWERS.matches(request) && !FOR_SUPPORT.matches(request)) {
            roles = "viewer, support or admin";
        }
        response.sendError(403, "This needs the role %s.".formatted(roles));
    }
}
