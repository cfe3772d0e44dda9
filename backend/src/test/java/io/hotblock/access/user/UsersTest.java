package io.hotblock.access.user;

import static io.hotblock.access.user.Client.PASSWORD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hotblock.TestAppliance;
import io.hotblock.appliance.Appliance;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UsersTest {
    @TempDir
    Path folder;

    private static Map<String, String> user(String name, String password) {
        return Map.of("name", name, "role", "viewer", "password", password);
    }

    @Test
    void usersKeepToTheRulesAndOneAdminRemains() {
        var settings = TestAppliance.settings(folder, null);
        try (var box = TestAppliance.start(settings)) {
            assertThat(box.post("/users", user("ADMIN", PASSWORD)).code()).isEqualTo("already-exists");
            assertThat(box.post("/users", user("<b>", PASSWORD)).detail()).contains("letters");
            assertThat(box.post("/users", user("al", "x".repeat(7))).detail()).contains("8 to 256");
            assertThat(box.post("/users", user("al", "x".repeat(257))).detail()).contains("8 to 256");
            assertThat(box.post("/users", user("al", PASSWORD)).ok().propertyNames())
                    .containsExactly("name", "role", "created", "etag");
            assertThat(box.delete("/users/admin").code()).isEqualTo("last-admin");
            assertThat(box.patch("/users/admin", Map.of("role", "support")).code())
                    .isEqualTo("last-admin");

            var heir = Client.ofNewUser(box, "heir", "admin");
            heir.send("DELETE", "/users/admin", null).ok();
            assertThat(box.get("/pools").status()).isEqualTo(401);
            assertThat(heir.send("DELETE", "/users/heir", null).code()).isEqualTo("last-admin");

            for (var count = 2; count < Accounts.MAX_USERS; count++) {
                box.bean(Accounts.class).create("user" + count, Role.VIEWER, Passwords.DECOY);
            }
            assertThat(heir.send("POST", "/users", user("extra", PASSWORD)).code())
                    .isEqualTo("too-many-users");
        }
        try (var restarted = Appliance.start(settings, Clock.systemUTC())) {
            assertThat(restarted.bean(Accounts.class).find("admin")).isEmpty();
            assertThat(settings.dataDir()).isDirectoryNotContaining("glob:**/admin.*");
        }
    }

    @Test
    void aLostPasswordIsResetWhileRunningOrStopped() throws IOException, InterruptedException {
        try (var box = TestAppliance.start(folder)) {
            var passwordFile = box.dataDir().resolve("admin.password");
            var browser =
                    Client.signedIn(box, "admin", Files.readString(passwordFile).strip());
            var token = browser.newToken(Map.of("name", "from the lost password"));
            for (var attempt = 0; attempt < 5; attempt++) {
                new Client(box).signIn("admin", "forgotten");
            }
            var running = PasswordReset.request(box.dataDir(), "admin");
            assertThat(running.applied()).isTrue();
            assertThat(browser.role()).isEmpty();
            assertThat(token.role()).isEmpty();
            assertThat(passwordFile).doesNotExist();
            browser.signIn("admin", running.password()).ok();
            assertThatThrownBy(() -> PasswordReset.request(box.dataDir(), "bob"))
                    .hasMessageContaining("no user");

            box.stop();
            assertThatThrownBy(() -> PasswordReset.request(box.dataDir(), "bob"))
                    .hasMessageContaining("no user");
            var stopped = PasswordReset.request(box.dataDir(), "Admin");
            assertThat(stopped.applied()).isFalse();
            box.start();
            assertThat(browser.signIn("admin", running.password()).status()).isEqualTo(401);
            browser.signIn("admin", stopped.password()).ok();
            assertThat(box.dataDir()).isDirectoryNotContaining("glob:**/{password,draft}-*");
        }
    }
}
