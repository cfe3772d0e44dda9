package io.hotblock.e2e;

import static io.hotblock.e2e.Tools.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Two real appliances, with TLS between them, through cut links, kills of each, a failover and the way back. */
class ReplicationTest {
    private static final int SIZE_BYTES = 32 * MIB;
    private static final String DISK = "/virtual-disks/vd";
    private static final String REPLICATION = DISK + "/replication";

    @TempDir
    Path folder;

    private final byte[] image = new byte[SIZE_BYTES];
    private int seed;
    private Appliance near;
    private Appliance far;
    private Link link;

    @Test
    void aReplicaIsAlwaysWholeAndTakesOver() throws Exception {
        try (Cleanup cleanup = new Cleanup()) {
            near = cleanup.add(Appliance.start(folder.resolve("near")));
            far = cleanup.add(Appliance.start(folder.resolve("far")));
            link = cleanup.add(new Link(URI.create(far.baseUrl()).getPort()));
            near.api().addVirtualDisk("vd", SIZE_BYTES, near.addFileDisk("hdd", 512 * MIB, "hdd"));
            near.api()
                    .setCache(
                            "vd",
                            Map.of(
                                    "disks",
                                    List.of(near.addFileDisk("ssd", 64 * MIB, "ssd")),
                                    "mode",
                                    "write-back",
                                    "acceptUnprotected",
                                    true));
            far.api()
                    .call(
                            "POST",
                            "/pools",
                            Map.of(
                                    "name",
                                    "vault",
                                    "raid",
                                    "raid0",
                                    "disks",
                                    List.of(far.addFileDisk("hdd", 512 * MIB, "hdd"))));

            trustsOnlyThePinnedCertificate();
            resumesAfterACutLink();
            resumesAfterEachSideIsKilled();
            failsOverAndBack();
        }
    }

    private void trustsOnlyThePinnedCertificate() throws Exception {
        String pem = link.renewCertificate(folder);
        String token = far.api()
                .call("POST", "/tokens", Map.of("name", "near", "role", "replication"))
                .get("secret")
                .asString();
        var peer = new HashMap<>(Map.of("name", "far", "url", link.url(), "token", token));
        assertThatThrownBy(() -> near.api().call("POST", "/peers", peer))
                .hasMessageContaining("certificate-unconfirmed");
        assertThat(link.forwardedBytes()).isZero();
        peer.put("certificate", pem);
        near.api().call("POST", "/peers", peer);
        limitRate(null);

        long beforeBytes = link.forwardedBytes();
        link.renewCertificate(folder);
        JsonNode refusal = runToEnd(near).get("error");
        assertThat(refusal.get("code").asString()).isEqualTo("certificate-mismatch");
        assertThat(link.forwardedBytes()).isEqualTo(beforeBytes);
        near.api()
                .call(
                        "PATCH",
                        "/peers/far",
                        Map.of("certificate", refusal.get("fingerprint").asString()));
    }

    private void resumesAfterACutLink() throws Exception {
        scribble(near, image, 0, 16 * MIB);
        link.cutAfter(10 * MIB);
        assertThat(runToEnd(near).at("/error/code").asString()).isEqualTo("peer-unreachable");
        assertThat(far.api().get(DISK + "/snapshots")).isEmpty();

        link.mend();
        scribble(near, image, 0, MIB);
        JsonNode result = run(near);
        assertThat(result.get("resumed").asBoolean()).isTrue();
        assertThat(result.get("sentBytes").asLong()).isBetween(7L * MIB, 9L * MIB);
        assertHolds(far, "vd", image);
    }

    private void resumesAfterEachSideIsKilled() throws Exception {
        byte[] before = image.clone();
        scribble(near, image, 0, 24 * MIB);
        limitRate(256 * Tools.KIB);
        near.api().send("POST", REPLICATION + "/runs", null);
        Tools.waitFor(
                "a checkpoint",
                () -> far.api().get(DISK + "/replica").path("receivingProgress").asDouble(0) > 0);
        far.kill();
        far.start();
        assertHolds(far, "vd", before);

        long sentBytes = link.forwardedBytes();
        near.api().send("POST", REPLICATION + "/runs", null);
        Tools.waitFor("more chunks", () -> link.forwardedBytes() > sentBytes + MIB / 2);
        near.kill();
        assertHolds(far, "vd", before);
        near.start();
        limitRate(null);
        JsonNode result = run(near);
        assertThat(result.get("resumed").asBoolean()).isTrue();
        assertThat(result.get("sentBytes").asLong()).isLessThan(24 * MIB - MIB / 4);
        assertHolds(far, "vd", image);
        assertThat(near.api().get(DISK + "/snapshots")).hasSize(1);
    }

    private void failsOverAndBack() throws Exception {
        byte[] stranded = image.clone();
        scribble(near, stranded, 20 * MIB, 8 * MIB);
        long sentBytes = link.forwardedBytes();
        link.cutAfter(4 * MIB);
        near.api().send("POST", REPLICATION + "/runs", null);
        Tools.waitFor("half a run", () -> link.forwardedBytes() >= sentBytes + 4 * MIB);
        near.kill();
        link.mend();
        far.api().call("POST", DISK + "/promotion", null);
        assertHolds(far, "vd", image);
        scribble(far, image, 3 * MIB, MIB);

        near.start();
        assertThat(runToEnd(near).at("/error/code").asString()).isEqualTo("replica-promoted");
        String token = Files.readString(near.dataDir().resolve("admin.token")).strip();
        far.api().call("POST", "/peers", Map.of("name", "near", "url", near.baseUrl(), "token", token));
        far.api().call("PUT", REPLICATION, Map.of("peer", "near", "pool", "vd-pool"));
        // What the promotion undid of the half run counts as changed too.
        assertThat(run(far).get("sentBytes").asLong()).isBetween((long) MIB, 6L * MIB);
        assertHolds(near, "vd", image);
        String kept = near.api().get(DISK + "/snapshots").findValuesAsString("name").stream()
                .filter(name -> name.startsWith("rollback"))
                .findAny()
                .orElseThrow();
        assertHolds(near, "vd@" + kept, stranded);
        assertThat(near.log() + far.log()).doesNotContain(" ERROR ", "hb_");
    }

    private void limitRate(Integer bytesPerSecond) throws Exception {
        var settings = new HashMap<String, Object>(Map.of("peer", "far", "pool", "vault"));
        settings.put("bytesPerSecond", bytesPerSecond);
        near.api().call("PUT", REPLICATION, settings);
    }

    private static JsonNode run(Appliance source) throws Exception {
        return source.api().call("POST", REPLICATION + "/runs", null).get("result");
    }

    /** The job, which may have failed. */
    private static JsonNode runToEnd(Appliance source) throws Exception {
        return JsonMapper.shared()
                .readTree(source.api()
                        .send("POST", REPLICATION + "/runs?wait=true", null)
                        .body());
    }

    private void scribble(Appliance appliance, byte[] expected, int offsetBytes, int lengthBytes) throws Exception {
        try (var host = new NbdClient(appliance.api().export("vd"))) {
            for (int at = offsetBytes; at < offsetBytes + lengthBytes; at += MIB) {
                byte[] data = Tools.noise(MIB, ++seed);
                host.write(at, data, true);
                System.arraycopy(data, 0, expected, at, MIB);
            }
        }
    }

    private static void assertHolds(Appliance appliance, String export, byte[] expected) throws Exception {
        try (var host = new NbdClient(appliance.api().export("vd").replaceFirst("vd$", export))) {
            for (int at = 0; at < SIZE_BYTES; at += MIB) {
                assertThat(Arrays.mismatch(host.read(at, MIB), 0, MIB, expected, at, at + MIB))
                        .as("%s, from %d", export, at)
                        .isEqualTo(-1);
            }
        }
    }
}
