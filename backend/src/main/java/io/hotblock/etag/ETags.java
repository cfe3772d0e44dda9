package io.hotblock.etag;

import java.security.GeneralSecurityException;
import java.util.HexFormat;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.springframework.http.ETag;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import tools.jackson.databind.json.JsonMapper;

/** Makes ETags. They are keyed, so that one tells nothing of a secret among the settings that it covers. */
@Component
public class ETags {
    private static final int TAG_BYTES = 12;

    private final SecretKeySpec key;

    ETags(JdbcClient jdbc) {
        key = new SecretKeySpec(
                jdbc.sql("select secret from etag_key").query(byte[].class).single(), "HmacSHA256");
    }

    /**
     * The tag, with its quotes.
     *
     * @param settings values that Jackson can write: the settings, no live figure, and an identity that a later thing
     *     of the same name does not share
     */
    public String of(Object settings) {
        try {
            var mac = Mac.getInstance(key.getAlgorithm());
            mac.init(key);
            byte[] digest = mac.doFinal(JsonMapper.shared().writeValueAsBytes(settings));
            return new ETag(HexFormat.of().formatHex(digest, 0, TAG_BYTES), false).formattedTag();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("Every Java has HMAC-SHA-256", e);
        }
    }
}
