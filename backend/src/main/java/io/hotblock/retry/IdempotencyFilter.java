package io.hotblock.retry;

import io.hotblock.access.Credentials;
import io.hotblock.api.BodyLimit;
import io.hotblock.problem.Problem;
import io.hotblock.problem.Refusal;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ReadListener;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.HttpServletResponse;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessException;
import org.springframework.http.HttpHeaders;
import org.springframework.stereotype.Component;
import org.springframework.web.filter.OncePerRequestFilter;
import org.springframework.web.util.ContentCachingResponseWrapper;

/** Runs a change at most once for each Idempotency-Key. It comes after the access rules, which so bind a repeat too. */
@Component
class IdempotencyFilter extends OncePerRequestFilter {
    static final String HEADER = "Idempotency-Key";
    static final String REPLAYED = "Idempotency-Replayed";
    static final String KEY_PATTERN = "^[!-~]{1,255}$";

    private static final Logger log = LoggerFactory.getLogger(IdempotencyFilter.class);

    /** These change nothing, or change who the caller is. */
    private static final Pattern EXEMPT = Pattern.compile("/api/v1/(session|backups|.*/ssd-cache/preview)");

    private final IdempotencyKeys keys;

    IdempotencyFilter(IdempotencyKeys keys) {
        this.keys = keys;
    }

    static boolean covers(String method, String path) {
        return method.matches("POST|PUT|PATCH|DELETE") && !EXEMPT.matcher(path).matches();
    }

    @Override
    protected boolean shouldNotFilter(HttpServletRequest request) {
        return request.getHeader(HEADER) == null
                || request.getUserPrincipal() == null
                || !covers(request.getMethod(), request.getServletPath());
    }

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        // One byte over the limit is enough for the route to refuse it.
        byte[] body = request.getInputStream().readNBytes(BodyLimit.MAX_BYTES + 1);
        KeySecrets key;
        Optional<KeptReply> earlier;
        try {
            key = new KeySecrets(Credentials.secret(request).orElseThrow(), keyOf(request));
            String line = request.getMethod() + " " + request.getRequestURI() + " " + request.getQueryString();
            earlier = keys.claim(request.getUserPrincipal().getName(), key, key.fingerprint(line, body));
        } catch (Refusal refusal) {
            if (refusal.code().equals("request-in-progress")) {
                response.setHeader(HttpHeaders.RETRY_AFTER, "1");
            }
            Problem.of(refusal).sendAs(response);
            return;
        }
        if (earlier.isPresent()) {
            earlier.get().sendAs(response);
            return;
        }
        var held = new ContentCachingResponseWrapper(response);
        try {
            chain.doFilter(new ReadAgain(request, body), held);
            settle(key, held);
        } finally {
            keys.release(key);
        }
        held.copyBodyToResponse();
    }

    private static String keyOf(HttpServletRequest request) {
        List<String> given = Collections.list(request.getHeaders(HEADER));
        if (given.size() > 1 || !given.get(0).matches(KEY_PATTERN)) {
            throw Refusal.invalid(
                    HEADER, "Give one Idempotency-Key of 1 to 255 visible ASCII characters, such as a UUID.");
        }
        return given.get(0);
    }

    /** The request has run, so its caller gets the reply even if the store fails. A repeat then hears "unknown". */
    private void settle(KeySecrets key, ContentCachingResponseWrapper reply) {
        try {
            if (reply.getStatus() / 100 == 4 || reply.getStatus() == HttpServletResponse.SC_SERVICE_UNAVAILABLE) {
                keys.forget(key);
            } else {
                keys.keep(key, KeptReply.of(reply));
            }
        } catch (DataAccessException e) {
            log.warn("Cannot record the outcome for an Idempotency-Key: {}", e.getMessage());
        }
    }

    private static final class ReadAgain extends HttpServletRequestWrapper {
        private final ByteArrayInputStream body;

        ReadAgain(HttpServletRequest request, byte[] body) {
            super(request);
            this.body = new ByteArrayInputStream(body);
        }

        @Override
        public ServletInputStream getInputStream() {
            return new ServletInputStream() {
                @Override
                public int read() {
                    return body.read();
                }

                @Override
                public int read(byte[] into, int offset, int length) {
                    return body.read(into, offset, length);
                }

                @Override
                public boolean isFinished() {
                    return body.available() == 0;
                }

                @Override
                public boolean isReady() {
                    return true;
                }

                @Override
                public void setReadListener(ReadListener listener) {
                    throw new IllegalStateException("No route reads asynchronously");
                }
            };
        }
    }
}
