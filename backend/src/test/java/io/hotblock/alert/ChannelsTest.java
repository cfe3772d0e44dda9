package io.hotblock.alert;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.hotblock.SharedAppliance;
import io.hotblock.TestAppliance.Reply;
import io.hotblock.access.Client;
import io.hotblock.tls.ApplianceCertificate;
import jakarta.mail.Session;
import jakarta.mail.internet.MimeMessage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.subethamail.smtp.auth.EasyAuthenticationHandlerFactory;
import org.subethamail.smtp.auth.LoginFailedException;
import org.subethamail.smtp.helper.SimpleMessageListener;
import org.subethamail.smtp.server.SMTPServer;

class ChannelsTest extends SharedAppliance {
    private static final String CHANNEL = "/alert-channels/ops";
    private static final String PASSWORD = "smtp-pässword";
    private static final Subject DISK =
            new Subject(Subject.Type.DISK, UUID.randomUUID(), "/disks/é\r\nBcc: x", "Acme 8T", "Z1234", "7");

    private final List<byte[]> mails = new CopyOnWriteArrayList<>();
    private final List<SMTPServer> servers = new ArrayList<>();

    @AfterEach
    void tidyUp() {
        box.get("/alert-channels")
                .ok()
                .forEach(channel ->
                        box.delete("/alert-channels/" + channel.path("name").asString()));
        servers.forEach(SMTPServer::stop);
        servers.clear();
        mails.clear();
    }

    /** Its certificate is for 127.0.0.1. */
    private ApplianceCertificate certificate() {
        return box.bean(ApplianceCertificate.class);
    }

    private int mailServer(UnaryOperator<SMTPServer.Builder> setUp) {
        SMTPServer server = setUp.apply(SMTPServer.port(0)
                        .bindAddress(InetAddress.getLoopbackAddress())
                        .hostName("localhost")
                        .authenticationHandlerFactory(new EasyAuthenticationHandlerFactory((user, password, unused) -> {
                            if (!user.equals("box") || !password.equals(PASSWORD)) {
                                throw new LoginFailedException();
                            }
                        }))
                        .simpleMessageListener(new SimpleMessageListener() {
                            @Override
                            public boolean accept(String from, String to) {
                                return to.startsWith("ops@");
                            }

                            @Override
                            public void deliver(String from, String to, InputStream data) throws IOException {
                                mails.add(data.readAllBytes());
                            }
                        }))
                .build();
        server.start();
        servers.add(server);
        return server.getPortAllocated();
    }

    private static Map<String, Object> email(int port, Object... changes) {
        Map<String, Object> email = new HashMap<>(Map.of(
                "host",
                "127.0.0.1 ",
                "port",
                port,
                "user",
                "box",
                "password",
                PASSWORD,
                "from",
                "box@example.com",
                "to",
                List.of("ops@example.com")));
        for (int i = 0; i < changes.length; i += 2) {
            email.put((String) changes[i], changes[i + 1]);
        }
        return email;
    }

    private Reply put(Map<String, Object> email) {
        return box.put(
                CHANNEL,
                Map.of("email", email, "trustedCertificate", certificate().pem()));
    }

    private Reply test() {
        return box.post(CHANNEL + "/test");
    }

    /** Plays a source that finds this for long enough. */
    private void report(Severity... severities) {
        List<Finding> findings = List.of(severities).stream()
                .map(severity -> new Finding("disk-hot", severity, DISK, "It is hot.", "Cool it."))
                .toList();
        for (int round = 0; round < 2; round++) {
            box.bean(Alerts.class).report("test", findings, true).forEach(box.bean(Channels.class)::on);
            box.advanceClock(Duration.ofSeconds(5));
        }
    }

    @Test
    void mailGoesOverStartTlsWithItsStoredPassword() throws Exception {
        int port = mailServer(server -> server.requireTLS()
                .requireAuth()
                .startTlsSocketFactory(certificate().serverContext()));
        assertThat(put(email(port)).text()).contains("starttls").doesNotContain("ssword");
        put(email(port, "password", null)).ok();

        report(Severity.CRITICAL);
        report();
        await().until(() -> mails.size() == 2);
        var raised = new MimeMessage(Session.getInstance(new Properties()), new ByteArrayInputStream(mails.get(0)));
        assertThat(raised.getSubject()).endsWith("CRITICAL: disk-hot on /disks/é  Bcc: x");
        assertThat(raised.getHeader("Bcc")).isNull();
        assertThat((String) raised.getContent())
                .contains("It is hot.", "Remedy: Cool it.", "Model: Acme 8T", "Serial: Z1234", "Bay: 7");
        assertThat(new String(mails.get(1), UTF_8)).contains("CLEARED");

        put(email(port, "password", "wrong")).ok();
        assertThat(test().detail()).contains("refused the user or the password");
        box.put(CHANNEL, Map.of("email", email(port))).ok();
        assertThat(test().detail()).contains("certificate is not trusted");
        assertThat(box.get(CHANNEL).ok().at("/delivery/lastError").asString()).contains("not trusted");
        put(email(port, "to", List.of("ops@example.com", "nobody@example.com"))).ok();
        assertThat(test().detail()).contains("reached only [ops@example.com]", "nobody@example.com");
    }

    @Test
    void mailGoesOverTlsOrInTheClearButNeverFallsBack() {
        put(email(mailServer(server -> server.serverSocketFactory(certificate().serverContext())), "security", "tls"))
                .ok();
        assertThat(test().status()).isEqualTo(204);

        int plain = mailServer(server -> server);
        put(email(plain)).ok();
        assertThat(test().detail()).contains("STARTTLS");
        put(email(plain, "security", "tls")).ok();
        assertThat(test().code()).isEqualTo("delivery-failed");
        assertThat(mails).hasSize(1);
        put(email(plain, "security", "none", "user", null, "password", null)).ok();
        assertThat(test().status()).isEqualTo(204);
        assertThat(mails).hasSize(2);
        assertThat(box.get(CHANNEL).ok().at("/delivery/lastError").isNull()).isTrue();
    }

    @Test
    void aWebhookIsSignedKeepsItsSecretsAndFollowsNoRedirect() throws Exception {
        try (var receiver = new Receiver()) {
            String url = receiver.url("/url-secret").replace("//", "//who:pass@");
            box.put(CHANNEL, Map.of("webhook", Map.of("url", url, "secret", "signing-key")))
                    .ok();
            var backup = box.post("/backups").text();
            box.delete(CHANNEL).ok();
            box.post("/restores?wait=true", backup).ok();
            assertThat(box.put(CHANNEL, Map.of("webhook", Map.of("url", url))).text())
                    .contains(url)
                    .doesNotContain("signing-key");
            assertThat(receiver.calls).isEmpty();

            assertThat(test().status()).isEqualTo(204);
            Receiver.Call call = receiver.calls.get(0);
            Mac mac = Mac.getInstance("HmacSHA256");
            mac.init(new SecretKeySpec("signing-key".getBytes(UTF_8), "HmacSHA256"));
            assertThat(call.headers().getFirst("X-Hotblock-Signature"))
                    .isEqualTo("sha256=" + HexFormat.of().formatHex(mac.doFinal(call.body())));
            assertThat(call.headers().getFirst("Authorization")).isEqualTo("Basic d2hvOnBhc3M=");

            receiver.status = 307;
            assertThat(test().detail()).contains("307", "not followed");
            assertThat(receiver.calls).hasSize(2).allMatch(each -> each.path().equals("/url-secret"));

            Client support = Client.withToken(box, box.token()).newToken(Map.of("name", "lesser", "role", "support"));
            for (String path : List.of("/alert-channels", "/audit")) {
                assertThat(support.get(path).text())
                        .contains("webhook")
                        .doesNotContain("url-secret", "who:pass", "signing-key", PASSWORD);
            }
        }
    }

    @Test
    void aChannelHearsOnlyOfWhatReachesItsSeverityAndAFailureIsRetriedInOrder() throws IOException {
        try (var receiver = new Receiver()) {
            box.put(CHANNEL, Map.of("leastSeverity", "critical", "webhook", Map.of("url", receiver.url("/"))))
                    .ok();
            receiver.status = 500;
            report(Severity.WARNING);
            report(Severity.CRITICAL);
            report(Severity.WARNING);
            report(Severity.CRITICAL);
            report(Severity.WARNING);
            report();
            await().until(() -> !receiver.calls.isEmpty());
            receiver.status = 204;
            await().untilAsserted(() ->
                    assertThat(receiver.heard()).containsExactly("escalated disk-hot", "cleared disk-hot"));
        }
    }

    @Test
    void aGlimpseChangesNothingAndHistoryIsBounded() {
        Alerts alerts = box.bean(Alerts.class);
        List<Finding> many = IntStream.range(0, Alerts.CLEARED_KEPT + 5)
                .mapToObj(i -> new Finding("kind-" + i, Severity.WARNING, DISK, "Bad.", "Mend it."))
                .toList();
        List<Integer> news = new ArrayList<>();
        for (char seen : "x.xx.x..".toCharArray()) {
            news.add(alerts.report("many", seen == 'x' ? many : List.of(), true).size());
            box.advanceClock(Duration.ofSeconds(5));
        }
        assertThat(news).containsExactly(0, 0, 0, many.size(), 0, 0, 0, many.size());
        assertThat(alerts.all()).hasSize(Alerts.CLEARED_KEPT);
    }

    @Test
    void aSilentServerTimesOut() throws Exception {
        var letter = Letter.of(box.bean(Courier.class).testNotice(), new Letter.Appliance("box", "1"), Instant.now());
        Duration patience = Duration.ofMillis(100);
        SSLContext trust = SSLContext.getDefault();
        try (var silent = new ServerSocket(0, 5, InetAddress.getLoopbackAddress())) {
            var webhook = new Channel.Webhook("http://127.0.0.1:" + silent.getLocalPort(), null);
            assertThatThrownBy(() -> WebhookCall.send(webhook, trust, letter, patience))
                    .hasMessageContaining("in time");
            var email = new Channel.Email(
                    "127.0.0.1", silent.getLocalPort(), null, null, null, "a@example.com", List.of("b@example.com"));
            assertThatThrownBy(() -> Mail.send(email, trust, letter, patience)).hasMessageContaining("in time");
        }
    }

    @Test
    void badSettingsAreRefusedAndChangeNothing() {
        int port = mailServer(server -> server);
        String before = put(email(port)).text();
        Map.of(
                        "email.host", email(port, "host", "127.0.0.1:25"),
                        "email.port", email(0),
                        "email.from", email(port, "from", "a@example.com\r\nBcc: b@example.com"),
                        "email.to", email(port, "to", List.of("ops")),
                        "email.security", email(port, "security", "none"),
                        "email.user", email(port, "user", null),
                        "email.password", email(port, "host", "localhost", "password", null))
                .forEach((field, email) ->
                        assertThat(put(email).json().path("field").asString()).isEqualTo(field));
        for (Object body : List.of(
                Map.of(),
                Map.of("webhook", Map.of("url", "ftp://127.0.0.1/")),
                Map.of("webhook", Map.of("url", "http:///no-host")),
                Map.of("email", email(port), "trustedCertificate", "nonsense"))) {
            assertThat(box.put(CHANNEL, body).code()).isEqualTo("invalid-request");
        }
        assertThat(box.get(CHANNEL).text()).isEqualTo(before);
    }
}
