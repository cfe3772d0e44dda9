package io.hotblock.e2e;

import static io.hotblock.e2e.Tools.KIB;
import static io.hotblock.e2e.Tools.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Two disks are FUSE files: one fails while a marker file exists, and the spare is as slow as a file says. */
class RaidTest {
    private static final int BUSY_BYTES = 16 * MIB;
    private static final int RESTING_BYTES = 96 * MIB;
    private static final String POOL = "/pools/p";
    private static final String SLOW = "8M";
    private static final String FAST = "100G";

    @TempDir
    Path folder;

    private Api api;

    @Test
    void aSpareTakesOverFromAFailedDiskThroughAKillUnderLoad() throws Exception {
        Tools.skipUnless(Tools.hasFuse(), "the test of a RAID pool's failed disk needs /dev/fuse");
        try (Cleanup cleanup = new Cleanup()) {
            Path pulled = folder.resolve("pulled");
            setBitsPerSecond(FAST);
            Path frailFile = fuseDisk(cleanup, "frail", "error", "error-rate=100%", "error-file=" + pulled);
            Path spareFile = fuseDisk(cleanup, "spare", "rate", "rate=" + FAST, "rate-file=" + folder.resolve("rate"));
            Appliance appliance = cleanup.add(Appliance.start(folder));
            api = appliance.api();
            String frail = api.addDisk(frailFile, "hdd");
            String spare = api.addDisk(spareFile, "hdd");
            List<String> disks = List.of(
                    frail, appliance.addFileDisk("b", 96 * MIB, "hdd"), appliance.addFileDisk("c", 96 * MIB, "hdd"));
            api.call("POST", "/pools", Map.of("name", "p", "raid", "raid5", "disks", disks));
            String url = durableExport("vd", BUSY_BYTES + RESTING_BYTES);
            String untouchedUrl = durableExport("untouched", MIB);
            Workload resting = new Workload(BUSY_BYTES, RESTING_BYTES, 1);
            Workload workload = new Workload(0, BUSY_BYTES, 2);
            NbdClient busy = cleanup.add(new NbdClient(url));
            resting.fill(busy);
            FutureTask<Void> load = new FutureTask<>(() -> {
                workload.run(busy, Integer.MAX_VALUE, true);
                return null;
            });
            new Thread(load).start();

            Files.createFile(pulled);
            Tools.waitFor("a warning", () -> appliance.log().contains("of pool p has failed"));
            Files.delete(pulled);
            long writes = api.statistic("vd", "writeRequests");
            Tools.waitFor("degraded writes", () -> load.isDone() || api.statistic("vd", "writeRequests") > writes + 50);
            assertThat(api.get(POOL).at("/members/0/state").asString()).isEqualTo("failed");

            setBitsPerSecond(SLOW);
            api.call("PATCH", POOL, Map.of("spares", List.of(spare)));
            Tools.waitFor("the spare's job", () -> !runningJobs("replace-disk").isEmpty());
            byte[] first = Tools.noise(4 * KIB, 3);
            cleanup.add(new NbdClient(untouchedUrl)).write(0, first, false);
            appliance.kill();
            assertThatThrownBy(load::get).hasCauseInstanceOf(IOException.class);

            appliance.start();
            api = appliance.api();
            Tools.waitFor(
                    "the job to be taken up", () -> !runningJobs("replace-disk").isEmpty());
            String rebuild = runningJobs("replace-disk").get(0);
            assertThat(api.get(POOL).get("state").asString()).isEqualTo("rebuilding");
            setBitsPerSecond(FAST);
            assertThat(endOf(rebuild)).isEqualTo("succeeded");
            assertThat(api.get(POOL).at("/members/0/id").asString()).isEqualTo(spare);
            assertThat(api.get("/disks/" + frail).get("usedBy").isNull()).isTrue();
            assertThat(cleanup.add(new NbdClient(untouchedUrl)).read(0, first.length))
                    .as("a first write that only durableWrites made durable")
                    .isEqualTo(first);
            NbdClient client = cleanup.add(new NbdClient(url));
            workload.checkAll(client);
            resting.checkAll(client);

            cancelAScrub();
            JsonNode scrubbed = api.call("POST", POOL + "/scrubs", null).get("result");
            assertThat(scrubbed.get("checkedBytes").asLong()).isGreaterThan(RESTING_BYTES);
            assertThat(scrubbed.get("mismatchedBytes").asLong()).isZero();
        }
    }

    private void cancelAScrub() throws Exception {
        setBitsPerSecond(SLOW);
        FutureTask<JsonNode> scrub = new FutureTask<>(() -> api.call("POST", POOL + "/scrubs", null));
        new Thread(scrub).start();
        Tools.waitFor("a scrub", () -> api.get(POOL).at("/scrub/progress").isNumber());
        api.call("POST", "/jobs/" + runningJobs("scrub").get(0) + "/cancellation", null);
        assertThatThrownBy(scrub::get).cause().hasMessageContaining("\"state\":\"cancelled\"");
        assertThat(api.get(POOL).at("/scrub/last").isNull()).isTrue();
        setBitsPerSecond(FAST);
    }

    private Path fuseDisk(Cleanup cleanup, String name, String filter, String setting, String control)
            throws Exception {
        Path socket = folder.resolve(name + ".socket");
        Tools.spawn(
                cleanup,
                "nbdkit",
                "-f",
                "--exit-with-parent",
                "--log=null",
                "-U",
                socket,
                "--filter=" + filter,
                "memory",
                "96M",
                setting,
                control);
        Tools.waitFor("nbdkit", () -> Files.exists(socket));
        return Tools.mountThroughFuse(cleanup, folder.resolve("disks").resolve(name), "nbd+unix:///?socket=" + socket);
    }

    private void setBitsPerSecond(String rate) throws IOException {
        Files.move(
                Files.writeString(folder.resolve("draft"), rate),
                folder.resolve("rate"),
                StandardCopyOption.ATOMIC_MOVE);
    }

    private String durableExport(String name, long sizeBytes) throws Exception {
        api.call("POST", "/virtual-disks", Map.of("name", name, "pool", "p", "sizeBytes", sizeBytes));
        var export =
                Map.of("protocols", List.of("nbd"), "allow", List.of("127.0.0.1"), "durableWrites", List.of("nbd"));
        return api.call("PUT", "/virtual-disks/" + name + "/export", export)
                .get("nbdUrl")
                .asString();
    }

    private List<String> runningJobs(String kind) throws Exception {
        return api.get("/jobs")
                .valueStream()
                .filter(job -> job.get("kind").asString().equals(kind)
                        && job.get("state").asString().equals("running"))
                .map(job -> job.get("id").asString())
                .toList();
    }

    private String endOf(String job) throws Exception {
        return api.get("/jobs/" + job + "?wait=true").get("state").asString();
    }
}
