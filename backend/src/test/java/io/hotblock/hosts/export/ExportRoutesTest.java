package io.hotblock.hosts.export;

import static io.hotblock.hosts.nbd.RawClient.EPERM;
import static io.hotblock.hosts.nbd.RawClient.ERR_UNKNOWN;
import static io.hotblock.hosts.nbd.RawClient.FLUSH;
import static io.hotblock.hosts.nbd.RawClient.OPT_GO;
import static io.hotblock.hosts.nbd.RawClient.TRIM;
import static io.hotblock.hosts.nbd.RawClient.WRITE;
import static io.hotblock.hosts.nbd.RawClient.WRITE_ZEROES;
import static java.util.Collections.nCopies;
import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.TestAppliance.Reply;
import io.hotblock.hosts.nbd.RawClient;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class ExportRoutesTest extends ExportFixture {
    @Test
    void anExportSurvivesARestart() throws IOException {
        JsonNode export = export(true, "127.0.0.1", "10.1.2.3/8", "fd00::7", "127.0.0.1/32");
        assertThat(export.get("allow").toString()).isEqualTo("[\"127.0.0.1/32\",\"10.0.0.0/8\",\"fd00::7/128\"]");
        assertThat(export.get("nbdUrl").asString()).isEqualTo("nbd://127.0.0.1:" + appliance.nbdPort() + "/" + name);
        try (RawClient client = attach()) {
            appliance.restart();
            assertThat(client.isHungUp()).isTrue();
        }
        assertThat(appliance.get(exportPath()).ok()).isEqualTo(export);
        assertThat(appliance.get("/exports").ok().values()).contains(export);
        try (RawClient client = attach()) {
            assertThat(client.write(0, new byte[512])).isEqualTo(EPERM);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    {"protocols": ["nfs"], "allow": []}                              | invalid-request | protocols
                    {"protocols": [], "allow": []}                                   | invalid-request | protocols
                    {"protocols": ["nbd"]}                                           | invalid-request | allow
                    {"protocols": ["nbd"], "allow": [null]}                          | invalid-request | allow
                    {"protocols": ["nbd"], "allow": ["localhost"]}                   | invalid-request | allow
                    {"protocols": ["nbd"], "allow": [], "initiators": ["iqn.a"]}     | invalid-request | protocols
                    {"protocols": ["iscsi", "nbd"], "allow": [], \
                    "chap": {"user": "u", "secret": "twelve-bytes"}}                 | invalid-request | protocols
                    """)
    void aRefusedChangeLeavesTheExport(String body, String code, String field) {
        JsonNode before = appliance.get(exportPath()).ok();
        Reply reply = appliance.put(exportPath(), body);
        assertThat(reply.code()).isEqualTo(code);
        assertThat(reply.json().get("field").asString()).startsWith(field);
        assertThat(appliance.get(exportPath()).ok()).isEqualTo(before);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    "initiators": ["host-1"]                                       | initiators        | iqn.
                    "initiators": ["iqn.2001-04.com.example:*"]                    | initiators        | wildcards
                    "initiators": ["eui.0200"]                                     | initiators        | eui.0200
                    "chap": {"user": "u"}                                          | chap.secret       | none is stored
                    "chap": {"secret": "twelve-bytes"}                             | chap.user         | 1 to 255
                    "chap": {"user": "u", "secret": "only-eleven"}                 | chap.secret       | 12 to 255
                    "chap": {"user": "u\\u0000", "secret": "twelve-bytes"}         | chap.user         | control
                    "mutualChap": {"user": "u", "secret": "twelve-bytes"}          | mutualChap        | one-way
                    "chap": {"user": "u", "secret": "twelve-bytes"}, \
                    "mutualChap": {"user": "t", "secret": "twelve-bytes"}          | mutualChap.secret | must differ
                    """)
    void iscsiRulesAreCheckedWithoutRepeatingSecrets(String fields, String field, String words) {
        JsonNode before = appliance.get(exportPath()).ok();
        Reply reply = appliance.put(exportPath(), "{\"protocols\": [\"iscsi\"], \"allow\": [], " + fields + "}");
        assertThat(reply.code()).isEqualTo("invalid-request");
        assertThat(reply.json().get("field").asString()).isEqualTo(field);
        assertThat(reply.detail()).contains(words).doesNotContain("twelve-bytes", "only-eleven");
        assertThat(appliance.get(exportPath()).ok()).isEqualTo(before);
    }

    @Test
    void writesAreDurableOverEveryProtocolThatIsNotLeftOut() throws IOException {
        assertThat(appliance.get(exportPath()).ok().get("durableWrites").toString())
                .isEqualTo("[\"nbd\",\"iscsi\"]");
        try (RawClient client = attach()) {
            assertThat(client.write(0, noise(512, 1))).isZero();
            HostSession session =
                    appliance.bean(HostAccess.class).connected(diskId()).get(0);
            assertThat(session.writesDurably()).isTrue();
            var body = Map.of(
                    "protocols", List.of("nbd"), "allow", List.of("127.0.0.1"), "durableWrites", List.of("iscsi"));
            appliance.put(exportPath(), body).ok();
            assertThat(session.writesDurably()).isFalse();
        }
    }

    @Test
    void anOldBackupsExportIsMadeDurableAndLosesItsUnguardedProtocol() throws IOException {
        ObjectNode backup = (ObjectNode) appliance.post("/backups").ok();
        ObjectNode part = backup.withObject("/parts/exports");
        part.remove("durableByDefault");
        for (JsonNode saved : part.get("exports")) {
            if (saved.get("name").asString().equals(name)) {
                ObjectNode rules = saved.withObject("/rules");
                rules.withArrayProperty("protocols").add("iscsi");
                rules.putArray("durableWrites").add("iscsi");
                rules.putObject("chap").put("user", "host").put("secret", "twelve-bytes");
            }
        }
        try (RawClient client = attach()) {
            assertThat(restore(backup).at("/result/skipped").toString()).contains("NBD cannot check CHAP");
            assertThat(client.isHungUp()).isTrue();
        }
        restore(appliance.post("/backups").ok());
        JsonNode export = appliance.get(exportPath()).ok();
        assertThat(Stream.of("protocols", "withheldProtocols", "durableWrites", "nbdUrl")
                        .map(field -> export.get(field).toString().replace("\"", "")))
                .containsExactly("[iscsi]", "[nbd]", "[nbd,iscsi]", "null");
        assertKeptOut();
        assertThat(exportAlerts()).containsExactly("export-unguarded");

        export(false, "127.0.0.1");
        assertThat(exportAlerts()).isEmpty();
    }

    @Test
    void aRestoreClosesNewerExportsAndKeepsAChoiceOfDurableWrites() throws IOException {
        String older = exportPath();
        JsonNode before = appliance
                .put(older, Map.of("protocols", List.of("nbd"), "allow", List.of(), "durableWrites", List.of("iscsi")))
                .ok();
        JsonNode backup = appliance.post("/backups").ok();
        export(false, "127.0.0.1");
        exportVirtualDisk();
        try (RawClient client = attach()) {
            assertThat(restore(backup).at("/result/restored").toString()).contains("removal of the export of " + name);
            assertThat(client.isHungUp()).isTrue();
        }
        assertKeptOut();
        assertThat(appliance.get(older).ok()).isEqualTo(before);
    }

    @Test
    void theAllowListIsBounded() {
        Reply reply = appliance.put(exportPath(), Map.of("protocols", List.of("nbd"), "allow", nCopies(257, "::1")));
        assertThat(reply.code()).isEqualTo("invalid-request");
    }

    @Test
    void narrowingDisconnectsOnlyThoseLeftOut() throws IOException {
        export(false, "127.0.0.0/8");
        try (RawClient stays = attach();
                RawClient goes = connectFrom("127.0.0.2").greet().go(name)) {
            assertThat(connections().findValuesAsString("address")).containsExactly("127.0.0.1", "127.0.0.2");
            export(false, "127.0.0.1");
            assertThat(goes.isHungUp()).isTrue();
            assertThat(stays.write(0, noise(512, 1))).isZero();
            assertThat(connections().findValuesAsString("address")).containsExactly("127.0.0.1");
        }
    }

    @Test
    void deletingTheExportDisconnectsAndKeepsOut() throws IOException {
        try (RawClient client = attach()) {
            assertThat(appliance.delete(exportPath()).status()).isEqualTo(204);
            assertThat(client.isHungUp()).isTrue();
        }
        assertThat(appliance.get(exportPath()).code()).isEqualTo("not-found");
        assertKeptOut();
    }

    @Test
    void readOnlyStopsEvenAWriteThatIsHalfSent() throws IOException {
        byte[] data = noise(4096, 2);
        try (RawClient client = attach()) {
            assertThat(client.write(0, data)).isZero();
            client.request(WRITE, 0, 1, 0, 4096).bytes(new byte[2048]).send();
            export(true, "127.0.0.1");
            client.bytes(new byte[2048]).send();
            assertThat(client.simpleReply().error()).isEqualTo(EPERM);
            assertThat(client.call(TRIM, 0, 0, 4096)).isEqualTo(EPERM);
            assertThat(client.call(WRITE_ZEROES, 0, 0, 4096)).isEqualTo(EPERM);
            assertThat(client.call(FLUSH, 0, 0, 0)).isZero();
            assertThat(client.read(0, 4096)).isEqualTo(data);
            export(false, "127.0.0.1");
            assertThat(client.write(0, data)).isZero();
        }
    }

    @Test
    void aVirtualDiskIsDeletedOnlyWithoutHostsAndTakesItsExportAlong() throws IOException {
        String path = "/virtual-disks/" + name;
        try (RawClient client = attach()) {
            Reply refusal = appliance.delete(path);
            assertThat(refusal.code()).isEqualTo("hosts-connected");
            assertThat(refusal.detail()).contains("127.0.0.1");
            assertThat(client.write(0, noise(512, 3))).isZero();
            client.disconnect();
        }
        appliance.delete(path).ok();
        appliance
                .post("/virtual-disks", Map.of("name", name, "pool", "left", "sizeBytes", MIB))
                .ok();
        assertThat(appliance.get(exportPath()).code()).isEqualTo("not-found");
        assertKeptOut();
    }

    private JsonNode restore(JsonNode backup) {
        return appliance.post("/restores?wait=true", backup.toString()).ok();
    }

    private UUID diskId() {
        return appliance.bean(VirtualDisks.class).require(name).id();
    }

    private void assertKeptOut() throws IOException {
        try (RawClient client = negotiate()) {
            assertThat(client.info(OPT_GO, name).optionReply().type()).isEqualTo(ERR_UNKNOWN);
        }
    }
}
