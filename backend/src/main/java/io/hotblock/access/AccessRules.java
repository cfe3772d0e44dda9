package io.hotblock.access;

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

/** Everything but the readiness probe needs an admin's token. */
@Configuration(proxyBeanMethods = false)
class AccessRules {
    @Bean
    SecurityFilterChain filterChain(HttpSecurity http, Tokens tokens) {
        return http.authorizeHttpRequests(routes -> routes.requestMatchers("/actuator/health/readiness")
                        .permitAll()
                        .anyRequest()
                        .hasRole("admin"))
                .addFilterBefore(new BearerTokenFilter(tokens), AnonymousAuthenticationFilter.class)
                .exceptionHandling(errors -> errors.authenticationEntryPoint(
                                (request, response, e) -> askForToken(request, response))
                        .accessDeniedHandler((request, response, e) ->
                                response.sendError(403, "This needs a token with the role admin.")))
                .sessionManagement(sessions -> sessions.sessionCreationPolicy(SessionCreationPolicy.STATELESS))
                // A browser never adds a bearer token by itself, so there is no request to forge.
                .csrf(AbstractHttpConfigurer::disable)
                .logout(AbstractHttpConfigurer::disable)
                .build();
    }

    private static void askForToken(HttpServletRequest request, HttpServletResponse response) throws IOException {
        var cause = request.getHeader(HttpHeaders.AUTHORIZATION) == null
                ? "This needs a token."
                : "The token is unknown or has expired.";
        response.setHeader(HttpHeaders.WWW_AUTHENTICATE, "Bearer");
        response.sendError(
                401, cause + " Send \"Authorization: Bearer TOKEN\"; admin.token in the data folder holds one.");
    }
}
