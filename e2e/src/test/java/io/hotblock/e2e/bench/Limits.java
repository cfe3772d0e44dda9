package io.hotblock.e2e.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.e2e.Api;
import io.hotblock.e2e.Appliance;
import io.hotblock.e2e.Cleanup;
import io.hotblock.e2e.Tools;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The largest cache, and many cached virtual disks: each is created, used, restarted and checked. */
final class Limits {
    private static final int PIECE_BYTES = 4 * Tools.MIB;
    private static final int PIECES = 4;

    /** Each of its virtual disks has a cache of its own. */
    private record Setup(String name, int disks, long diskBytes, int ssds, long ssdBytes) {}

    private record Outcome(long predictedBytes, long measuredBytes) {
        boolean isAsPredicted() {
            return measuredBytes <= predictedBytes;
        }

        @Override
        public String toString() {
            return Figures.size(measuredBytes) + " of a predicted " + Figures.size(predictedBytes);
        }
    }

    private Limits() {}

    static String measure(Run run, Cleanup unused) throws Exception {
        run.closeStage();
        Table table = new Table("Caches", "Capacity, GB", "Cached", "Creation, s", "Stop, s", "Start, s", "Memory");
        Outcome largest =
                measure(run, new Setup("One on five SSDs of 480 GB", 1, 8L << 40, 5, 480_103_981_056L), table);
        Outcome many =
                measure(run, new Setup("64, each on an SSD of its own", 64, 1L << 30, 1, 256 * Tools.MIB), table);
        run.page()
                .judge(
                        Target.LIMITS,
                        largest.isAsPredicted() && many.isAsPredicted(),
                        "Both served, on sparse files and far from full: %s, and %s",
                        largest,
                        many);
        return table.toString();
    }

    private static Outcome measure(Run run, Setup setup, Table table) throws Exception {
        try (Cleanup cleanup = run.scope()) {
            Appliance appliance = cleanup.add(Appliance.start(run.folder(cleanup, Place.DEVICE), Memory.STEADY_JAVA));
            Map<String, String> urls = new LinkedHashMap<>();
            for (int disk = 0; disk < setup.disks; disk++) {
                String url = Disks.sparse(appliance, "vd" + disk, setup.diskBytes);
                urls.put("vd" + disk, url);
                touch(setup, "vd" + disk, url, "write");
            }
            long uncachedBytes = Proc.residentBytes(appliance.pid());
            double creationSeconds = Restart.seconds(() -> {
                for (String name : urls.keySet()) {
                    addCache(appliance, setup, name);
                }
            });
            readUntilHits(appliance.api(), setup, urls);
            List<NbdLoad.Export> exports = urls.values().stream()
                    .map(url -> new NbdLoad.Export(url, appliance.pid()))
                    .toList();
            NbdLoad.of("hosts", exports).driver().drive(Load.random(4 * Tools.KIB, 0, 4), run.seconds(2));
            long mostBytes = Proc.residentBytes(appliance.pid());

            Restart restart = Restart.of(appliance);
            Api api = appliance.api();
            long predictedBytes = 0;
            long capacityBytes = 0;
            long cachedBytes = 0;
            for (var disk : urls.entrySet()) {
                String name = disk.getKey();
                Disks.awaitCached(api, name, PIECES * PIECE_BYTES);
                touch(setup, name, disk.getValue(), "read");
                assertThat(api.statistic(name, "readHitBytes"))
                        .as("hits on %s after a start", name)
                        .isGreaterThanOrEqualTo(PIECES * PIECE_BYTES);
                predictedBytes += Disks.predictedMemoryBytes(api, name);
                capacityBytes += api.statistic(name, "capacityBytes");
                cachedBytes += api.statistic(name, "cachedBytes");
            }
            Outcome outcome = new Outcome(
                    predictedBytes, Math.max(mostBytes, Proc.residentBytes(appliance.pid())) - uncachedBytes);
            table.row(
                    setup.name,
                    capacityBytes / 1e9,
                    Figures.size(cachedBytes),
                    creationSeconds,
                    restart.stopSeconds(),
                    restart.startSeconds(),
                    outcome);
            return outcome;
        }
    }

    private static void addCache(Appliance appliance, Setup setup, String name) throws Exception {
        String[] ssds = new String[setup.ssds];
        for (int ssd = 0; ssd < ssds.length; ssd++) {
            ssds[ssd] = appliance.addFileDisk(name + "-ssd" + ssd, setup.ssdBytes, "ssd");
        }
        appliance.api().setCache(name, "adaptive", ssds);
    }

    private static void readUntilHits(Api api, Setup setup, Map<String, String> urls) throws Exception {
        for (var disk : urls.entrySet()) {
            Tools.waitFor("the pieces of " + disk.getKey() + " to be cached", () -> {
                touch(setup, disk.getKey(), disk.getValue(), "read");
                Disks.awaitPopulating(api, disk.getKey());
                return api.statistic(disk.getKey(), "cachedBytes") >= PIECES * PIECE_BYTES;
            });
        }
    }

    /** Writes or checks pieces from the disk's beginning to its end, each with a byte of its own. */
    private static void touch(Setup setup, String name, String url, String verb) throws Exception {
        List<String> command = new ArrayList<>(List.of("qemu-io", "-f", "raw", url));
        for (int piece = 0; piece < PIECES; piece++) {
            long offsetBytes = (setup.diskBytes / PIECE_BYTES - 1) * piece / (PIECES - 1) * PIECE_BYTES;
            int pattern = 1 + Math.floorMod(name.hashCode() * PIECES + piece, 255);
            command.addAll(List.of("-c", verb + " -P " + pattern + " " + offsetBytes + " " + PIECE_BYTES));
        }
        Tools.run(command.toArray());
    }
}
