package io.hotblock.web.admission;

import io.hotblock.platform.problem.Problem;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.web.api.BodyLimit;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ReadListener;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.HttpServletResponse;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.concurrent.atomic.LongAdder;
import org.springframework.boot.security.autoconfigure.web.servlet.SecurityFilterProperties;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;
import org.springframework.web.filter.OncePerRequestFilter;

/**
 * Reads a request's body and gets it a slot. It follows the access rules, so what they refuse takes none. A small
 * body arrives before the slot is taken, and the rest of a large one after.
 */
@Component
@Order(SecurityFilterProperties.DEFAULT_FILTER_ORDER + 2)
class AdmissionFilter extends OncePerRequestFilter {
    static final int SMALL_BYTES = 16 << 10;

    private final WebServer server;
    private final JobWaits waits;
    private final RequestSlots slots = new RequestSlots(System::nanoTime);
    private final LongAdder refusals = new LongAdder();

    AdmissionFilter(WebServer server, JobWaits waits) {
        this.server = server;
        this.waits = waits;
    }

    RequestSlots slots() {
        return slots;
    }

    long refusalCount() {
        return refusals.sum();
    }

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        Optional<byte[]> start = read(request, response, SMALL_BYTES + 1);
        Optional<HttpConnection> connection = server.connections().current();
        if (start.isEmpty() || connection.isEmpty()) {
            response.setStatus(HttpServletResponse.SC_BAD_REQUEST);
            return;
        }
        boolean isLarge = start.get().length > SMALL_BYTES;
        var admission = new Admission(Route.of(request, isLarge), request.getRemoteAddr(), connection.get(), response);
        admission.connection.setServed(true);
        try {
            if (admit(admission, request, response)) {
                Optional<byte[]> body = isLarge ? readRest(start.get(), admission, request, response) : start;
                if (body.isPresent()) {
                    chain.doFilter(new BufferedRequest(request, body.get()), response);
                }
            }
        } finally {
            slots.giveBack(admission);
            waits.release();
            admission.connection.setServed(false);
        }
    }

    /** Returns false once it has sent the refusal. */
    private boolean admit(Admission admission, HttpServletRequest request, HttpServletResponse response)
            throws IOException {
        boolean isLarge = admission.route.kind() == Route.Kind.LARGE;
        boolean isKnown = request.getUserPrincipal() != null;
        try {
            if (isLarge && !isKnown) {
                throw new Refusal(
                        HttpStatus.CONTENT_TOO_LARGE,
                        "request-too-large",
                        "Before signing in, a body may be at most %d KiB.".formatted(SMALL_BYTES >> 10));
            }
            if (isKnown && JobWaits.isAskedBy(request)) {
                // A large body stays in memory for as long as its request.
                waits.reserve(admission.connection, isLarge ? () -> {} : () -> slots.giveBack(admission));
            }
            if (!request.getServletPath().equals("/actuator/health/readiness") && slots.take(admission)) {
                server.connections().takeTurn();
            }
            return true;
        } catch (Refusal refusal) {
            admission.connection.setServed(false);
            if (refusal.status() == HttpStatus.TOO_MANY_REQUESTS) {
                refusals.increment();
                response.setHeader(HttpHeaders.RETRY_AFTER, "1");
            }
            Problem.of(refusal).sendAs(response);
            return false;
        }
    }

    private Optional<byte[]> readRest(
            byte[] start, Admission admission, HttpServletRequest request, HttpServletResponse response) {
        admission.setUploading(true);
        // One byte over the limit is enough for the route to refuse it.
        Optional<byte[]> rest = read(request, response, BodyLimit.MAX_BYTES + 1 - start.length);
        admission.setUploading(false);
        server.connections().takeTurn();
        return rest.map(bytes -> ByteBuffer.allocate(start.length + bytes.length)
                .put(start)
                .put(bytes)
                .array());
    }

    /** Empty if the body is malformed, or its caller has left or fallen silent. */
    private static Optional<byte[]> read(HttpServletRequest request, HttpServletResponse response, int mostBytes) {
        try {
            return Optional.of(request.getInputStream().readNBytes(mostBytes));
        } catch (IOException e) {
            response.setStatus(HttpServletResponse.SC_BAD_REQUEST);
            return Optional.empty();
        }
    }

    /** A request whose body has arrived. Each of its streams gives the body from its start, and never blocks. */
    private static final class BufferedRequest extends HttpServletRequestWrapper {
        private final byte[] body;

        BufferedRequest(HttpServletRequest request, byte[] body) {
            super(request);
            this.body = body;
        }

        @Override
        public ServletInputStream getInputStream() {
            var bytes = new ByteArrayInputStream(body);
            return new ServletInputStream() {
                @Override
                public int read() {
                    return bytes.read();
                }

                @Override
                public int read(byte[] into, int offset, int length) {
                    return bytes.read(into, offset, length);
                }

                @Override
                public boolean isFinished() {
                    return bytes.available() == 0;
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
