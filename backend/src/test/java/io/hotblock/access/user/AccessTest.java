package io.hotblock.access.user;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.SharedAppliance;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.Test;

class AccessTest extends SharedAppliance {
    private int statusWith(String authorization) {
        return box.send(box.anonymousRequest("/license").header("Authorization", authorization))
                .status();
    }

    private String secret(String file) throws IOException {
        return Files.readString(box.dataDir().resolve(file)).strip();
    }

    @Test
    void readinessIsOpenAndTheRestIsNot() {
        assertThat(box.send(box.anonymousRequest("/actuator/health/readiness")).status())
                .isEqualTo(200);
        for (var path : List.of("/license", "/jobs", "/openapi.json", "/nothing", "/actuator/prometheus")) {
            assertThat(box.send(box.anonymousRequest(path)).status()).as(path).isEqualTo(401);
        }
        assertThat(box.get("/actuator/prometheus").text()).contains("jvm_memory_used_bytes");
    }

    @Test
    void onlyTheWholeTokenLetsIn() {
        assertThat(statusWith("bearer  " + box.token())).isEqualTo(200);
        assertThat(statusWith("Bearer " + box.token().substring(1))).isEqualTo(401);
        assertThat(statusWith("Bearer")).isEqualTo(401);
        assertThat(statusWith(box.token())).isEqualTo(401);
    }

    @Test
    void secretsArePrivateAndStoredOnlyAsHashes() throws IOException {
        for (var file : List.of("admin.token", "admin.password", "hotblock.mv.db")) {
            assertThat(Files.getPosixFilePermissions(box.dataDir().resolve(file)))
                    .isEqualTo(PosixFilePermissions.fromString("rw-------"));
        }
        assertThat(Files.readString(box.dataDir().resolve("hotblock.mv.db"), ISO_8859_1))
                .doesNotContain(secret("admin.token"), secret("admin.password"));
    }

    @Test
    void theTokenLastsUntilItsFileIsDeleted() throws IOException {
        var first = box.token();
        var password = secret("admin.password");
        box.restart();
        assertThat(statusWith("Bearer " + first)).isEqualTo(200);

        Files.delete(box.dataDir().resolve("admin.token"));
        box.restart();
        assertThat(statusWith("Bearer " + first)).isEqualTo(401);
        assertThat(statusWith("Bearer " + box.token())).isEqualTo(200);
        assertThat(secret("admin.password")).isEqualTo(password);
    }

    @Test
    void aRevokedAdminTokenIsReplacedAtTheNextStart() {
        var revoked = box.token();
        box.delete("/tokens/" + box.get("/tokens").ok().at("/0/id").asString()).ok();
        assertThat(box.dataDir().resolve("admin.token")).doesNotExist();
        box.restart();
        assertThat(statusWith("Bearer " + revoked)).isEqualTo(401);
        assertThat(statusWith("Bearer " + box.token())).isEqualTo(200);
    }
}
