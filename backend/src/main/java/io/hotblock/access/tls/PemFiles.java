package io.hotblock.access.tls;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.hotblock.platform.problem.CommandFailure;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.CertificateEncodingException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import org.springframework.boot.ssl.pem.PemContent;

/** Keys and certificates in PEM. One file may hold both, in any order, with other text between them. */
final class PemFiles {
    private static final int MAX_FILE_BYTES = 1 << 20;
    private static final int LINE_LENGTH = 64;

    /** A key belongs to the certificate that verifies its signature of this. */
    private static final byte[] PROBE = {1};

    private PemFiles() {}

    /** @throws CommandFailure if the files are not a key and its certificate */
    static KeyAndCertificate read(Path certificateFile, Path keyFile) {
        List<X509Certificate> certificates =
                certificatesIn(readText(certificateFile, "certificate"), certificateFile.toString());
        PrivateKey key = keyIn(readText(keyFile, "key"), keyFile.toString());
        return match(certificates, certificateFile.toString(), key, keyFile.toString());
    }

    /** As {@link #read}, of one text that holds both. Messages call it {@code source}. */
    static KeyAndCertificate parse(String text, String source) {
        return match(certificatesIn(text, source), source, keyIn(text, source), source);
    }

    private static KeyAndCertificate match(
            List<X509Certificate> certificates, String certificateFile, PrivateKey key, String keyFile) {
        String algorithm = switch (key.getAlgorithm()) {
            case "RSA" -> "SHA256withRSA";
            case "EC" -> "SHA256withECDSA";
            case "EdDSA" -> "EdDSA";
            default -> throw unusable(keyFile);
        };
        byte[] signature;
        try {
            Signature signer = Signature.getInstance(algorithm);
            signer.initSign(key);
            signer.update(PROBE);
            signature = signer.sign();
        } catch (GeneralSecurityException e) {
            throw unusable(keyFile);
        }
        X509Certificate own = certificates.stream()
                .filter(certificate -> verifies(certificate, algorithm, signature))
                .findFirst()
                .orElseThrow(() -> new CommandFailure("The TLS key in %s does not belong to the certificate in %s."
                        .formatted(keyFile, certificateFile)));
        return new KeyAndCertificate(key, chainFrom(own, certificates));
    }

    static String text(PrivateKey key) {
        return block("PRIVATE KEY", key.getEncoded());
    }

    static String text(X509Certificate certificate) {
        return block("CERTIFICATE", der(certificate));
    }

    static byte[] der(X509Certificate certificate) {
        try {
            return certificate.getEncoded();
        } catch (CertificateEncodingException e) {
            throw new IllegalStateException(e);
        }
    }

    private static String block(String label, byte[] der) {
        String lines = Base64.getMimeEncoder(LINE_LENGTH, new byte[] {'\n'}).encodeToString(der);
        return "-----BEGIN " + label + "-----\n" + lines + "\n-----END " + label + "-----\n";
    }

    private static List<X509Certificate> certificatesIn(String text, String file) {
        try {
            return PemContent.of(text).getCertificates();
        } catch (IllegalStateException | IllegalArgumentException e) {
            throw new CommandFailure(
                    "%s holds no readable certificate in PEM, which begins with \"-----BEGIN CERTIFICATE-----\"."
                            .formatted(file),
                    e);
        }
    }

    private static PrivateKey keyIn(String text, String file) {
        if (text.contains("BEGIN ENCRYPTED PRIVATE KEY") || text.contains("Proc-Type: 4,ENCRYPTED")) {
            throw new CommandFailure(("The TLS key in %s is encrypted, and Hotblock starts unattended. "
                            + "Remove the passphrase with \"openssl pkey -in OLD -out NEW\".")
                    .formatted(file));
        }
        if (!text.contains("PRIVATE KEY-----")) {
            throw new CommandFailure(
                    "%s holds no private key in PEM. Name the file that does with --tls-key.".formatted(file));
        }
        try {
            return Optional.ofNullable(PemContent.of(text).getPrivateKey()).orElseThrow(() -> unusable(file));
        } catch (IllegalStateException | IllegalArgumentException e) {
            throw unusable(file);
        }
    }

    private static CommandFailure unusable(String keyFile) {
        return new CommandFailure(
                "The TLS key in %s is damaged, or is none of RSA, ECDSA (P-256, P-384, P-521) and EdDSA."
                        .formatted(keyFile));
    }

    private static String readText(Path file, String what) {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MAX_FILE_BYTES + 1);
            if (bytes.length > MAX_FILE_BYTES) {
                throw new CommandFailure("%s is over 1 MiB, too large for a TLS %s.".formatted(file, what));
            }
            // Pasting leaves blanks around lines, which the parser would stumble over.
            return String.join(
                    "\n",
                    new String(bytes, ISO_8859_1).lines().map(String::strip).toList());
        } catch (IOException e) {
            throw CommandFailure.cannot("read the TLS %s %s".formatted(what, file), e);
        }
    }

    private static boolean verifies(X509Certificate certificate, String algorithm, byte[] signature) {
        try {
            Signature verifier = Signature.getInstance(algorithm);
            verifier.initVerify(certificate.getPublicKey());
            verifier.update(PROBE);
            return verifier.verify(signature);
        } catch (GeneralSecurityException ofAnotherKind) {
            return false;
        }
    }

    /** TLS wants each certificate to be followed by its issuer's. */
    private static List<X509Certificate> chainFrom(X509Certificate own, List<X509Certificate> certificates) {
        List<X509Certificate> chain = new ArrayList<>();
        Optional<X509Certificate> next = Optional.of(own);
        while (next.isPresent()) {
            X509Certificate last = next.get();
            chain.add(last);
            next = certificates.stream()
                    .filter(other -> !chain.contains(other))
                    .filter(other -> other.getSubjectX500Principal().equals(last.getIssuerX500Principal()))
                    .findFirst();
        }
        return List.copyOf(chain);
    }
}
