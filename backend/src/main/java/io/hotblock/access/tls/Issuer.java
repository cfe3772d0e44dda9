package io.hotblock.access.tls;

import io.netty.util.NetUtil;
import java.io.IOException;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.SecureRandom;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Date;
import java.util.HexFormat;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.asn1.x509.SubjectKeyIdentifier;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509ExtensionUtils;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** Signs a certificate with its own key. Bouncy Castle is slow to load, and no other class needs it. */
final class Issuer {
    /** An expiry would cut hosts off from their disks, years after anyone last thought of the certificate. */
    private static final Duration LIFETIME = Duration.ofDays(30 * 365);

    /** For hosts whose clocks are behind. */
    private static final Duration BACKDATING = Duration.ofDays(2);

    private static final int SERIAL_BITS = 127;
    private static final int SUBJECT_ID_BYTES = 6;

    private Issuer() {}

    static X509Certificate selfSign(KeyPair keys, Collection<String> hosts, Instant now) {
        try {
            SubjectKeyIdentifier keyId = new JcaX509ExtensionUtils().createSubjectKeyIdentifier(keys.getPublic());
            // Clients look an authority up by its name, so that is the same for one key, and differs between keys.
            X500Name subject = new X500Name(
                    "CN=Hotblock " + HexFormat.of().formatHex(keyId.getKeyIdentifier(), 0, SUBJECT_ID_BYTES));
            GeneralName[] names = hosts.stream().map(Issuer::name).toArray(GeneralName[]::new);
            var draft = new JcaX509v3CertificateBuilder(
                            subject,
                            new BigInteger(SERIAL_BITS, new SecureRandom()).setBit(SERIAL_BITS - 1),
                            Date.from(now.minus(BACKDATING)),
                            Date.from(now.plus(LIFETIME)),
                            subject,
                            keys.getPublic())
                    // QEMU refuses a ca-cert.pem that is not an authority's.
                    .addExtension(Extension.basicConstraints, true, new BasicConstraints(0))
                    .addExtension(
                            Extension.keyUsage, true, new KeyUsage(KeyUsage.digitalSignature | KeyUsage.keyCertSign))
                    .addExtension(
                            Extension.extendedKeyUsage, false, new ExtendedKeyUsage(KeyPurposeId.id_kp_serverAuth))
                    .addExtension(Extension.subjectKeyIdentifier, false, keyId)
                    .addExtension(Extension.subjectAlternativeName, false, new GeneralNames(names));
            var signer = new JcaContentSignerBuilder("SHA256withECDSA").build(keys.getPrivate());
            return new JcaX509CertificateConverter().getCertificate(draft.build(signer));
        } catch (GeneralSecurityException | OperatorCreationException | IOException e) {
            throw new IllegalStateException("Cannot sign a certificate", e);
        }
    }

    private static GeneralName name(String host) {
        boolean address = NetUtil.isValidIpV4Address(host) || NetUtil.isValidIpV6Address(host);
        return new GeneralName(address ? GeneralName.iPAddress : GeneralName.dNSName, host);
    }
}
