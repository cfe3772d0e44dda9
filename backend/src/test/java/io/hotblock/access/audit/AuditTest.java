package io.hotblock.access.audit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hotblock.SharedAppliance;
import io.hotblock.access.audit.AuditEntry.Outcome;
import io.hotblock.access.user.Client;
import io.hotblock.access.user.InboundCaller;
import io.hotblock.platform.job.Jobs;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.settings.ServeSettings;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.servlet.DispatcherServlet;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;
import tools.jackson.databind.JsonNode;

class AuditTest extends SharedAppliance {
    private static final String SECRET = "very-secret-words";

    private long seen;

    @BeforeEach
    void beginAfresh() {
        box.advanceClock(Duration.ofHours(2));
        seen = box.get("/audit").ok().path(0).path("id").asLong(0);
    }

    /** The one entry since the last. It is added as its reply leaves, so it may come a moment later. */
    private JsonNode next() {
        JsonNode entry = await().pollInterval(Duration.ofMillis(5))
                .until(
                        () -> box.get("/audit?limit=1").ok().path(0),
                        last -> last.path("id").asLong(0) > seen);
        assertThat(entry.path("id").asLong()).as("%s", entry).isEqualTo(++seen);
        assertThat(entry.toString()).doesNotContain(SECRET);
        return entry;
    }

    private static String said(JsonNode entry) {
        return String.join(
                " | ",
                List.of("user", "action", "outcome", "code").stream()
                        .map(field -> entry.path(field).isNull()
                                ? "-"
                                : entry.path(field).asString())
                        .toList());
    }

    @Test
    void everyChangingRouteIsLogged() {
        var mapped = box.bean(DispatcherServlet.class)
                .getWebApplicationContext()
                .getBean("requestMappingHandlerMapping", RequestMappingHandlerMapping.class);
        int routes = 0;
        for (var mapping : mapped.getHandlerMethods().keySet()) {
            RequestMethod method =
                    mapping.getMethodsCondition().getMethods().iterator().next();
            String path = mapping.getPatternValues()
                    .iterator()
                    .next()
                    .replaceAll("\\{[^}]+}", UUID.randomUUID().toString());
            // A peer's runs would crowd out everything else.
            if (method != RequestMethod.GET && !path.endsWith("/preview") && !path.startsWith(InboundCaller.ROUTES)) {
                box.send(method.name(), path.substring("/api/v1".length()), Map.of("unknown", SECRET));
                assertThat(next().path("request").asString()).isEqualTo(method + " " + path);
                routes++;
            }
        }
        assertThat(routes).isGreaterThan(30);
    }

    @Test
    void anEntrySaysWhoDidWhatFromWhereAndHowItWent() {
        box.post("/users", Map.of("name", "vera", "role", "viewer", "password", SECRET))
                .ok();
        JsonNode made = next();
        assertThat(made.path("summary").asString()).contains("name: \"vera\"", "role: viewer", "password: (hidden)");
        assertThat(made.path("token").asString()).isNotEmpty();

        Client vera = new Client(box).from("192.0.2.7");
        vera.signIn(SECRET, "vera");
        assertThat(said(next())).isEqualTo("- | Sign in | refused | wrong-credentials");
        vera.signIn("vera", SECRET + "?");
        assertThat(said(next())).isEqualTo("vera | Sign in | refused | wrong-credentials");
        vera.signIn("vera", SECRET).ok();
        JsonNode signedIn = next();
        assertThat(said(signedIn)).isEqualTo("vera | Sign in | succeeded | -");
        assertThat(signedIn.path("address").asString()).isEqualTo("192.0.2.7");

        vera.send("POST", "/virtual-disks/none/ssd-cache/preview", Map.of());
        vera.send("DELETE", "/virtual-disks/db?discardDirtyData=true&key=" + SECRET, null);
        JsonNode denied = next();
        assertThat(said(denied)).isEqualTo("vera | Ask for a change | refused | forbidden");
        assertThat(denied.path("summary").asString()).isEqualTo("discardDirtyData: true");
    }

    @Test
    void noSecretGetsIn() {
        var chap = Map.of("user", "host", "secret", SECRET);
        box.put(
                "/virtual-disks/none/export",
                Map.of("protocols", List.of("iscsi"), "allow", List.of("127.0.0.1/32"), "chap", chap));
        assertThat(next().path("summary").asString()).contains("protocols: [iscsi]", "127.0.0.1/32");
        box.put("/license", SECRET);
        assertThat(next().path("summary").isNull()).isTrue();
        box.post("/disks", Map.of("path", "iscsi://host%" + SECRET + "@127.0.0.1/target/0"));
        assertThat(next().path("summary").asString()).isEqualTo("path: (hidden)");
        box.delete("/tokens/" + box.token());
        assertThat(next().toString()).doesNotContain(box.token());
        box.post("/disks", Map.of("path", "/none\u001b[2J\n" + "x".repeat(3000)));
        assertThat(next().path("summary").asString())
                .hasSizeLessThan(AuditLog.MAX_TEXT)
                .doesNotContain("\u001b", "\n");

        record Future(String name, String key, Map<String, String> path) {}
        assertThat(new RequestSummary(id -> Optional.empty())
                        .of("/api/v1/future", "/api/v1/future", null, new Future("a", SECRET, Map.of(SECRET, SECRET))))
                .isEqualTo("name: \"a\", key: (hidden), path: (hidden)");
    }

    @Test
    void whatGoesByAnIdIsFoundByItsNameEvenWhenItHasGone() throws IOException {
        Path file = box.bean(ServeSettings.class).diskDir().resolve("bay seven");
        try (var sparse = new RandomAccessFile(file.toFile(), "rw")) {
            sparse.setLength(32 << 20);
        }
        String disk = box.post("/disks", Map.of("path", file.toString()))
                .ok()
                .path("id")
                .asString();
        next();
        box.post("/disks/" + disk + "/surface-scans?wait=true", Map.of("quick", true))
                .ok();
        next();
        box.post("/pools", Map.of("name", "lone", "raid", "raid1", "disks", List.of(disk)));
        assertThat(next().path("summary").asString()).contains("bay seven\" (" + disk + ")");
        box.delete("/disks/" + disk).ok();
        next();
        String token =
                box.post("/tokens", Map.of("name", "nightly")).ok().path("id").asString();
        next();
        box.delete("/tokens/" + token).ok();
        await().until(() -> box.get("/audit?search=DELETE+" + token).ok().size() == 1);

        assertThat(box.get("/audit?search=%22bay+seven%22").ok()).hasSize(4);
        assertThat(box.get("/audit?search=%22seven+bay%22").ok()).isEmpty();
        assertThat(box.get("/audit?search=seven+scan+admin").ok()).hasSize(1);
        assertThat(box.get("/audit?search=seven+DELETE").ok()).hasSize(1);
        assertThat(box.get("/audit?search=nightly+DELETE").ok()).hasSize(1);
    }

    @Test
    void aJobsEntryTakesItsOutcome() {
        JsonNode job =
                box.post("/restores?wait=true", box.post("/backups").text()).ok();
        JsonNode restore = box.get("/audit?search=/RESTORES").ok().path(0);
        assertThat(said(restore)).isEqualTo("admin | Restore the configuration | succeeded | -");
        assertThat(restore.path("job")).isEqualTo(job.path("id"));
        seen += 2;

        var end = new CountDownLatch(1);
        box.bean(Jobs.class).submit("scrub", "tank", context -> {
            end.await();
            throw Refusal.conflict("io-error", "It broke.");
        });
        assertThat(said(next())).isEqualTo("- | Run a job | running | -");
        end.countDown();
        await().until(() -> said(box.get("/audit").ok().path(0)), "- | Run a job | failed | io-error"::equals);
    }

    @Test
    void strangersCannotFloodIt() {
        for (int i = 0; i < 100; i++) {
            new Client(box).from("192.0.2." + (i < 30 ? 0 : i)).send("POST", "/pools", Map.of());
        }
        assertThat(box.get("/audit?search=192.0.2.0").ok()).hasSize(DenialLimit.PER_ADDRESS);
        box.advanceClock(Duration.ofHours(1));
        seen += DenialLimit.IN_ALL;
        assertThat(next().path("summary").asString()).matches("(39|40) more .*");
    }

    @Test
    void itOutlastsAFailingStoreAndARestartAndIsBounded() {
        JdbcClient jdbc = box.bean(JdbcClient.class);
        jdbc.sql("alter table audit rename to away").update();
        box.post("/tokens", Map.of("name", "meanwhile")).ok();
        assertThat(next().path("summary").asString()).contains("meanwhile");
        jdbc.sql("alter table away rename to audit").update();

        AuditLog log = box.bean(AuditLog.class);
        log.add(AuditAction.ofAppliance("Be cut off", ""), Outcome.RUNNING, null, null);
        for (int i = 0; i < 1100; i++) {
            log.note("Fill", "number " + i);
        }
        box.restart();
        assertThat(box.get("/audit?search=meanwhile").ok()).hasSize(1);
        assertThat(said(box.get("/audit?search=OFF+cut").ok().path(0)))
                .isEqualTo("- | Be cut off | failed | interrupted");
        var first = box.get("/audit?search=fill&limit=1000");
        String link = first.headers().firstValue("Link").orElseThrow();
        assertThat(box.get(link.replaceFirst("</api/v1(.*)>.*", "$1")).ok()).hasSize(100);

        box.bean(JdbcClient.class)
                .sql("insert into audit select ?, false, '', content from audit where id = 1")
                .param(seen - AuditLog.KEPT)
                .update();
        box.bean(AuditLog.class).note("Go on", "");
        await().until(() -> box.bean(JdbcClient.class)
                        .sql("select min(id) from audit")
                        .query(Long.class)
                        .single()
                == 1);
    }
}
