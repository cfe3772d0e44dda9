package io.hotblock.caching.license;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.StandardOpenOption.CREATE_NEW;

import io.hotblock.platform.problem.CommandFailure;
import io.hotblock.platform.store.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.Key;
import java.security.KeyFactory;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.spec.PKCS8EncodedKeySpec;
import java.security.spec.X509EncodedKeySpec;
import java.util.Base64;
import java.util.regex.Pattern;

/** A vendor's Ed25519 keys, in the PEM files that OpenSSL also reads and writes. */
public final class LicenseKeys {
    static final String ALGORITHM = "Ed25519";

    private static final int MAX_FILE_BYTES = 16 << 10;
    private static final String PUBLIC = "PUBLIC";
    private static final String PRIVATE = "PRIVATE";

    private LicenseKeys() {}

    /** Writes both files or neither. */
    public static void generate(Path privateFile, Path publicFile) {
        var writing = privateFile;
        try {
            var pair = KeyPairGenerator.getInstance(ALGORITHM).generateKeyPair();
            DurableFiles.createPrivate(privateFile);
            try {
                Files.writeString(privateFile, pem(PRIVATE, pair.getPrivate()));
                writing = publicFile;
                Files.writeString(publicFile, pem(PUBLIC, pair.getPublic()), CREATE_NEW);
            } catch (IOException e) {
                Files.delete(privateFile);
                throw e;
            }
        } catch (IOException e) {
            throw CommandFailure.cannot("write " + writing, e);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("This Java has no " + ALGORITHM, e);
        }
    }

    public static PrivateKey readPrivate(Path file) {
        try {
            return KeyFactory.getInstance(ALGORITHM).generatePrivate(new PKCS8EncodedKeySpec(read(file, PRIVATE)));
        } catch (GeneralSecurityException | IllegalArgumentException e) {
            throw new CommandFailure(notAKey(file, PRIVATE), e);
        }
    }

    static PublicKey readPublic(Path file) {
        try {
            return KeyFactory.getInstance(ALGORITHM).generatePublic(new X509EncodedKeySpec(read(file, PUBLIC)));
        } catch (GeneralSecurityException | IllegalArgumentException e) {
            throw new CommandFailure(notAKey(file, PUBLIC), e);
        }
    }

    private static String pem(String kind, Key key) {
        return "-----BEGIN %s KEY-----\n%s\n-----END %s KEY-----\n"
                .formatted(kind, Base64.getEncoder().encodeToString(key.getEncoded()), kind);
    }

    private static byte[] read(Path file, String kind) {
        try (var in = Files.newInputStream(file)) {
            // PEM is visible ASCII. Dropping all else drops white space, byte order marks and the zeros of UTF-16.
            var text = new String(in.readNBytes(MAX_FILE_BYTES), ISO_8859_1).replaceAll("\\P{Graph}", "");
            var block = Pattern.compile("-BEGIN" + kind + "KEY-+([^-]+)-+END").matcher(text);
            if (!block.find()) {
                throw new CommandFailure(notAKey(file, kind));
            }
            return Base64.getDecoder().decode(block.group(1));
        } catch (IOException e) {
            throw CommandFailure.cannot("read the key " + file, e);
        }
    }

    private static String notAKey(Path file, String kind) {
        return "%s holds no Ed25519 key under \"BEGIN %s KEY\". `hotblock license keygen` makes one."
                .formatted(file, kind);
    }
}
