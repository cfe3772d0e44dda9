package io.hotblock.web.api;

import io.hotblock.platform.problem.Refusal;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Type;
import java.util.List;
import org.springframework.core.MethodParameter;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpInputMessage;
import org.springframework.http.HttpStatus;
import org.springframework.http.converter.HttpMessageConverter;
import org.springframework.web.bind.annotation.ControllerAdvice;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.servlet.mvc.method.annotation.RequestBodyAdviceAdapter;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.json.JsonMapper;

/** Refuses an oversized body before it is parsed, whether or not it announces its length. */
@ControllerAdvice
public class BodyLimit extends RequestBodyAdviceAdapter {
    public static final int MAX_BYTES = 1 << 20;

    /** Parsed and validated, a value can take a hundred times its bytes. */
    private static final int MAX_VALUES = 10_000;

    /** For a backup, which has about 50,000 in a MiB. */
    private static final int MAX_VALUES_OF_RESTORE = 100_000;

    private final JsonMapper json;

    BodyLimit(JsonMapper json) {
        this.json = json;
    }

    @Override
    public boolean supports(MethodParameter parameter, Type type, Class<? extends HttpMessageConverter<?>> converter) {
        return true;
    }

    @Override
    public HttpInputMessage beforeBodyRead(
            HttpInputMessage message,
            MethodParameter parameter,
            Type type,
            Class<? extends HttpMessageConverter<?>> converter)
            throws IOException {
        var body = message.getBody().readNBytes(MAX_BYTES + 1);
        if (body.length > MAX_BYTES) {
            throw new Refusal(HttpStatus.CONTENT_TOO_LARGE, "request-too-large", "A body may be at most 1 MiB.");
        }
        var route = parameter.getMethodAnnotation(PostMapping.class);
        boolean isRestore = route != null && List.of(route.value()).contains("/restores");
        requireValuesAtMost(isRestore ? MAX_VALUES_OF_RESTORE : MAX_VALUES, body);
        return new HttpInputMessage() {
            @Override
            public InputStream getBody() {
                return new ByteArrayInputStream(body);
            }

            @Override
            public HttpHeaders getHeaders() {
                return message.getHeaders();
            }
        };
    }

    private void requireValuesAtMost(int most, byte[] body) {
        if (body.length <= most) {
            return;
        }
        int count = 0;
        try (var parser = json.createParser(body)) {
            for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
                if ((token.isScalarValue() || token.isStructStart()) && ++count > most) {
                    throw new Refusal(
                            HttpStatus.CONTENT_TOO_LARGE,
                            "request-too-large",
                            "This body may hold at most %d values.".formatted(most));
                }
            }
        } catch (JacksonException malformed) {
            // The route's own parsing stops at the same place, and says why.
        }
    }
}
