package io.hotblock.e2e;

import static io.hotblock.e2e.Tools.KIB;
import static io.hotblock.e2e.Tools.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Measures the stops and starts of docs/performance.md. Its name keeps it out of {@code make test}. */
class RestartTimes {
    private static final long CACHE_BYTES = 4096L * MIB;
    private static final long DISK_BYTES = 4 * CACHE_BYTES;
    private static final int PIECE_BYTES = 64 * KIB;
    private static final int DEPTH = 16;
    private static final int ROUNDS = 3;

    @Test
    void emptyAndFull(@TempDir Path folder) throws Exception {
        try (Appliance appliance = Appliance.start(folder)) {
            String url = addCachedDisk(appliance);
            measure("empty", appliance);

            List<Long> pieces = new ArrayList<>();
            for (long at = 0; at < DISK_BYTES; at += PIECE_BYTES) {
                pieces.add(at);
            }
            Collections.shuffle(pieces, new Random(1));
            int half = (int) (CACHE_BYTES / PIECE_BYTES / 2);
            try (NbdClient client = new NbdClient(url)) {
                touch(client, pieces.subList(0, half), true);
                client.flush();
                int step = half / 64;
                for (int next = half;
                        appliance.api().statistic("vd", "cachedBytes") < CACHE_BYTES * 0.99;
                        next += step) {
                    touch(client, pieces.subList(next, next + step), false);
                }
            }
            Tools.waitFor("populating to end", () -> appliance.api().statistic("vd", "populatingBytes") == 0);
            measure("full", appliance);
            appliance.stop();
            System.out.println(
                    Tools.run(Appliance.LAUNCHER, "inspect", appliance.diskDir().resolve("left")));
        }
    }

    private static String addCachedDisk(Appliance appliance) throws Exception {
        Api api = appliance.api();
        String disk = appliance.addFileDisk("hdd", DISK_BYTES, "hdd");
        api.call("POST", "/virtual-disks", Map.of("name", "vd", "adoptDisk", disk, "exclusive", true));
        long ssdBytes = CACHE_BYTES + 256 * MIB;
        Map<String, Object> settings = new HashMap<>(Map.of("mode", "write-back", "mirror", true, "ioType", "custom"));
        settings.put(
                "custom",
                Map.of("blockBytes", MIB, "subBlockBytes", 4 * KIB, "populateOnRead", 1, "populateOnWrite", 1));
        settings.put(
                "disks",
                List.of(
                        appliance.addFileDisk("left", ssdBytes, "ssd"),
                        appliance.addFileDisk("right", ssdBytes, "ssd")));
        settings.putAll(Map.of("sizeBytes", CACHE_BYTES, "dirtyLimitPercent", 90, "writeBackBytesPerSecond", 1));
        api.setCache("vd", settings);
        return api.export("vd");
    }

    private static void touch(NbdClient client, List<Long> offsetsBytes, boolean writing) throws IOException {
        byte[] data = Tools.noise(PIECE_BYTES, 1);
        for (int first = 0; first < offsetsBytes.size(); first += DEPTH) {
            for (long at : offsetsBytes.subList(first, first + DEPTH)) {
                if (writing) {
                    client.startWrite(at, data, false);
                } else {
                    client.startRead(at, data);
                }
            }
            for (int reply = 0; reply < DEPTH; reply++) {
                client.nextReply();
            }
        }
    }

    private static void measure(String what, Appliance appliance) throws Exception {
        long cachedBytes = appliance.api().statistic("vd", "cachedBytes");
        for (int round = 0; round < ROUNDS; round++) {
            double stopSeconds = seconds(appliance::stop);
            double startSeconds = seconds(appliance::start);
            double engineSeconds = engineCpuSeconds(appliance.pid());
            assertThat(appliance.api().statistic("vd", "cachedBytes")).isEqualTo(cachedBytes);
            System.out.printf(
                    "%s, %d MiB cached, %d MiB dirty: stop %.2f s, start %.2f s, of which %.3f s of CPU in the engine%n",
                    what,
                    cachedBytes / MIB,
                    appliance.api().statistic("vd", "dirtyBytes") / MIB,
                    stopSeconds,
                    startSeconds,
                    engineSeconds);
        }
    }

    private static double seconds(Api.Step step) throws Exception {
        long startNanos = System.nanoTime();
        step.run();
        return (System.nanoTime() - startNanos) / 1e9;
    }

    /** A load is too short to show in the wall-clock time of a JVM's start. */
    private static double engineCpuSeconds(long pid) throws IOException {
        long nanos = 0;
        try (var threads = Files.newDirectoryStream(Path.of("/proc/" + pid + "/task"))) {
            for (Path thread : threads) {
                if (Files.readString(thread.resolve("comm")).startsWith("engine-loop")) {
                    nanos += Long.parseLong(
                            Files.readString(thread.resolve("schedstat")).split(" ", 2)[0]);
                }
            }
        }
        return nanos / 1e9;
    }
}
