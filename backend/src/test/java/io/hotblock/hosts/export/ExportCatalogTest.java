package io.hotblock.hosts.export;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hotblock.Labels;
import io.hotblock.StorageFixture;
import io.hotblock.TestAppliance.Reply;
import jakarta.validation.Validator;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.simple.JdbcClient;
import tools.jackson.databind.node.ObjectNode;

class ExportCatalogTest extends StorageFixture {

    private static final String EXPORT = "/virtual-disks/vd/export";
    private static final String SECRET = "the-secret-of-the-host";
    private static final String MUTUAL_SECRET = "the-secret-of-the-target";

    @BeforeEach
    void makeVirtualDisk() {
        pool("p", register(file("hdd", 48 * MIB), "hdd")).ok();
        carve("vd", "p", 8 * MIB).ok();
    }

    private Reply allow(String network) {
        return box.put(EXPORT, Map.of("protocols", List.of("nbd"), "allow", List.of(network)));
    }

    private Reply guard(Map<String, String> chap) {
        return box.put(
                EXPORT,
                Map.of(
                        "protocols",
                        List.of("iscsi"),
                        "allow",
                        List.of("127.0.0.1"),
                        "chap",
                        chap,
                        "mutualChap",
                        Map.of("user", "target", "secret", MUTUAL_SECRET)));
    }

    private String allowed() {
        return get(EXPORT).at("/allow/0").asString();
    }

    private void loseDataFolderAndImport() throws IOException {
        deleteDataFolder();
        box.start();
        succeeded(importPool("p"));
    }

    private boolean logsIn(String secret) throws IOException {
        String url = text(get(EXPORT), "iscsiUrl").replace("//", "//host%" + secret + "@");
        Process inquiry = new ProcessBuilder("iscsi-inq", url)
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
        return inquiry.onExit().join().exitValue() == 0;
    }

    private List<String> skippedBy(String backup) {
        return each(succeeded(box.post("/restores?wait=true", backup)).path("skipped"), "what");
    }

    @Test
    void anExportThatNeedsASecretStaysClosedUntilItIsGivenAgain() throws IOException {
        String target = text(guard(Map.of("user", "host", "secret", SECRET)).ok(), "iscsiTarget");
        String backup = box.post("/backups").text();
        loseDataFolderAndImport();
        assertThat(Files.readString(path("hdd"), StandardCharsets.ISO_8859_1).replaceAll("\0+", ""))
                .contains("mutualChap")
                .doesNotContain(SECRET, MUTUAL_SECRET);

        box.restart();
        assertThat(text(get(EXPORT), "iscsiTarget")).isEqualTo(target);
        assertThat(get(EXPORT).path("secretNeeded").asBoolean()).isTrue();
        assertThat(logsIn(SECRET)).isFalse();
        awaitAlerts("critical export-needs-secret");
        refused(guard(Map.of("user", "host")), "invalid-request");
        assertThat(skippedBy(box.post("/backups").text())).isEmpty();
        assertThat(get(EXPORT).path("secretNeeded").asBoolean()).isTrue();

        guard(Map.of("user", "host", "secret", "a-later-secret")).ok();
        assertThat(logsIn("a-later-secret")).isTrue();
        awaitAlerts();
        String later = box.post("/backups").text();
        box.put(
                        EXPORT,
                        ((ObjectNode) get(EXPORT))
                                .retain("protocols", "allow", "chap", "mutualChap")
                                .put("readOnly", true))
                .ok();

        loseDataFolderAndImport();
        assertThat(skippedBy(backup)).containsExactly("export of vd");
        assertThat(logsIn(SECRET)).as("a secret that was replaced").isFalse();
        assertThat(skippedBy(later)).containsExactly("export of vd");
        assertThat(logsIn("a-later-secret")).isTrue();
        assertThat(get(EXPORT).path("readOnly").asBoolean()).isTrue();
    }

    @Test
    void noOlderStoreOrBackupWidensAccessAgain() throws IOException {
        allow("127.0.0.0/8").ok();
        String backup = box.post("/backups").text();
        box.stop();
        keepCopy(box.dataDir());
        box.start();
        allow("127.0.0.2").ok();

        box.stop();
        putCopyBack(box.dataDir());
        box.start();
        assertThat(allowed()).isEqualTo("127.0.0.2/32");

        deleteDataFolder();
        box.start();
        assertThat(skippedBy(backup)).containsExactly("export of vd");
        assertThat(allowed()).isEqualTo("127.0.0.2/32");

        box.delete(EXPORT).ok();
        box.stop();
        putCopyBack(box.dataDir());
        box.start();
        refused(box.get(EXPORT), "not-found");
        loseDataFolderAndImport();
        assertThat(skippedBy(backup)).containsExactly("export of vd");
        refused(box.get(EXPORT), "not-found");
    }

    @Test
    void hostsKeepANameThatAnOlderStoreGivesToAVirtualDiskOfAnotherPool() throws IOException {
        pool("q", register(file("other", 48 * MIB), "hdd")).ok();
        box.stop();
        Path store = box.dataDir().resolve("hotblock.mv.db");
        keepCopy(store);
        box.start();
        box.delete("/virtual-disks/vd").ok();
        carve("vd", "q", 8 * MIB).ok();
        allow("127.0.0.2").ok();
        box.stop();

        putCopyBack(store);
        Files.move(path("hdd"), folder.resolve("hdd"));
        box.start();
        assertThat(get("/virtual-disks")).hasSize(2);
        Files.move(folder.resolve("hdd"), path("hdd"));
        await().until(() -> each(get("/virtual-disks"), "exportName").equals(List.of("vd")));
        assertThat(text(get("/virtual-disks/vd"), "pool")).isEqualTo("q");
        assertThat(allowed()).isEqualTo("127.0.0.2/32");
    }

    @Test
    void aChangeThatThePoolMissedReachesItLater() throws IOException {
        allow("127.0.0.0/8").ok();
        box.stop();
        Files.move(path("hdd"), folder.resolve("hdd"));
        box.start();
        assertThat(allow("127.0.0.2").ok().path("unrecorded").asBoolean()).isTrue();
        await().until(() -> each(get("/alerts"), "kind").contains("export-not-recorded"));

        box.stop();
        Files.move(folder.resolve("hdd"), path("hdd"));
        box.start();
        assertThat(allowed()).isEqualTo("127.0.0.2/32");
        loseDataFolderAndImport();
        assertThat(allowed()).isEqualTo("127.0.0.2/32");
    }

    @Test
    void aPoolFromBeforeCatalogsHeldExportsIsGivenThem() throws IOException {
        allow("127.0.0.2").ok();
        box.bean(JdbcClient.class).sql("delete from export_revision").update();
        box.stop();
        Labels.editVirtualDisk(path("hdd"), record -> record.remove("export"));
        box.start();
        loseDataFolderAndImport();
        assertThat(allowed()).isEqualTo("127.0.0.2/32");
    }

    @Test
    void aTextThatCannotBeTrustedExportsNothingAndKeepsNobodyFromTheData() throws IOException {
        allow("127.0.0.1").ok();
        deleteDataFolder();
        Labels.editVirtualDisk(
                path("hdd"),
                record -> record.put(
                        "export",
                        text(record, "export")
                                .replace("\"allow\"", "\"hostGroup\":\"few\",\"allow\"")
                                .replace("\"vd\"", "\"../x\"")));
        box.start();
        succeeded(importPool("p"));
        assertThat(get("/exports")).isEmpty();
        assertThat(text(get("/virtual-disks/vd"), "exportName")).isEqualTo("vd");
        hostIo("vd", "read -P 0 0 1M");

        Validator validator = box.bean(Validator.class);
        String sound = """
                {"version":1,"exportName":"vd","revision":5,"secretsRevision":5,"export":{"protocols":["iscsi"],\
                "allow":["10.0.0.0/8"],"initiators":["iqn.2000-01.a:b"],"chap":{"user":"u","secret":"twelve-letters"}}}""";
        assertThat(CatalogText.read(sound, validator).orElseThrow().rules().needsSecret())
                .isTrue();
        assertThat(List.of(
                        "",
                        "null",
                        "[]",
                        "{}",
                        "[".repeat(5000),
                        sound + "x",
                        sound.replace("\"version\":1", "\"version\":2"),
                        sound.replace("\"revision\":5", "\"revision\":" + Long.MAX_VALUE),
                        sound.replace("10.0.0.0/8", "example.com"),
                        sound.replace("\"10.0.0.0/8\"", "null"),
                        sound.replace("\"iqn.2000-01.a:b\"", "null"),
                        sound.replace("\"iscsi\"", "\"nvme-tcp\""),
                        sound.replace("\"user\":\"u\",", "")))
                .allSatisfy(text ->
                        assertThat(CatalogText.read(text, validator)).as(text).isEmpty());
    }
}
