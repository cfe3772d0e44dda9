package io.hotblock.monitoring.alert;

import static io.hotblock.monitoring.alert.MailServer.PASSWORD;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.hotblock.SharedAppliance;
import io.hotblock.TestAppliance.Reply;
import io.hotblock.access.tls.ApplianceCertificate;
import io.hotblock.access.user.Client;
import jakarta.mail.Session;
import jakarta.mail.internet.MimeMessage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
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
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.subethamail.smtp.server.SMTPServer;

class ChannelsTest extends SharedAppliance {
    private static final String CHANNEL = "/alert-channels/ops";
    private static final Subject DISK =
            new Subject(Subject.Type.DISK, UUID.randomUUID(), "/disks/é\r\nBcc: x", "Acme 8T", "Z1234", "7");

    private final List<MailServer> servers = new ArrayList<>();

    @AfterEach
    void tidyUp() {
        box.get("/alert-channels")
                .ok()
                .forEach(channel ->
                        box.delete("/alert-channels/" + channel.path("name").asString()));
        servers.forEach(MailServer::close);
        servers.clear();
    }

    /** Its certificate is for 127.0.0.1. */
    private ApplianceCertificate certificate() {
        return box.bean(ApplianceCertificate.class);
    }

    private MailServer mailServer(UnaryOperator<SMTPServer.Builder> setUp) {
        var server = new MailServer(setUp);
        servers.add(server);
        return server;
    }

    private MailServer mailServer(String security, SSLContext identity) {
        return mailServer(server -> security.equals("tls")
                ? server.requireAuth().serverSocketFactory(identity)
                : server.requireAuth().requireTLS().startTlsSocketFactory(identity));
    }

    /** Servers that a channel which trusts this authority must not believe, by what it then says. */
    private static Map<String, SSLContext> impostors(Authority trusted) throws Exception {
        return Map.of(
                "is not trusted", new Authority().server("127.0.0.1", Instant.now()),
                "for another name", trusted.server("127.0.0.2", Instant.now()),
                "has expired", trusted.server("127.0.0.1", Instant.now().minus(Duration.ofDays(365))));
    }

    private static Map<String, Object> email(int port, Object... changes) {
        Map<String, Object> email = new HashMap<>(Map.of(
                "host",
                "127.0.0.1 ",
                "port",
                port,
                "user",
                MailServer.USER,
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

    private void put(String type, Object settings, Authority trusted) throws Exception {
        box.put(CHANNEL, Map.of(type, settings, "trustedCertificate", trusted.pem()))
                .ok();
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
            box.bean(Alerts.class).report("test", findings, true, null).forEach(box.bean(Channels.class)::on);
            box.advanceClock(Duration.ofSeconds(5));
        }
    }

    @Test
    void mailGoesOverStartTlsWithItsStoredPassword() throws Exception {
        MailServer server = mailServer("starttls", certificate().serverContext());
        int port = server.port();
        List<byte[]> mails = server.mails;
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

        box.put(CHANNEL, Map.of("email", email(port))).ok();
        assertThat(test().detail()).contains("certificate is not trusted");
        assertThat(box.get(CHANNEL).ok().at("/delivery/lastError").asString()).contains("not trusted");
        put(email(port, "to", List.of("ops@example.com", "nobody@example.com"))).ok();
        assertThat(test().detail()).contains("reached only [ops@example.com]", "nobody@example.com");
    }

    @ParameterizedTest
    @ValueSource(strings = {"starttls", "tls"})
    void aPasswordGoesOnlyToAServerThatProvesItself(String security) throws Exception {
        var authority = new Authority();
        MailServer genuine = mailServer(security, authority.server("127.0.0.1", Instant.now()));
        put("email", email(genuine.port(), "security", security, "password", "wrong"), authority);
        assertThat(test().detail()).contains("channel \"ops\"", "refused the user or the password");
        assertThat(genuine.mails).isEmpty();
        put("email", email(genuine.port(), "security", security), authority);
        assertThat(test().status()).isEqualTo(204);
        assertThat(genuine.mails).hasSize(1);

        for (var impostor : impostors(authority).entrySet()) {
            MailServer server = mailServer(security, impostor.getValue());
            put("email", email(server.port(), "security", security), authority);
            assertThat(test().detail()).contains(impostor.getKey());
            assertThat(server.passwordsHeard).isEmpty();
        }
    }

    @Test
    void aWebhookGoesOverHttpsOnlyToAServerThatProvesItself() throws Exception {
        var authority = new Authority();
        try (var genuine = Receiver.overTls(authority.server("127.0.0.1", Instant.now()))) {
            var webhook = Map.of("url", genuine.url("/").replace("//", "//who:p%40ss@"));
            box.put(CHANNEL, Map.of("webhook", webhook)).ok();
            assertThat(test().detail()).contains("is not trusted");
            put("webhook", webhook, authority);
            report(Severity.CRITICAL);
            report();
            await().untilAsserted(
                            () -> assertThat(genuine.heard()).containsExactly("raised disk-hot", "cleared disk-hot"));
            await().until(() -> box.get(CHANNEL).ok().at("/delivery/waiting").asInt() == 0);
            assertThat(genuine.calls.get(0).headers().getFirst("Authorization")).isEqualTo("Basic d2hvOnBAc3M=");
            genuine.status = 401;
            assertThat(test().detail()).contains("401", "user and password");
        }
        for (var impostor : impostors(authority).entrySet()) {
            try (var receiver = Receiver.overTls(impostor.getValue())) {
                put("webhook", Map.of("url", receiver.url("/")), authority);
                assertThat(test().detail()).contains(impostor.getKey());
                assertThat(receiver.calls).isEmpty();
            }
        }
    }

    @Test
    void aSecretStaysOnlyWithItsAddressAndNotBeyondARestoreThatLacksIt() throws Exception {
        try (var receiver = new Receiver()) {
            var first = Map.of("webhook", Map.of("url", receiver.url("/first")));
            box.put(CHANNEL, first).ok();
            String backup = box.post("/backups").text();
            for (String path : List.of("/first", "/second")) {
                box.put(CHANNEL, Map.of("webhook", Map.of("url", receiver.url(path), "secret", "later")))
                        .ok();
                assertThat(box.put(CHANNEL, Map.of("webhook", Map.of("url", receiver.url("/third"))))
                                .json()
                                .path("field")
                                .asString())
                        .isEqualTo("webhook.secret");
                box.post("/restores?wait=true", backup).ok();
                assertThat(test().status()).isEqualTo(204);
            }
            assertThat(box.post("/restores?wait=true", backup.replace("http:", "ftp:"))
                            .code())
                    .isEqualTo("invalid-request");
            assertThat(receiver.calls).hasSize(2).allSatisfy(call -> {
                assertThat(call.path()).isEqualTo("/first");
                assertThat(call.headers().getFirst("X-Hotblock-Signature")).isNull();
            });
        }
        put(email(mailServer(server -> server).port())).ok();
        Reply elsewhere = put(email(mailServer(server -> server).port(), "password", null));
        assertThat(elsewhere.json().path("field").asString()).isEqualTo("email.password");
    }

    @Test
    void aLaterChannelOfTheSameNameAndSettingsHasAnotherTag() {
        var email = email(mailServer(server -> server).port());
        String tag = put(email).ok().get("etag").asString();
        assertThat(put(email).ok().get("etag").asString()).isEqualTo(tag);
        box.delete(CHANNEL).ok();
        assertThat(put(email).ok().get("etag").asString()).isNotEqualTo(tag);
    }

    @Test
    void mailGoesInTheClearOnlyWhenAskedTo() {
        MailServer server = mailServer(builder -> builder);
        int plain = server.port();
        put(email(plain)).ok();
        assertThat(test().detail()).contains("STARTTLS");
        put(email(plain, "security", "tls")).ok();
        assertThat(test().code()).isEqualTo("delivery-failed");
        assertThat(server.mails).isEmpty();
        assertThat(server.passwordsHeard).isEmpty();
        put(email(plain, "security", "none", "user", null, "password", null)).ok();
        assertThat(test().status()).isEqualTo(204);
        assertThat(server.mails).hasSize(1);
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
            news.add(alerts.report("many", seen == 'x' ? many : List.of(), true, null)
                    .size());
            box.advanceClock(Duration.ofSeconds(5));
        }
        assertThat(news).containsExactly(0, 0, 0, many.size(), 0, 0, 0, many.size());
        assertThat(alerts.all()).filteredOn(alert -> alert.clearedAt() != null).hasSize(Alerts.CLEARED_KEPT);
    }

    @Test
    void aSilentServerTimesOut() throws Exception {
        var body = NotificationBody.of(
                box.bean(NotificationSender.class).testNotification(),
                new NotificationBody.Appliance("box", "1"),
                Instant.now());
        Duration patience = Duration.ofMillis(100);
        SSLContext trust = SSLContext.getDefault();
        try (var silent = new ServerSocket(0, 5, InetAddress.getLoopbackAddress())) {
            var webhook = new Channel.Webhook("http://127.0.0.1:" + silent.getLocalPort(), null);
            assertThatThrownBy(() -> WebhookSender.send(webhook, trust, body, patience))
                    .hasMessageContaining("in time");
            var email = new Channel.Email(
                    "127.0.0.1", silent.getLocalPort(), null, null, null, "a@example.com", List.of("b@example.com"));
            assertThatThrownBy(() -> SmtpSender.send(email, trust, body, patience))
                    .hasMessageContaining("in time");
        }
    }

    @Test
    void badSettingsAreRefusedAndChangeNothing() {
        int port = mailServer(server -> server).port();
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
