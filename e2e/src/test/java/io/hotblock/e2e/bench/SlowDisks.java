package io.hotblock.e2e.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.e2e.Appliance;
import io.hotblock.e2e.Cleanup;
import io.hotblock.e2e.Ports;
import io.hotblock.e2e.Tools;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** What a cache costs where it cannot help: two simulated hard disks, of which one has a small, full cache. */
final class SlowDisks {
    private static final List<Load> LOADS = List.of(
            Load.random(4 * Tools.KIB, 0, 8),
            Load.random(4 * Tools.KIB, 100, 8),
            Load.stream(Tools.MIB, 0, 4),
            Load.stream(Tools.MIB, 100, 4));

    private SlowDisks() {}

    static String measure(Run run, Cleanup cleanup) throws Exception {
        run.closeStage();
        assertThat(Tools.hasFuse())
                .withFailMessage("Simulated disks need /dev/fuse.")
                .isTrue();
        Path folder = run.folder(cleanup, Place.DEVICE);
        Path cachedFile = simulate(cleanup, folder, "cached");
        Path plainFile = simulate(cleanup, folder, "plain");
        Appliance appliance = cleanup.add(Appliance.start(folder));
        List<Contender> contenders = List.of(
                NbdLoad.of("Cached", appliance, Disks.adopt(appliance, "cached", cachedFile))
                        .checked(appliance.api(), "cached", Evidence::ofMisses),
                NbdLoad.of("No cache", appliance, Disks.adopt(appliance, "plain", plainFile))
                        .checked(appliance.api(), "plain", Evidence::ofMisses));
        Disks.cache(appliance, "cached", 1, run.bytes(64), Map.of("sizeBytes", run.bytes(64)));
        Disks.warm(appliance.api(), "cached");

        List<Race> races = new ArrayList<>();
        for (Load load : LOADS) {
            races.add(Race.of(run, contenders, load, 5, 0.7));
        }
        double worst = races.stream()
                .mapToDouble(race -> race.ratio(1, Sample::perSecond).median())
                .min()
                .orElseThrow();
        run.page()
                .judge(
                        Target.MISSES,
                        worst >= 0.97,
                        "%.1f%% in the worst of %d loads, on **simulated** disks",
                        100 * worst,
                        races.size());
        return Table.ofRates("Simulated disk", races).toString();
    }

    private static Path simulate(Cleanup cleanup, Path folder, String name) throws Exception {
        int port = Ports.reserve();
        Path pidFile = folder.resolve(name + ".pid");
        Tools.spawn(
                cleanup,
                "nbdkit",
                "-f",
                "--exit-with-parent",
                "-i",
                "127.0.0.1",
                "--port=" + port,
                "--pidfile=" + pidFile,
                "--filter=noparallel",
                "--filter=delay",
                "memory",
                "256G",
                "serialize=all-requests",
                "rdelay=4ms",
                "wdelay=4ms");
        Tools.waitFor("nbdkit", () -> Files.exists(pidFile));
        return Tools.mountThroughFuse(cleanup, folder.resolve("disks").resolve(name), "nbd://127.0.0.1:" + port);
    }
}
