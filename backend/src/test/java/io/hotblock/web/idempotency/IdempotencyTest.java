package io.hotblock.web.idempotency;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hotblock.StorageFixture;
import io.hotblock.TestAppliance.Reply;
import java.net.http.HttpRequest.BodyPublishers;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.simple.JdbcClient;

class IdempotencyTest extends StorageFixture {
    private static final String TOKEN = "{\"name\": \"script\"}";

    private Reply post(String key, String path, String body) {
        return postAs(box.token(), key, path, body);
    }

    private Reply postAs(String token, String key, String path, String body) {
        return box.send(box.anonymousRequest(path)
                .header("Authorization", "Bearer " + token)
                .header("Idempotency-Key", key)
                .POST(BodyPublishers.ofString(body)));
    }

    @Test
    void aChangeRunsOnceForEachKeyAndCaller() {
        List<Reply> racing = atOnce(6, i -> post("k", "/tokens", TOKEN));
        Reply first = post("k", "/tokens", TOKEN);
        assertThat(first.status()).isEqualTo(201);
        assertThat(first.headers().firstValue("Idempotency-Replayed")).hasValue("true");
        assertThat(first.headers().firstValue("Content-Type")).hasValue("application/json");
        assertThat(racing)
                .allMatch(reply ->
                        reply.text().equals(first.text()) || reply.code().equals("request-in-progress"));
        assertThat(get("/tokens")).hasSize(2);

        refused(post("k", "/tokens", "{\"name\": \"other\"}"), "idempotency-key-reused");
        refused(post("k", "/users", TOKEN), "idempotency-key-reused");
        refused(post("x".repeat(256), "/tokens", TOKEN), "invalid-request");
        refused(post("large", "/tokens", " ".repeat(1 << 20) + TOKEN), "request-too-large");
        refused(post("mended", "/tokens", "{}"), "invalid-request");
        post("mended", "/tokens", TOKEN).ok();

        String secret = text(first.json(), "secret");
        assertThat(text(postAs(secret, "k", "/tokens", TOKEN).ok(), "secret")).isNotEqualTo(secret);
        assertThat(box.bean(JdbcClient.class)
                        .sql("select reply from idempotency_key")
                        .query(byte[].class)
                        .list())
                .hasSize(3)
                .noneMatch(reply -> new String(reply, StandardCharsets.ISO_8859_1).contains(secret));
        box.delete("/tokens/" + text(first.json(), "id")).ok();
        refused(postAs(secret, "k", "/tokens", TOKEN), "unauthorized");

        aRunningRequestIsNotRunAgain();

        // What a crash leaves: a key with no reply.
        var cutOff = new KeySecrets(box.token(), "cut-off");
        box.bean(IdempotencyKeys.class)
                .claim(
                        "admin",
                        cutOff,
                        cutOff.fingerprint("POST /api/v1/tokens null", TOKEN.getBytes(StandardCharsets.UTF_8)));
        box.restart();
        assertThat(post("k", "/tokens", TOKEN).text()).isEqualTo(first.text());
        refused(post("cut-off", "/tokens", TOKEN), "outcome-unknown");
        box.advanceClock(IdempotencyKeys.LIFETIME);
        assertThat(text(post("k", "/tokens", TOKEN).ok(), "secret")).isNotEqualTo(secret);

        oldKeysMakeRoom();
    }

    private void aRunningRequestIsNotRunAgain() {
        virtualDisk("vm");
        startEvaluation();
        succeeded(setCache("vm", Map.of("disks", List.of(ssd("ssd", 64 * MIB)))));
        String warm = cacheOf("vm") + "/warm?wait=true";
        String slowly = "{\"bytesPerSecond\": 4096}";
        var waiting = CompletableFuture.supplyAsync(() -> post("w", warm, slowly), task -> new Thread(task).start());
        Awaitility.await().until(() -> text(get("/jobs").get(0), "kind").equals("warm"));
        Reply meanwhile = post("w", warm, slowly);
        refused(meanwhile, "request-in-progress");
        assertThat(meanwhile.headers().firstValue("Retry-After")).isPresent();
        box.post("/jobs/" + text(get("/jobs").get(0), "id") + "/cancellation").ok();
        Reply ended = waiting.join();
        Reply again = post("w", warm, slowly);
        assertThat(again.ok()).isEqualTo(ended.ok());
        assertThat(again.headers().firstValue("Location"))
                .isPresent()
                .isEqualTo(ended.headers().firstValue("Location"));
    }

    private void oldKeysMakeRoom() {
        JdbcClient jdbc = box.bean(JdbcClient.class);
        jdbc.sql("""
                insert into idempotency_key (id, caller, created, fingerprint)
                select secure_rand(32), 'admin', dateadd(day, 1, now()), secure_rand(32) from system_range(1, ?)""").param(IdempotencyKeys.MAX_PER_USER).update();
        post("newest", "/tokens", TOKEN).ok();
        assertThat(jdbc.sql("select count(*) from idempotency_key")
                        .query(int.class)
                        .single())
                .isEqualTo(IdempotencyKeys.MAX_PER_USER);
        assertThat(post("k", "/tokens", TOKEN).headers().firstValue("Idempotency-Replayed"))
                .isEmpty();

        assertThat(StoredReply.from(new StoredReply(200, Map.of(), "x".repeat(70_000)).toBytes())
                        .body())
                .contains("reply-not-kept");
        byte[] sealed = new KeySecrets("one", "k").seal(new byte[1]);
        assertThatThrownBy(() -> new KeySecrets("another", "k").unseal(sealed))
                .isInstanceOf(IllegalStateException.class);
    }
}
