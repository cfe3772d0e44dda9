package io.hotblock.caching.license;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hotblock.platform.problem.CommandFailure;
import jakarta.validation.constraints.NotNull;
import java.security.GeneralSecurityException;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.databind.json.JsonMapper;

/**
 * A licence as its vendor issued it. The signature covers the values and not the file's bytes, so that no editor or
 * mail program can spoil it.
 *
 * @param expires its last day, in UTC
 */
public record LicenseFile(
        @NotNull Integer format,
        @NotNull String serial,
        @NotNull String licensee,
        @NotNull List<String> features,
        @Nullable LocalDate expires,
        @NotNull String signature) {

    static final int FORMAT = 1;
    static final String SSD_CACHE = "ssd-cache";

    private static final int MAX_LICENSEE_CHARS = 200;

    public static LicenseFile issue(PrivateKey key, String typedSerial, String licensee, @Nullable LocalDate expires) {
        var serial = Serials.parse(typedSerial)
                .orElseThrow(() -> new CommandFailure(
                        "'%s' is not a serial. One looks like HB-1A2B-3C4D-5E6F-7A8B.".formatted(typedSerial)));
        var name = licensee.strip();
        if (name.isEmpty() || name.length() > MAX_LICENSEE_CHARS) {
            throw new CommandFailure("The licensee's name must have 1 to %d characters.".formatted(MAX_LICENSEE_CHARS));
        }
        // What the JVM makes of an argument that the locale cannot decode.
        if (name.contains("\uFFFD")) {
            throw new CommandFailure("The licensee's name is not valid in this locale. Set LC_ALL=C.UTF-8.");
        }
        var terms = new LicenseFile(FORMAT, serial, name, List.of(SSD_CACHE), expires, "");
        try {
            var signer = Signature.getInstance(LicenseKeys.ALGORITHM);
            signer.initSign(key);
            signer.update(terms.signedBytes());
            var signature = Base64.getEncoder().encodeToString(signer.sign());
            return new LicenseFile(FORMAT, serial, name, terms.features, expires, signature);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("Cannot sign with an Ed25519 key", e);
        }
    }

    static LicenseFile parse(String text) {
        return JsonMapper.shared().readValue(text, LicenseFile.class);
    }

    /** The file: JSON in plain ASCII, which survives a change of encoding. */
    public String text() {
        return JsonMapper.shared()
                        .writerWithDefaultPrettyPrinter()
                        .with(JsonWriteFeature.ESCAPE_NON_ASCII)
                        .writeValueAsString(this)
                + "\n";
    }

    boolean signedBy(PublicKey key) {
        try {
            var verifier = Signature.getInstance(LicenseKeys.ALGORITHM);
            verifier.initVerify(key);
            verifier.update(signedBytes());
            return verifier.verify(Base64.getDecoder().decode(signature.strip()));
        } catch (GeneralSecurityException | IllegalArgumentException malformedSignature) {
            return false;
        }
    }

    /** The first moment at which it is no longer valid. */
    @Nullable
    Instant end() {
        return expires == null
                ? null
                : expires.plusDays(1).atStartOfDay(ZoneOffset.UTC).toInstant();
    }

    /** Each value as a netstring, so that no two licences give the same bytes. */
    private byte[] signedBytes() {
        var values = new ArrayList<>(
                List.of("hotblock-license-" + format, serial, licensee, expires == null ? "" : expires.toString()));
        values.addAll(features);
        var signed = new StringBuilder();
        values.forEach(value -> signed.append(value.getBytes(UTF_8).length)
                .append(':')
                .append(value)
                .append(','));
        return signed.toString().getBytes(UTF_8);
    }
}
