package io.hotblock.access.tls;

import io.hotblock.platform.problem.CommandFailure;
import io.hotblock.platform.problem.Refusal;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.HexFormat;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
@Tag(name = "Exports")
class CertificateRoutes {
    private final ApplianceCertificate certificate;

    /** {@code pem} is the whole chain; the other fields describe its first certificate. */
    record TlsCertificate(String pem, String sha256, String subject, Instant expires, boolean selfSigned) {}

    CertificateRoutes(ApplianceCertificate certificate) {
        this.certificate = certificate;
    }

    @GetMapping("/api/v1/tls-certificate")
    @Operation(summary = "Show the certificate that hosts see over TLS")
    TlsCertificate getTlsCertificate() throws NoSuchAlgorithmException {
        X509Certificate own;
        try {
            own = certificate.keyAndCertificate().certificate();
        } catch (CommandFailure e) {
            throw Refusal.conflict("certificate-unusable", e.getMessage());
        }
        byte[] fingerprint = MessageDigest.getInstance("SHA-256").digest(PemFiles.der(own));
        return new TlsCertificate(
                certificate.pem(),
                HexFormat.ofDelimiter(":").withUpperCase().formatHex(fingerprint),
                own.getSubjectX500Principal().getName(),
                own.getNotAfter().toInstant(),
                own.getSubjectX500Principal().equals(own.getIssuerX500Principal()));
    }
}
