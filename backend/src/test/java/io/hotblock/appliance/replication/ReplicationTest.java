package io.hotblock.appliance.replication;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.PeerFixture;
import io.hotblock.TestAppliance;
import io.hotblock.hosts.nbd.RawClient;
import io.hotblock.monitoring.metrics.MetricLint;
import java.io.IOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipInputStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.springframework.util.FileSystemUtils;
import tools.jackson.databind.JsonNode;

class ReplicationTest extends PeerFixture {
    private static final String REPLICATION = VD + "/replication";
    private static final int NBD_TRIM = 4;

    private byte[] image = new byte[SIZE_BYTES];

    private static String newToken(TestAppliance appliance) {
        return text(
                appliance
                        .post("/tokens", Map.of("name", "site", "role", "replication"))
                        .ok(),
                "secret");
    }

    private static void replicate(TestAppliance from, TestAppliance to, String token, String pool) {
        from.post("/peers", Map.of("name", "other", "url", urlOf(to), "token", token))
                .ok();
        from.put(REPLICATION, Map.of("peer", "other", "pool", pool, "keep", Map.of("last", 3)))
                .ok();
    }

    private static List<String> snapshotsOn(TestAppliance appliance) {
        return each(appliance.get(VD + "/snapshots").ok(), "name");
    }

    @Test
    void aReplicaFollowsItsSourceThroughItsLife() throws IOException {
        String token = newToken(far);
        replicate(box, far, token, "vault");
        sendsOnlyWhatItMust();
        followsGrowthAndRenaming();
        startsOverOnlyWhenAsked();
        runsOnScheduleAndRaisesAlerts();
        showsItsTokenNowhere(token);
        goesOnAfterBothDataFoldersAreLost();

        refused(box.delete("/peers/other"), "peer-in-use");
        Awaitility.await().until(() -> box.delete(VD).status() == 204);
        assertThat(get("/replications")).isEmpty();
        box.delete("/peers/other").ok();
        assertHolds(far, "vd", image);
    }

    private void sendsOnlyWhatItMust() throws IOException {
        scribble(box, image, 0, 2 << 20);
        write(box, image, 4 << 20, "text ".repeat(1 << 20).substring(0, 2 << 20).getBytes(StandardCharsets.US_ASCII));
        JsonNode first = succeeded(runOn(box));
        assertThat(first.get("sentBytes").asLong()).isBetween(2 * MIB, 2 * MIB + 65_536);
        assertThat(first.get("incremental").asBoolean()).isFalse();
        byte[] firstImage = image.clone();

        scribble(box, image, 512, 1024);
        write(box, image, 8192, new byte[8192]);
        try (RawClient host = hostOf(box, "vd")) {
            assertThat(host.call(NBD_TRIM, 0, MIB, 5 << 20)).isZero();
            System.arraycopy(host.read(MIB, 5 << 20), 0, image, 1 << 20, 5 << 20);
        }
        JsonNode second = succeeded(runOn(box));
        assertThat(second.get("sentBytes").asLong()).isLessThan(8192);
        assertHolds(far, "vd", image);
        assertHolds(far, "vd@" + text(first, "snapshot"), firstImage);
        try (RawClient host = hostOf(far, "vd")) {
            assertThat(host.write(0, new byte[512])).isNotZero();
        }
        assertThat(snapshotsOn(box)).containsExactly(text(second, "snapshot"));
        assertThat(far.get(VD + "/replica").ok().get("snapshotCreatedAt"))
                .isEqualTo(get(REPLICATION).get("snapshotCreatedAt"));
        refused(far.put(REPLICATION, Map.of("peer", "other", "pool", "tank")), "read-only");
    }

    private void followsGrowthAndRenaming() throws IOException {
        image = Arrays.copyOf(image, SIZE_BYTES + (1 << 20) + 512);
        box.patch(VD, Map.of("sizeBytes", image.length)).ok();
        scribble(box, image, image.length - 1024, 1024);
        awaitNoHosts(box);
        box.patch(VD, Map.of("name", "renamed")).ok();
        succeeded(box.post("/virtual-disks/renamed/replication/runs?wait=true"));
        box.patch("/virtual-disks/renamed", Map.of("name", "vd")).ok();
        assertThat(each(far.get("/virtual-disks").ok(), "name")).containsExactly("vd");
        assertHolds(far, "vd", image);
    }

    private void startsOverOnlyWhenAsked() throws IOException {
        write(box, image, 0, new byte[65_536]);
        box.delete(VD + "/snapshots/" + snapshotsOn(box).get(0)).ok();
        assertThat(failed(runOn(box), "no-common-snapshot")).contains("full run");
        succeeded(box.post(REPLICATION + "/runs?wait=true", Map.of("full", true)));
        assertHolds(far, "vd", image);
        assertThat(snapshotsOn(far)).hasSize(3);
    }

    private void runsOnScheduleAndRaisesAlerts() throws IOException {
        box.put(REPLICATION, Map.of("peer", "other", "pool", "vault", "everyMinutes", 10))
                .ok();
        scribble(box, image, 1 << 20, 4096);
        String before = text(get(REPLICATION), "snapshot");
        box.advanceClock(Duration.ofMinutes(11));
        Awaitility.await()
                .until(() -> !text(get(REPLICATION), "snapshot").equals(before)
                        && text(get(REPLICATION), "state").equals("idle"));
        assertHolds(far, "vd", image);

        far.stop();
        box.advanceClock(Duration.ofMinutes(40));
        awaitAlerts("warning replication-failed", "warning replication-behind");
        String scrape = box.get("/actuator/prometheus").text();
        MetricLint.assertClean(scrape);
        assertThat(scrape)
                .containsPattern("hotblock_replication_lag_seconds\\{peer=\"other\",virtual_disk=\"vd\"} 2\\d{3}");
        box.put(REPLICATION, Map.of("peer", "other", "pool", "vault")).ok();

        far.start();
        far.advanceClock(Duration.ofMinutes(51));
        Awaitility.await().until(() -> {
            far.advanceClock(Duration.ofSeconds(1));
            return each(far.get("/alerts").ok(), "kind").contains("replica-behind");
        });
        assertThat(far.get("/actuator/prometheus").text())
                .contains("hotblock_replica_lag_seconds{virtual_disk=\"vd\"}");
        succeeded(runOn(box));
        awaitAlerts();
    }

    private void showsItsTokenNowhere(String token) throws IOException {
        assertThat(box.get("/peers").text()).contains("other").doesNotContain(token);
        assertThat(box.get("/audit").text()).contains("Add a peer").doesNotContain(token);
        assertThat(far.get("/audit").text()).contains("Make a replica").doesNotContain("/inbound/");
        String id = text(succeeded(box.post("/support-bundles?wait=true")), "id");
        URI file = box.anonymousRequest("/support-bundles/" + id + "/archive")
                .build()
                .uri();
        var download = file.toURL().openConnection();
        download.setRequestProperty("Authorization", "Bearer " + box.token());
        var bundle = new StringBuilder();
        try (var zip = new ZipInputStream(download.getInputStream())) {
            while (zip.getNextEntry() != null) {
                bundle.append(new String(zip.readAllBytes(), StandardCharsets.UTF_8));
            }
        }
        assertThat(bundle.toString().contains("lastSentBytes")).isTrue();
        assertThat(bundle.toString().contains(token)).isFalse();
    }

    private void goesOnAfterBothDataFoldersAreLost() throws IOException {
        for (TestAppliance appliance : List.of(box, far)) {
            String backup = appliance.post("/backups").text();
            appliance.stop();
            FileSystemUtils.deleteRecursively(appliance.dataDir());
            appliance.start();
            String pool = appliance.get("/imports").ok().at("/pools/0/id").asString();
            succeeded(appliance.post("/imports?wait=true", Map.of("pool", pool)));
            succeeded(appliance.post("/restores?wait=true", backup));
        }
        scribble(box, image, 0, 4096);
        assertThat(succeeded(runOn(box)).get("sentBytes").asLong()).isLessThan(8192);
        assertHolds(far, "vd", image);
    }

    @Test
    void thePrimaryChangesSidesAndBackWithOnlyTheDifference() throws IOException {
        replicate(box, far, far.token(), "vault");
        scribble(box, image, 0, 4 << 20);
        succeeded(runOn(box));
        String older = snapshotsOn(far).get(0);
        succeeded(runOn(box));
        byte[] abandoned = image.clone();
        scribble(box, abandoned, 8 << 20, 4 << 20);
        refused(box.post(VD + "/promotion"), "not-a-replica");
        promoteDuringARun();
        assertHolds(far, "vd", image);
        awaitNoHosts(far);
        assertThat(failed(runOn(box), "replica-promoted")).contains("was promoted");
        box.delete(REPLICATION).ok();
        box.put(REPLICATION, Map.of("peer", "other", "pool", "vault")).ok();
        failed(runOn(box), "replica-promoted");

        scribble(far, image, 1 << 20, 65_536);
        replicate(far, box, newToken(box), "tank");
        failed(runOn(far), "demotion-required");
        far.patch("/peers/other", Map.of("token", box.token())).ok();
        try (RawClient host = hostOf(box, "vd")) {
            assertThat(host.read(0, 512)).hasSize(512);
            failed(runOn(far), "hosts-connected");
        }
        awaitNoHosts(box);
        assertThat(succeeded(runOn(far)).get("sentBytes").asLong()).isBetween(65_536L, 70_000L);
        assertHolds(box, "vd", image);
        String kept = snapshotsOn(box).stream()
                .filter(name -> name.startsWith("rollback"))
                .findAny()
                .orElseThrow();
        assertHolds(box, "vd@" + kept, abandoned);
        assertThat(snapshotsOn(far)).contains(older);
        Awaitility.await().until(() -> get("/replications").isEmpty());

        succeeded(box.post(VD + "/promotion?wait=true"));
        failed(runOn(far), "replica-promoted");
        scribble(box, image, 0, 4096);
        awaitNoHosts(far);
        succeeded(far.post(VD + "/demotion?wait=true"));
        box.patch("/peers/other", Map.of("token", newToken(far))).ok();
        box.put(REPLICATION, Map.of("peer", "other", "pool", "vault")).ok();
        assertThat(succeeded(runOn(box)).get("sentBytes").asLong()).isLessThan(8192);
        assertHolds(far, "vd", image);
    }

    /** The rate keeps the run from ending, and it is cancelled once the replica has some of it. */
    private void promoteDuringARun() {
        box.put(REPLICATION, Map.of("peer", "other", "pool", "vault", "bytesPerSecond", 65_536))
                .ok();
        String job = "/jobs/" + text(box.post(REPLICATION + "/runs").ok(), "id");
        Awaitility.await().until(() -> get(job).get("progress").asDouble() > 0.5);
        assertThat(text(get(REPLICATION), "state")).isEqualTo("running");
        box.post(job + "/cancellation").ok();
        awaitState(job, "cancelled");
        succeeded(far.post(VD + "/promotion?wait=true"));
    }
}
