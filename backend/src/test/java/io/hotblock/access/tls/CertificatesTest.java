package io.hotblock.access.tls;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hotblock.Programs;
import io.hotblock.TestAppliance;
import io.hotblock.platform.problem.CommandFailure;
import io.hotblock.platform.settings.ServeSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** The files come from OpenSSL, as an admin's do. */
class CertificatesTest {
    private static final String EC_KEY = "ecparam -genkey -name prime256v1";

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"genrsa -traditional", "genpkey -algorithm RSA", EC_KEY, "genpkey -algorithm ED25519"})
    void readsKeysOfEveryUsualKindAlsoFromAPastedBundle(String generate) throws Exception {
        selfSigned("a", generate);
        KeyAndCertificate apart = PemFiles.read(file("a.crt"), file("a.key"));
        String bundle = "\ufeffBag Attributes\n" + text("a.key") + "\n" + text("a.crt");
        Files.writeString(file("bundle"), bundle.replace("\n", " \r\n  "));
        assertThat(PemFiles.read(file("bundle"), file("bundle"))).isEqualTo(apart);
        assertThat(PemFiles.text(apart.certificate())).isEqualTo(text("a.crt"));
    }

    @Test
    void saysWhatIsWrongWithTheFiles() throws Exception {
        selfSigned("a", EC_KEY);
        selfSigned("b", EC_KEY);
        openssl("pkey -in a.key -aes256 -passout pass:secret -out locked.key");
        openssl("ec -in a.key -aes256 -passout pass:secret -out locked-old.key");
        openssl("x509 -in a.crt -outform DER -out a.der");
        Files.writeString(file("cut.key"), text("a.key").replaceFirst("(?m)^.{64}\n", ""));
        Files.writeString(file("cut.crt"), text("a.crt").replaceFirst("(?m)^.{64}\n", ""));
        Files.write(file("huge"), new byte[2 << 20]);

        assertRefused("a.crt", "b.key", "b.key does not belong to the certificate");
        assertRefused("a.crt", "locked.key", "locked.key is encrypted");
        assertRefused("a.crt", "locked-old.key", "locked-old.key is encrypted");
        assertRefused("a.crt", "absent", "absent: no such file");
        assertRefused("a.crt", "a.crt", "a.crt holds no private key");
        assertRefused("a.crt", "cut.key", "cut.key is damaged");
        assertRefused("cut.crt", "a.key", "cut.crt holds no readable certificate");
        assertRefused("a.der", "a.key", "a.der holds no readable certificate");
        assertRefused("huge", "a.key", "too large");
    }

    @Test
    void servesTheAdminsChainWhateverItsOrder() throws Exception {
        selfSigned("root", EC_KEY);
        String request = "req -x509 -newkey rsa:2048 -nodes -keyout %1$s.key -out %1$s.crt -subj /CN=%1$s";
        openssl(request.formatted("middle") + " -CA root.crt -CAkey root.key");
        openssl(request.formatted("own") + " -CA middle.crt -CAkey middle.key -addext subjectAltName=IP:127.0.0.1");
        Files.writeString(file("chain"), text("middle.crt") + text("own.crt"));
        Files.copy(file("root.crt"), file("ca-cert.pem"));

        try (var appliance = TestAppliance.start(settings("127.0.0.1", file("chain"), file("own.key")))) {
            JsonNode shown = appliance.get("/tls-certificate").ok();
            assertThat(shown.get("pem").asString()).isEqualTo(text("own.crt") + text("middle.crt"));
            assertThat(shown.get("subject").asString()).isEqualTo("CN=own");
            assertThat(shown.get("selfSigned").asBoolean()).isFalse();
            assertThat(openssl("x509 -in own.crt -noout -fingerprint -sha256").strip())
                    .endsWith("=" + shown.get("sha256").asString());
            assertLibnbdConnects(appliance);
            assertThat(appliance.dataDir().resolve("tls-key.pem")).doesNotExist();
        }
    }

    @Test
    void theSelfSignedOneIsKeptAndHostsTrustItAcrossANewName() throws Exception {
        ServeSettings first = settings("old.example", null, null);
        Files.createDirectories(first.dataDir());
        KeyAndCertificate made = new SelfSigned(first).loadOrMake(Instant.now());
        assertThat(new SelfSigned(first).loadOrMake(Instant.now()).chain()).isEqualTo(made.chain());
        assertThat(Files.getPosixFilePermissions(file("data/tls-key.pem")))
                .isEqualTo(PosixFilePermissions.fromString("rw-------"));
        Files.writeString(file("ca-cert.pem"), PemFiles.text(made.certificate()));

        String key = text("data/tls-key.pem");
        Files.writeString(file("data/tls-key.pem"), "");
        try (var appliance = TestAppliance.start(settings("fd00::2", null, null))) {
            assertThat(appliance.get("/tls-certificate").detail()).contains("tls-key.pem", "Restore it");
            Files.writeString(file("data/tls-key.pem"), key);

            assertThat(appliance.get("/tls-certificate").ok().get("selfSigned").asBoolean())
                    .isTrue();
            assertThat(openssl("x509 -in data/tls-certificate.pem -noout -ext subjectAltName"))
                    .contains("IP Address:FD00:0:0:0:0:0:0:2", "IP Address:127.0.0.1", "DNS:localhost");
            assertLibnbdConnects(appliance);
        }
    }

    private void assertLibnbdConnects(TestAppliance appliance) throws Exception {
        String url = "nbds://127.0.0.1:%d?tls-certificates=%s".formatted(appliance.nbdPort(), folder);
        assertThat(new Programs(folder).run("nbdinfo", "--list", url)).contains("with TLS");
        // The client does check: with another authority it refuses.
        selfSigned("ca-cert", EC_KEY);
        Files.move(file("ca-cert.crt"), file("ca-cert.pem"), StandardCopyOption.REPLACE_EXISTING);
        assertThat(new Programs(folder).fail("nbdinfo", "--list", url)).contains("certificate");
    }

    private void assertRefused(String certificate, String key, String why) {
        assertThatThrownBy(() -> PemFiles.read(file(certificate), file(key)))
                .isInstanceOf(CommandFailure.class)
                .hasMessageContaining(why);
    }

    private ServeSettings settings(String host, @Nullable Path certificate, @Nullable Path key) {
        ServeSettings usual = TestAppliance.settings(folder, null);
        return new ServeSettings(
                usual.dataDir(),
                usual.diskDir(),
                usual.httpBind(),
                usual.dataBinds(),
                host,
                usual.httpPort(),
                usual.nbdPort(),
                usual.iscsiPort(),
                null,
                certificate,
                key);
    }

    private void selfSigned(String name, String generate) throws Exception {
        openssl(generate + " -out " + name + ".key");
        openssl("req -x509 -key %1$s.key -out %1$s.crt -subj /CN=%1$s".formatted(name));
    }

    private String openssl(String arguments) throws Exception {
        return new Programs(folder)
                .run(List.of(("openssl " + arguments).split(" ", -1)).toArray());
    }

    private Path file(String name) {
        return folder.resolve(name);
    }

    private String text(String name) throws IOException {
        return Files.readString(file(name));
    }
}
