package io.hotblock.platform.backup;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.StorageFixture;
import io.hotblock.access.user.Client;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.util.FileSystemUtils;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class BackupsTest extends StorageFixture {
    private static final String SECRET = "a-chap-secret-of-vd";

    private JsonNode restore(String backup) {
        return succeeded(box.post("/restores?wait=true", backup));
    }

    /** Each data folder has its own key for ETags. */
    private static JsonNode untagged(JsonNode reply) {
        return ((ObjectNode) reply).without("etag");
    }

    private String signIn(String user, String password) {
        return Client.signedIn(box, user, password).role();
    }

    @Test
    void bringsALostDataFolderBackWithDataThatIsNewerThanTheBackup() throws IOException {
        startEvaluation();
        var pool = Map.of(
                "name",
                "tank",
                "raid",
                "raid1",
                "disks",
                List.of(hdd("a"), hdd("b")),
                "spares",
                List.of(hdd("c")),
                "scrubEveryDays",
                7);
        box.post("/pools", pool).ok();
        carve("vd", "tank", 32 * MIB).ok();
        carve("reused", "tank", 8 * MIB).ok();
        adopt("plain", register(file("plain", MIB), "hdd")).ok();
        for (String name : List.of("vd", "reused", "plain")) {
            var export = Map.of(
                    "protocols",
                    List.of("iscsi"),
                    "allow",
                    List.of("127.0.0.0/8"),
                    "chap",
                    Map.of("user", "host", "secret", SECRET));
            box.put("/virtual-disks/" + name + "/export", export).ok();
        }
        box.post("/users", Map.of("name", "helpdesk", "role", "support", "password", "their password"))
                .ok();
        List<String> ssds = List.of(ssd("left", 32 * MIB), ssd("right", 32 * MIB));
        box.put("/disks/" + ssds.get(0) + "/rating", Map.of("terabytesWritten", 654.25))
                .ok();
        JsonNode license = get("/license");
        JsonNode export = untagged(get("/virtual-disks/vd/export"));
        JsonNode certificate = get("/tls-certificate");
        String oldToken = box.token();
        String backup = box.post("/backups").text();
        assertThat(backup).contains(SECRET).doesNotContain(oldToken, "their password");

        box.delete("/virtual-disks/reused").ok();
        carve("reused", "tank", 8 * MIB).ok();
        succeeded(setCache(
                "vd", Map.of("disks", ssds, "mode", "write-back", "mirror", true, "writeBackBytesPerSecond", 1)));
        run(
                "qemu-io",
                "-f",
                "raw",
                "-c",
                "write -P 7 0 1M",
                text(export, "iscsiUrl").replace("//", "//host%" + SECRET + "@"));
        box.stop();
        FileSystemUtils.deleteRecursively(box.dataDir());
        box.start();

        refused(
                box.post("/restores", backup.replace("\"format\":1,\"version", "\"format\":2,\"version")),
                "invalid-request");
        var damaged = box.post("/restores", backup.replace("\"iscsi\"", "\"" + SECRET + "\""));
        assertThat(damaged.detail()).contains("its part on exports").doesNotContain(SECRET);
        assertThat(text(damaged.json(), "field")).isEqualTo("parts.exports");
        String manyFaults = "\"exports\":[" + "{},".repeat(50_000);
        refused(box.post("/restores", backup.replace("\"exports\":[", manyFaults)), "invalid-request");
        String manyParts =
                IntStream.range(0, 100).mapToObj("\"x%d\":0,"::formatted).collect(Collectors.joining());
        refused(box.post("/restores", backup.replace("\"parts\":{", "\"parts\":{" + manyParts)), "invalid-request");
        assertThat(get("/users")).hasSize(1);

        JsonNode result = restore(backup.replace("\"parts\":{", "\"parts\":{\"later\":{},"));
        assertThat(each(result.get("skipped"), "what"))
                .containsExactlyInAnyOrder(
                        "virtual disk plain",
                        "export of plain",
                        "export of reused",
                        "spare " + path("c") + " of pool tank",
                        "later");
        assertThat(get("/license")).isEqualTo(license);
        assertThat(untagged(get("/virtual-disks/vd/export"))).isEqualTo(export);
        assertThat(get("/pools/tank").path("scrubEveryDays").asInt()).isEqualTo(7);
        assertThat(box.send(box.anonymousRequest("/users").header("Authorization", "Bearer " + oldToken))
                        .ok())
                .hasSize(2);
        assertThat(get("/disks/" + ssds.get(0) + "/health").toString()).contains("654.25");
        assertThat(signIn("helpdesk", "their password")).isEqualTo("support");
        assertThat(signIn(
                        "admin",
                        Files.readString(box.dataDir().resolve("admin.password"))
                                .strip()))
                .isEqualTo("admin");
        hostIo("vd", "read -P 7 0 1M");

        // A UTF-8 mark and Windows line ends, as an editor may leave them.
        adopt("plain", register(path("plain"), "hdd")).ok();
        assertThat(restore("\uFEFF" + backup + "\r\n").get("restored").toString())
                .contains("export of plain");
        assertThat(get("/tokens")).hasSize(2);
        box.restart();
        assertThat(get("/tls-certificate")).isEqualTo(certificate);
        assertThat(box.post("/backups").text()).contains(SECRET);

        undoesWhatWasOpenedSinceAndNothingThatWasTakenAway();
    }

    /** What the console's dialog promises. */
    private void undoesWhatWasOpenedSinceAndNothingThatWasTakenAway() {
        String hook = "/alert-channels/hook";
        box.put(hook, Map.of("webhook", Map.of("url", "http://127.0.0.1:9/"))).ok();
        String token = text(
                box.post("/tokens", Map.of("name", "leaked", "role", "viewer")).ok(), "id");
        String backup = box.post("/backups").text();

        box.delete("/tokens/" + token).ok();
        box.delete("/users/helpdesk").ok();
        box.put(hook, Map.of("webhook", Map.of("url", "http://127.0.0.1:9/", "secret", "a-later-secret")))
                .ok();
        box.put("/alert-channels/later", Map.of("webhook", Map.of("url", "http://127.0.0.1:9/")))
                .ok();
        hostIo("reused", "read 0 4k");

        // The channels come after the exports, and their fault is one that no constraint finds.
        refused(box.post("/restores", backup.replace("http://127.0.0.1:9/", "no address")), "invalid-request");
        box.get("/virtual-disks/reused/export").ok();

        assertThat(each(restore(backup).get("skipped"), "what"))
                .containsExactlyInAnyOrder("user helpdesk", "token \"leaked\" of admin");
        refused(box.get("/virtual-disks/reused/export"), "not-found");
        assertThat(each(get("/tokens"), "name")).doesNotContain("leaked");
        assertThat(each(get("/users"), "name")).containsExactly("admin");
        assertThat(box.post("/backups").text()).contains("\"later\"").doesNotContain("a-later-secret");
    }
}
