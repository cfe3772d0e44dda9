package io.hotblock.access.user;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.hotblock.SharedAppliance;
import io.hotblock.TestAppliance.Reply;
import io.hotblock.web.credentials.Secrets;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TokensTest extends SharedAppliance {
    private String inHours(int hours) {
        return box.bean(Clock.class).instant().plus(Duration.ofHours(hours)).toString();
    }

    private static void assertRefused(Reply reply, int status, String field) {
        assertThat(reply.status()).as(reply.text()).isEqualTo(status);
        assertThat(reply.json().get("field").asString()).isEqualTo(field);
    }

    @Test
    void aTokenIsShownOnceAndWorksUntilRevoked() {
        var name = "<b>Sauvegarde d'\u00e9t\u00e9</b>";
        var made = box.post("/tokens", Map.of("name", name, "expires", "2999-12-31"))
                .ok();
        var path = "/tokens/" + made.get("id").asString();
        assertThat(made.get("expires").asString()).isEqualTo("2999-12-31T23:59:59Z");
        assertThat(box.get(path).ok().get("lastUsed").isNull()).isTrue();

        var client = Client.withToken(box, made.get("secret").asString());
        assertThat(client.get("/tokens").text())
                .contains(name)
                .doesNotContain(made.get("secret").asString());
        assertThat(box.get(path).ok().get("lastUsed").isString()).isTrue();
        box.delete(path).ok();
        assertThat(client.get("/pools").status()).isEqualTo(401);
    }

    private String idOf(String name) {
        return box.get("/tokens")
                .ok()
                .valueStream()
                .filter(token -> token.get("name").asString().equals(name))
                .findAny()
                .orElseThrow()
                .get("id")
                .asString();
    }

    private String skippedIn(Object backup) {
        return box.post("/restores?wait=true", backup)
                .ok()
                .requiredAt("/result/skipped")
                .toString();
    }

    @Test
    void aRevokedTokenEndsAllThatItMadeAndNoRestoreBringsThemBack() {
        var owner = Client.ofNewUser(box, "maker", "viewer");
        var first = owner.newToken(Map.of("name", "first"));
        var second = first.newToken(Map.of("name", "second"));
        var third = second.newToken(Map.of("name", "third"));
        var apart = owner.newToken(Map.of("name", "apart"));
        List<String> ids = List.of(idOf("first"), idOf("second"), idOf("third"));
        assertThat(box.get("/tokens/" + ids.get(2)).ok().get("madeBy").asString())
                .isEqualTo(ids.get(1));
        String backup = box.post("/backups").text();

        assertThat(box.delete("/tokens/" + ids.get(0)).headers().firstValue("Revoked-Tokens"))
                .hasValue(String.join(", ", ids));
        assertThat(box.get("/audit?search=third").text()).contains("End tokens");
        assertThat(skippedIn(backup)).contains("first", "second", "third", "was revoked");
        assertThat(List.of(first.role(), second.role(), third.role(), apart.role()))
                .containsExactly("", "", "", "viewer");
    }

    @Test
    void whatEndedBeforeRevocationsWereRecordedStaysSo() {
        String kept = Secrets.sha256Hex("kept");
        var row = new TokenTable.Row(
                UUID.randomUUID(), "kept", "admin", Role.VIEWER, kept, Instant.EPOCH, null, null, false);
        box.bean(TokenTable.class).change(List.of(), List.of(row));
        var tokens = Stream.of(kept, Secrets.sha256Hex("revoked"))
                .map(hash -> Map.of("name", "old", "owner", "admin", "role", "viewer", "sha256", hash))
                .toList();
        var user = Map.of("name", "former", "role", "admin", "passwordHash", Passwords.DECOY);
        var parts = Map.of("access", Map.of("users", List.of(user), "tokens", tokens));
        var backup = Map.of("format", 1, "version", "0.1.0", "created", "2026-01-01T00:00:00Z", "parts", parts);

        assertThat(skippedIn(backup)).containsOnlyOnce("was revoked");
        assertThat(box.get("/users/former").status()).isEqualTo(404);
        assertThat(Client.withToken(box, "kept").role()).isEqualTo("viewer");
        assertThat(Client.withToken(box, "revoked").role()).isEmpty();
    }

    @Test
    void aRequestWhoseBodyIsLateDoesNotOutliveItsToken() throws IOException {
        var made = box.post("/tokens", Map.of("name", "slow")).ok();
        String path = "/tokens/" + made.get("id").asString();
        String body = "{\"name\": \"late\", \"role\": \"admin\", \"password\": \"long enough\"}";
        String head = """
                POST /api/v1/users HTTP/1.1\r
                Host: localhost\r
                Connection: close\r
                Authorization: Bearer %s\r
                Content-Type: application/json\r
                Content-Length: %d\r
                \r
                """;
        URI url = box.request("/").build().uri();
        try (var socket = new Socket(url.getHost(), url.getPort())) {
            var out = socket.getOutputStream();
            out.write(
                    head.formatted(made.get("secret").asString(), body.length()).getBytes(UTF_8));
            await().until(() -> box.get(path).ok().get("lastUsed").isString());
            box.delete(path).ok();
            out.write(body.getBytes(UTF_8));
            assertThat(new String(socket.getInputStream().readAllBytes(), UTF_8))
                    .startsWith("HTTP/1.1 401")
                    .contains("has just ended");
        }
        assertThat(box.get("/users/late").status()).isEqualTo(404);
    }

    @Test
    void aSessionThatAResetHasOvertakenMakesNoToken() {
        Client.ofNewUser(box, "overtaken", "viewer");
        var admitted = new Caller(Role.VIEWER, null, box.bean(Accounts.class).require("overtaken"));
        box.patch("/users/overtaken", Map.of("password", "another one")).ok();
        assertThatThrownBy(() -> box.bean(Tokens.class).create(admitted, "late", Role.VIEWER, null, "secret"))
                .hasMessageContaining("has just ended");
    }

    @Test
    void aRestoreGivesNoUserBackWhatWasTakenAway() {
        var gone = Client.ofNewUser(box, "gone", "admin").newToken(Map.of("name", "of gone"));
        var demoted = Client.ofNewUser(box, "demoted", "admin").newToken(Map.of("name", "of demoted"));
        String backup = box.post("/backups").text();
        box.delete("/users/gone").ok();
        box.patch("/users/demoted", Map.of("role", "viewer")).ok();

        assertThat(skippedIn(backup)).contains("user gone", "user demoted");
        assertThat(box.get("/users/gone").status()).isEqualTo(404);
        assertThat(demoted.role()).isEqualTo("viewer");
        Client.ofNewUser(box, "gone", "admin");
        assertThat(skippedIn(backup)).contains("of gone");
        assertThat(gone.role()).isEmpty();
    }

    @Test
    void aResetPasswordEndsTheTokensThatCameFromIt() {
        var owner = Client.ofNewUser(box, "forgetful", "admin");
        var direct = owner.newToken(Map.of("name", "direct"));
        var indirect = direct.newToken(Map.of("name", "indirect"));
        var calling = owner.newToken(Map.of("name", "calling"));
        box.patch("/users/forgetful", Map.of("password", Client.PASSWORD)).ok();
        assertThat(indirect.role()).isEqualTo("admin");

        calling.send("PATCH", "/users/forgetful", Map.of("password", "another one"))
                .ok();
        assertThat(List.of(direct.role(), indirect.role(), calling.role())).containsExactly("", "", "admin");

        var fromFile = Client.withToken(box, box.token()).newToken(Map.of("name", "from the file"));
        calling.send("PATCH", "/users/admin", Map.of("password", "another one")).ok();
        assertThat(fromFile.role()).isEqualTo("admin");
    }

    @Test
    void aTokenNeverExceedsItsOwner() {
        var owner = Client.ofNewUser(box, "ed", "support");
        assertRefused(owner.send("POST", "/tokens", Map.of("name", "up", "role", "admin")), 403, "role");
        var token = owner.newToken(Map.of("name", "level"));
        assertThat(token.role()).isEqualTo("support");
        box.patch("/users/ed", Map.of("role", "admin")).ok();
        assertThat(token.role()).isEqualTo("support");
        box.patch("/users/ed", Map.of("role", "viewer")).ok();
        assertThat(token.role()).isEqualTo("viewer");
        box.delete("/users/ed").ok();
        assertThat(token.role()).isEmpty();
    }

    @Test
    void aTokenMakesNoneThatOutlivesIt() {
        var parent = Client.withToken(box, box.token()).newToken(Map.of("name", "parent", "expires", inHours(1)));
        assertRefused(parent.send("POST", "/tokens", Map.of("name", "late", "expires", inHours(2))), 403, "expires");
        var child = parent.newToken(Map.of("name", "child"));
        assertThat(child.role()).isEqualTo("admin");
        box.advanceClock(Duration.ofMinutes(61));
        assertThat(parent.role()).isEmpty();
        assertThat(child.role()).isEmpty();
    }

    @Test
    void onlyAdminsRevokeOthersTokensAndViewersDoNotSeeThem() {
        var viewer = Client.ofNewUser(box, "vi", "viewer");
        var support = Client.ofNewUser(box, "su", "support");
        var path = "/tokens/"
                + support.send("POST", "/tokens", Map.of("name", "his"))
                        .ok()
                        .get("id")
                        .asString();
        var own = "/tokens/"
                + viewer.send("POST", "/tokens", Map.of("name", "hers"))
                        .ok()
                        .get("id")
                        .asString();
        assertThat(viewer.get("/tokens").ok().findValuesAsString("name")).containsExactly("hers");
        assertThat(support.get("/tokens").ok().findValuesAsString("name")).contains("hers", "his", "admin.token");
        assertThat(viewer.get(path).status()).isEqualTo(404);
        assertThat(viewer.send("DELETE", path, null).status()).isEqualTo(404);
        assertThat(support.send("DELETE", own, null).status()).isEqualTo(403);
        var lesser = support.newToken(Map.of("name", "lesser", "role", "viewer"));
        assertThat(lesser.send("DELETE", path, null).status()).isEqualTo(403);
        viewer.send("DELETE", own, null).ok();
        box.delete(path).ok();
    }

    @Test
    void badRequestsNameTheirField() {
        for (var name : List.of(" ", "n".repeat(101))) {
            assertRefused(box.post("/tokens", Map.of("name", name)), 400, "name");
        }
        for (var expires : List.of("", "soon", "2001-01-01", "2999-02-30", "+999999999-01-01T00:00:00Z")) {
            assertRefused(box.post("/tokens", Map.of("name", "n", "expires", expires)), 400, "expires");
        }
        assertRefused(box.post("/tokens", Map.of("name", "n", "role", "root")), 400, "role");
    }

    @Test
    void aUserHasALimitedNumber() {
        var owner = Client.ofNewUser(box, "hoarder", "viewer");
        for (var n = 0; n < Tokens.MAX_PER_USER; n++) {
            owner.newToken(Map.of("name", "spare"));
        }
        assertThat(owner.send("POST", "/tokens", Map.of("name", "spare")).code())
                .isEqualTo("too-many-tokens");
    }

    @Test
    void pollingWritesNothing() throws IOException {
        var session = Client.ofNewUser(box, "poller", "viewer");
        var store = box.dataDir().resolve("hotblock.mv.db");
        // What earlier requests have left is stored in the background.
        await().until(() -> Files.getLastModifiedTime(store).toMillis() < System.currentTimeMillis() - 500);
        var before = Files.readAllBytes(store);
        for (var poll = 0; poll < 5; poll++) {
            box.advanceClock(Duration.ofMinutes(30));
            session.get("/system").ok();
            box.get("/system").ok();
        }
        assertThat(store).hasBinaryContent(before);
    }
}
