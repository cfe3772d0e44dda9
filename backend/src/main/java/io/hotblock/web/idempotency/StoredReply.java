package io.hotblock.web.idempotency;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hotblock.platform.problem.Problem;
import io.hotblock.platform.problem.Refusal;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.web.util.ContentCachingResponseWrapper;
import tools.jackson.databind.json.JsonMapper;

/** The reply to a request, for whoever sends that request again. */
record StoredReply(int status, Map<String, String> headers, String body) {
    private static final int MAX_BYTES = 64 << 10;
    private static final List<String> HEADERS =
            List.of(HttpHeaders.CONTENT_TYPE, HttpHeaders.LOCATION, HttpHeaders.ETAG, "Revoked-Tokens");

    static StoredReply of(ContentCachingResponseWrapper response) {
        Map<String, String> headers = new HashMap<>();
        for (String name : HEADERS) {
            if (response.getHeader(name) != null) {
                headers.put(name, response.getHeader(name));
            }
        }
        return new StoredReply(response.getStatus(), headers, new String(response.getContentAsByteArray(), UTF_8));
    }

    static StoredReply from(byte[] bytes) {
        return JsonMapper.shared().readValue(bytes, StoredReply.class);
    }

    /** One that is too large becomes a problem that says so. */
    byte[] toBytes() {
        byte[] bytes = JsonMapper.shared().writeValueAsBytes(this);
        if (bytes.length <= MAX_BYTES) {
            return bytes;
        }
        var problem = Problem.of(Refusal.conflict(
                "reply-not-kept",
                "The request with this Idempotency-Key was answered with status %d, in a reply too large to keep."
                        .formatted(status)));
        return new StoredReply(
                        problem.status(),
                        Map.of(HttpHeaders.CONTENT_TYPE, MediaType.APPLICATION_PROBLEM_JSON_VALUE),
                        JsonMapper.shared().writeValueAsString(problem))
                .toBytes();
    }

    void sendAs(HttpServletResponse response) throws IOException {
        response.setStatus(status);
        headers.forEach(response::setHeader);
        response.setHeader(IdempotencyFilter.REPLAYED, "true");
        response.getOutputStream().write(body.getBytes(UTF_8));
    }
}
