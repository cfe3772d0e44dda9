package io.hotblock.web.etag;

import io.hotblock.web.credentials.Secrets;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.http.ETag;
import org.springframework.http.MediaType;
import org.springframework.http.converter.HttpMessageConverter;
import org.springframework.http.server.ServerHttpRequest;
import org.springframework.http.server.ServerHttpResponse;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.bind.annotation.ControllerAdvice;
import org.springframework.web.servlet.mvc.method.annotation.ResponseBodyAdvice;
import tools.jackson.databind.json.JsonMapper;

/** Makes ETags. They are keyed, so that one tells nothing of a secret among the settings that it covers. */
@ControllerAdvice
public class ETags implements ResponseBodyAdvice<Object> {
    private static final int TAG_BYTES = 12;

    private final byte[] key;

    ETags(JdbcClient jdbc) {
        key = jdbc.sql("select secret from etag_key").query(byte[].class).single();
    }

    /**
     * The tag, with its quotes.
     *
     * @param settings values that Jackson can write: the settings, no live figure, and an identity that a later thing
     *     of the same name does not share
     */
    public String of(Object settings) {
        byte[] digest = Secrets.hmac(key, "", JsonMapper.shared().writeValueAsBytes(settings));
        return new ETag(HexFormat.of().formatHex(digest, 0, TAG_BYTES), false).formattedTag();
    }

    @Override
    public boolean supports(MethodParameter returned, Class<? extends HttpMessageConverter<?>> converter) {
        return true;
    }

    /** Repeats the tag of a {@link Tagged} reply in its ETag header. */
    @Override
    public @Nullable Object beforeBodyWrite(
            @Nullable Object body,
            MethodParameter returned,
            MediaType type,
            Class<? extends HttpMessageConverter<?>> converter,
            ServerHttpRequest request,
            ServerHttpResponse response) {
        if (body instanceof Tagged tagged) {
            response.getHeaders().setETag(tagged.etag());
        }
        return body;
    }
}
