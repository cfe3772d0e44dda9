package io.hotblock.access.user;

import static io.hotblock.access.user.Client.PASSWORD;
import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.SharedAppliance;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SessionsTest extends SharedAppliance {
    @Test
    void signingInReplacesTheCookieAndTheCsrfToken() {
        Client.ofNewUser(box, "ada", "support");
        var browser = new Client(box);
        var anonymous = browser.get("/session").ok();
        assertThat(anonymous.get("user").isNull()).isTrue();
        var before = new Client(box);
        before.headers.putAll(browser.headers);

        var reply = browser.signIn(" Ada ", PASSWORD);
        assertThat(reply.ok().get("user").toString()).isEqualTo("{\"name\":\"ada\",\"role\":\"support\"}");
        assertThat(reply.headers().firstValue("Set-Cookie").orElseThrow())
                .contains(
                        "HttpOnly",
                        "SameSite=Strict",
                        "-" + box.request("/").build().uri().getPort() + "=")
                .doesNotContain("Secure");
        assertThat(before.role()).isEmpty();
        browser.headers.put("X-CSRF-TOKEN", anonymous.get("csrfToken").asString());
        assertThat(browser.send("DELETE", "/session", null).code()).isEqualTo("csrf-failed");
        assertThat(browser.role()).isEqualTo("support");
    }

    @Test
    void theCookieIsSecureBehindHttpsAndATokenGetsNone() {
        var browser = new Client(box);
        browser.headers.put("X-Forwarded-Proto", "https");
        assertThat(browser.get("/session").headers().firstValue("Set-Cookie").orElseThrow())
                .contains("Secure");
        assertThat(box.get("/session").headers().firstValue("Set-Cookie")).isEmpty();
    }

    @Test
    void aSessionEndsWhenIdleAndWhenOld() {
        var idle = Client.ofNewUser(box, "idle", "viewer");
        var busy = Client.signedIn(box, "idle", PASSWORD);
        for (var step = 1; step <= 14; step++) {
            box.advanceClock(Duration.ofMinutes(50));
            assertThat(busy.role()).isEqualTo("viewer");
            if (step == 2) {
                assertThat(idle.get("/pools").detail()).contains("Sign in again");
            }
        }
        box.advanceClock(Duration.ofMinutes(50));
        assertThat(busy.role()).isEmpty();
    }

    @Test
    void aUsersOldestSessionMakesRoom() {
        var other = Client.ofNewUser(box, "bystander", "viewer");
        var oldest = Client.ofNewUser(box, "crowd", "viewer");
        var account = box.bean(Accounts.class).require("crowd");
        var sessions = box.bean(Sessions.class);
        var ids = IntStream.range(0, Sessions.MAX_PER_USER)
                .mapToObj(n -> sessions.open(account))
                .toList();
        assertThat(oldest.role()).isEmpty();
        assertThat(ids).allMatch(id -> sessions.use(id).isPresent());
        assertThat(other.role()).isEqualTo("viewer");
    }

    @Test
    void changesToAUserReachTheirSessionsAtOnce() {
        var session = Client.ofNewUser(box, "bo", "admin");
        box.patch("/users/bo", Map.of("role", "viewer")).ok();
        assertThat(session.get("/users").detail()).contains("support or admin");
        box.patch("/users/bo", Map.of("password", PASSWORD)).ok();
        assertThat(session.role()).isEmpty();

        session.signIn("bo", PASSWORD).ok();
        box.delete("/users/bo").ok();
        Client.ofNewUser(box, "bo", "admin");
        assertThat(session.role()).isEmpty();
    }

    @Test
    void changingOnesPasswordEndsOnesOtherSessions() {
        var here = Client.ofNewUser(box, "cy", "viewer");
        var there = Client.signedIn(box, "cy", PASSWORD);
        var wrong =
                here.send("PUT", "/session/password", Map.of("currentPassword", "no", "newPassword", "long enough"));
        assertThat(wrong.code()).isEqualTo("wrong-password");
        var brief = here.send("PUT", "/session/password", Map.of("currentPassword", PASSWORD, "newPassword", "short"));
        assertThat(brief.json().get("field").asString()).isEqualTo("newPassword");
        assertThat(there.role()).isEqualTo("viewer");

        var lengthy = "caf\u00e9 " + "\u5bc6".repeat(100);
        here.send("PUT", "/session/password", Map.of("currentPassword", PASSWORD, "newPassword", lengthy + "a"))
                .ok();
        assertThat(here.role()).isEqualTo("viewer");
        assertThat(there.role()).isEmpty();
        assertThat(there.signIn("cy", lengthy + "b").status())
                .as("a difference past byte 72")
                .isEqualTo(401);
        there.signIn("cy", lengthy.replace("\u00e9", "e\u0301") + "a").ok();
    }

    @Test
    void guessingIsSlowedAlikeForUsersAndUnknownNames() {
        Client.ofNewUser(box, "dee", "admin");
        var guesser = new Client(box).from("192.0.2.1");
        for (var attempt = 0; attempt < 5; attempt++) {
            var wrong = guesser.signIn("dee", "guess");
            assertThat(wrong.code()).isEqualTo("wrong-credentials");
            assertThat(guesser.signIn("nobody", "guess").text()).isEqualTo(wrong.text());
        }
        assertThat(guesser.signIn("nobody", "guess").code()).isEqualTo("too-many-attempts");
        var slowed = guesser.signIn("DEE", PASSWORD);
        assertThat(slowed.status()).isEqualTo(429);
        assertThat(slowed.detail())
                .contains("in " + slowed.headers().firstValue("Retry-After").orElseThrow() + " second");
        new Client(box).from("192.0.2.2").signIn("dee", PASSWORD).ok();
        box.advanceClock(Duration.ofSeconds(10));
        guesser.signIn("dee", PASSWORD).ok();
    }

    @Test
    void guessesSentTogetherAreCountedOneByOne() {
        var threads = Executors.newCachedThreadPool();
        try {
            var replies = IntStream.range(0, 12)
                    .mapToObj(n -> CompletableFuture.supplyAsync(
                            () -> new Client(box)
                                    .from("192.0.2.3")
                                    .signIn("rush", "guess")
                                    .status(),
                            threads))
                    .toList();
            assertThat(replies.stream().map(CompletableFuture::join))
                    .containsOnly(401, 429)
                    .filteredOn(status -> status == 401)
                    .hasSize(5);
        } finally {
            threads.shutdown();
        }
    }
}
