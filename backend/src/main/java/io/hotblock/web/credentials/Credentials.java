package io.hotblock.web.credentials;

import static java.nio.charset.StandardCharsets.UTF_8;

import jakarta.servlet.http.Cookie;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.security.MessageDigest;
import java.util.Optional;
import org.springframework.http.HttpHeaders;
import org.springframework.http.ResponseCookie;
import org.springframework.util.StringUtils;
import org.springframework.web.util.WebUtils;

/**
 * How a request carries a token or a session. Before signing in, a browser holds a cookie that names no session. The
 * CSRF token is a hash of the cookie, so neither is stored.
 */
public final class Credentials {
    public static final String CSRF_HEADER = "X-CSRF-TOKEN";

    private static final String BEARER = "Bearer ";

    private Credentials() {}

    /** The token, or else the session's id. The store holds neither. */
    public static Optional<String> secret(HttpServletRequest request) {
        return token(request).or(() -> sessionId(request));
    }

    public static Optional<String> token(HttpServletRequest request) {
        return Optional.ofNullable(request.getHeader(HttpHeaders.AUTHORIZATION))
                .filter(header -> StringUtils.startsWithIgnoreCase(header, BEARER))
                .map(header -> header.substring(BEARER.length()).strip());
    }

    /** A request with a token is judged by that alone. */
    public static Optional<String> sessionId(HttpServletRequest request) {
        return token(request).isPresent()
                ? Optional.empty()
                : Optional.ofNullable(WebUtils.getCookie(request, cookieName(request)))
                        .map(Cookie::getValue);
    }

    public static void setSessionId(HttpServletRequest request, HttpServletResponse response, String id) {
        var cookie = ResponseCookie.from(cookieName(request), id)
                .path("/")
                .httpOnly(true)
                .sameSite("Strict")
                .secure(request.isSecure());
        response.addHeader(HttpHeaders.SET_COOKIE, cookie.build().toString());
    }

    public static String csrfToken(String sessionId) {
        return Secrets.sha256Hex("csrf " + sessionId);
    }

    public static boolean hasCsrfToken(HttpServletRequest request) {
        var sent = request.getHeader(CSRF_HEADER);
        return sent != null
                && sessionId(request)
                        .filter(id -> MessageDigest.isEqual(csrfToken(id).getBytes(UTF_8), sent.getBytes(UTF_8)))
                        .isPresent();
    }

    /**
     * Browsers share cookies among the ports of a host. Containers differ in the port that the browser asked for, and
     * appliances behind one proxy in the port that they listen on.
     */
    private static String cookieName(HttpServletRequest request) {
        return "hotblock-" + request.getServerPort() + "-" + request.getLocalPort();
    }
}
