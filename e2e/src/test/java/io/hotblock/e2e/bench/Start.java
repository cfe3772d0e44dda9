package io.hotblock.e2e.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.e2e.Api;
import io.hotblock.e2e.Appliance;
import io.hotblock.e2e.Cleanup;
import io.hotblock.e2e.Tools;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** How soon the largest cache serves when it is full. Its journals are synthesized, and its data is zeros. */
final class Start {
    private static final int SSDS = 5;
    private static final long SSD_BYTES = 480_103_981_056L;
    private static final int[] DIRTY_PERCENTS = {0, 10, 50};
    private static final double WANTED_SECONDS = 10;
    private static final long LONGEST_LOAD_SECONDS = 900;

    private Start() {}

    static String measure(Run run, Cleanup cleanup) throws Exception {
        run.closeStage();
        long ssdBytes = run.bytes(SSD_BYTES / Tools.MIB);
        Appliance appliance = cleanup.add(Appliance.start(run.folder(cleanup, Place.DEVICE)));
        String url = Disks.sparse(appliance, "vd", 4 * SSDS * ssdBytes);
        List<String> ids = new ArrayList<>();
        for (int ssd = 0; ssd < SSDS; ssd++) {
            ids.add(appliance.addFileDisk("ssd" + ssd, ssdBytes, "ssd"));
        }
        Map<String, Object> settings = Map.of(
                "ioType",
                "adaptive",
                "disks",
                ids,
                "mode",
                "write-back",
                "acceptUnprotected",
                true,
                "writeBackBytesPerSecond",
                Tools.MIB);
        appliance.api().setCache("vd", settings);
        appliance.stop();

        Table table = new Table("Dirty", "Serves after, s", "Fully loaded after, s", "Resident memory");
        List<String> times = new ArrayList<>();
        double slowestSeconds = 0;
        for (int percent : DIRTY_PERCENTS) {
            synthesize(appliance, percent);
            double servesSeconds = Restart.seconds(() -> {
                appliance.start();
                Tools.waitFor("the virtual disk to open", () -> isOnline(appliance.api()));
                Tools.run("qemu-io", "-r", "-f", "raw", url, "-c", "read -P 0 0 4k");
            });
            Api api = appliance.api();
            long capacityBytes = api.statistic("vd", "capacityBytes");
            assertThat(100.0 * api.statistic("vd", "dirtyBytes") / capacityBytes)
                    .isBetween(percent - 0.1, percent + 0.1);
            // The others would take minutes to show the same.
            if (percent == 0) {
                double loadedSeconds = servesSeconds + Restart.seconds(() -> awaitLoad(api));
                assertThat(api.statistic("vd", "cachedBytes")).isGreaterThan(capacityBytes / 1000 * 999);
                table.row("None", servesSeconds, loadedSeconds, Figures.size(Proc.residentBytes(appliance.pid())));
            } else {
                table.row(percent + "%", servesSeconds, "", "");
            }
            times.add(Figures.text("%.1f s with %d%% dirty", servesSeconds, percent));
            slowestSeconds = Math.max(slowestSeconds, servesSeconds);
            appliance.kill();
        }
        run.page().judge(Target.START, slowestSeconds <= WANTED_SECONDS, "%s", String.join("; ", times));
        return table.toString();
    }

    private static void synthesize(Appliance appliance, int dirtyPercent) throws Exception {
        List<Object> command = new ArrayList<>(List.of(NbdLoad.PROGRAM, "journals", dirtyPercent));
        for (int ssd = 0; ssd < SSDS; ssd++) {
            command.add(appliance.diskDir().resolve("ssd" + ssd));
        }
        Tools.run(command.toArray());
    }

    private static boolean isOnline(Api api) throws Exception {
        return api.get("/virtual-disks/vd").required("state").asString().equals("online");
    }

    private static void awaitLoad(Api api) throws Exception {
        for (long look = 0; api.get(Disks.cachePath("vd")).hasNonNull("loadingProgress"); look++) {
            assertThat(look).as("looks at the load").isLessThan(4 * LONGEST_LOAD_SECONDS);
            Thread.sleep(250);
        }
    }
}
