package io.hotblock.access.tls;

import io.hotblock.platform.problem.CommandFailure;
import io.hotblock.platform.settings.ServeSettings;
import io.hotblock.platform.store.DurableFiles;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.security.spec.ECGenParameterSpec;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Date;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The certificate in the data folder. Its key is made once. When the appliance gets a name that it lacks, it is signed
 * anew with that key, so that hosts which trust the old one trust the new one too.
 */
final class SelfSigned {
    private static final Logger log = LoggerFactory.getLogger(SelfSigned.class);

    private final ServeSettings settings;
    private final Path certificateFile;
    private final Path keyFile;

    SelfSigned(ServeSettings settings) {
        this.settings = settings;
        certificateFile = settings.dataDir().resolve("tls-certificate.pem");
        keyFile = settings.dataDir().resolve("tls-key.pem");
    }

    KeyAndCertificate loadOrMake(Instant now) {
        try {
            // The certificate is written last, so a key without one has never been used.
            if (Files.notExists(certificateFile)) {
                KeyPair keys = newKeys();
                DurableFiles.writeSecret(keyFile, PemFiles.text(keys.getPrivate()));
                return issue(keys, now);
            }
            KeyAndCertificate kept = load();
            return serves(kept.certificate(), now)
                    ? kept
                    : issue(new KeyPair(kept.certificate().getPublicKey(), kept.key()), now);
        } catch (IOException e) {
            throw CommandFailure.cannot("make a TLS certificate in " + settings.dataDir(), e);
        }
    }

    boolean isMade() {
        return Files.exists(certificateFile);
    }

    Optional<KeyAndCertificate> stored() {
        return isMade() ? Optional.of(load()) : Optional.empty();
    }

    void replace(KeyAndCertificate pair) {
        try {
            Files.deleteIfExists(certificateFile);
            DurableFiles.writeSecret(keyFile, PemFiles.text(pair.key()));
            DurableFiles.writeSecret(certificateFile, PemFiles.text(pair.certificate()));
        } catch (IOException e) {
            throw CommandFailure.cannot("write the TLS certificate to " + settings.dataDir(), e);
        }
    }

    private KeyAndCertificate load() {
        try {
            return PemFiles.read(certificateFile, keyFile);
        } catch (CommandFailure e) {
            throw new CommandFailure(
                    "%s Restore it, or delete %s to get a new certificate, which hosts will then need."
                            .formatted(e.getMessage(), certificateFile),
                    e);
        }
    }

    private KeyAndCertificate issue(KeyPair keys, Instant now) throws IOException {
        Set<String> hosts = configuredHosts();
        hosts.addAll(incidentalHosts());
        X509Certificate certificate = Issuer.selfSign(keys, hosts, now);
        DurableFiles.writeSecret(certificateFile, PemFiles.text(certificate));
        log.info("Made the TLS certificate {} for {}", certificateFile, String.join(", ", hosts));
        return new KeyAndCertificate(keys.getPrivate(), List.of(certificate));
    }

    private boolean serves(X509Certificate certificate, Instant now) {
        try {
            certificate.checkValidity(Date.from(now));
            Collection<List<?>> names = certificate.getSubjectAlternativeNames();
            return names != null
                    && names.stream()
                            .map(typeAndName -> canonical(typeAndName.get(1).toString()))
                            .toList()
                            .containsAll(configuredHosts());
        } catch (CertificateException notValidNow) {
            return false;
        }
    }

    private Set<String> configuredHosts() {
        Set<String> hosts = new LinkedHashSet<>(List.of(canonical(settings.advertiseHost())));
        binds().stream()
                .filter(bind -> !bind.isAnyLocalAddress())
                .forEach(bind -> hosts.add(NetUtil.toAddressString(bind)));
        if (settings.https() && settings.httpAddress().isAnyLocalAddress()) {
            hosts.add(NetUtil.toAddressString(InetAddress.getLoopbackAddress()));
            machineName().ifPresent(hosts::add);
        }
        return hosts;
    }

    /** The addresses that are served with this certificate. */
    private List<InetAddress> binds() {
        List<InetAddress> binds = new ArrayList<>(settings.dataBinds());
        if (settings.https()) {
            binds.add(settings.httpAddress());
        }
        return binds;
    }

    private static Optional<String> machineName() {
        try {
            return Optional.of(canonical(Files.readString(Path.of("/proc/sys/kernel/hostname"))
                            .strip()))
                    .filter(name -> name.matches("[a-z0-9.-]+"));
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    /** Other ways to reach those addresses. These come and go, which is no reason for a new certificate. */
    private List<String> incidentalHosts() throws SocketException {
        List<String> hosts = new ArrayList<>();
        if (binds().stream().anyMatch(bind -> bind.isLoopbackAddress() || bind.isAnyLocalAddress())) {
            hosts.add("localhost");
        }
        if (settings.https()) {
            machineName().ifPresent(hosts::add);
        }
        if (binds().stream().anyMatch(InetAddress::isAnyLocalAddress)) {
            NetworkInterface.networkInterfaces()
                    .flatMap(NetworkInterface::inetAddresses)
                    .filter(address -> !address.isLinkLocalAddress())
                    .forEach(address -> hosts.add(NetUtil.toAddressString(address)));
        }
        return hosts;
    }

    private static String canonical(String host) {
        InetAddress address = NetUtil.createInetAddressFromIpAddressString(host);
        return address == null ? host.toLowerCase(Locale.ROOT) : NetUtil.toAddressString(address);
    }

    private static KeyPair newKeys() {
        try {
            KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
            generator.initialize(new ECGenParameterSpec("secp256r1"));
            return generator.generateKeyPair();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("This Java cannot make a P-256 key", e);
        }
    }
}
