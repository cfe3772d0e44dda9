package io.hotblock.access;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.SharedAppliance;
import io.hotblock.TestAppliance.Reply;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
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
        var before = Files.readAllBytes(store);
        for (var poll = 0; poll < 5; poll++) {
            box.advanceClock(Duration.ofMinutes(30));
            session.get("/system").ok();
            box.get("/system").ok();
        }
        assertThat(store).hasBinaryContent(before);
    }
}
