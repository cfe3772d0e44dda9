package io.hotblock.e2e.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.e2e.Api;
import io.hotblock.e2e.Appliance;
import io.hotblock.e2e.Cleanup;
import io.hotblock.e2e.Tools;
import java.util.List;
import java.util.Map;

/** The RAM that a sub-block costs: what the process gains when its full cache is enlarged and filled again. */
final class Memory {
    /** Java's own data stands still: its heap is resident from the start, and only the small compiler runs. */
    static final Map<String, String> STEADY_JAVA = Map.of(
            "HOTBLOCK_JAVA_OPTS", "-XX:+UseSerialGC -Xms256m -Xmx256m -XX:+AlwaysPreTouch -XX:TieredStopAtLevel=1");

    private static final int SUB_BLOCK_BYTES = 4 * Tools.KIB;

    private static final long BUFFERS_FREED_AFTER_MILLIS = 12_000;

    /** Then a block of 1 MiB has about 25 sub-blocks cached, and the index is near its largest. */
    private static final int DISK_OVER_CACHE = 10;

    private record Level(long cachedBytes, long predictedBytes, long residentBytes) {}

    private Memory() {}

    static String measure(Run run, Cleanup cleanup) throws Exception {
        run.closeStage();
        // The room for read-ahead grows with a cache up to 1.6 GiB, and is no cost of a sub-block.
        long smallBytes = run.bytes(1700);
        long largeBytes = run.bytes(6144);
        Appliance appliance = cleanup.add(Appliance.start(run.folder(cleanup, Place.RAM), STEADY_JAVA));
        var export = new NbdLoad.Export(Disks.sparse(appliance, "vd", DISK_OVER_CACHE * largeBytes), appliance.pid());
        Disks.cache(appliance, "vd", 1, largeBytes, Map.of("sizeBytes", run.bytes(64)));
        // Java loads what resizing needs before the first reading, not between the two.
        appliance.api().call("PATCH", Disks.cachePath("vd"), Map.of("sizeBytes", smallBytes / Tools.MIB * Tools.MIB));
        // The advisor's sample and the pools of buffers reach their bounds meanwhile.
        read(export, smallBytes, run.seconds(4));
        Level small = fill(appliance, export, smallBytes);
        appliance.api().call("PATCH", Disks.cachePath("vd"), Map.of("sizeBytes", largeBytes));
        Level large = fill(appliance, export, largeBytes);

        double subBlocks = (double) (large.cachedBytes - small.cachedBytes) / SUB_BLOCK_BYTES;
        double measured = (large.residentBytes - small.residentBytes) / subBlocks;

        assertThat(measured)
                .as("bytes a sub-block, of which its checksum alone takes 4")
                .isGreaterThan(4);
        run.page().judge(Target.MEMORY, measured <= 14, "%.1f bytes: %.1f GiB a TiB", measured, measured / 4);
        Table table = new Table("Cached", "Predicted for the index", "The process, without code");
        for (Level level : List.of(small, large)) {
            table.row(
                    Figures.size(level.cachedBytes),
                    Figures.size(level.predictedBytes),
                    Figures.size(level.residentBytes));
        }
        return table.row("Each further sub-block", "", Figures.text("%.1f B", measured))
                .toString();
    }

    private static void read(NbdLoad.Export export, long cacheBytes, double seconds) throws Exception {
        NbdLoad.of("host", List.of(export), DISK_OVER_CACHE * cacheBytes)
                .driver()
                .drive(Load.random(SUB_BLOCK_BYTES, 0, 64), seconds);
    }

    private static Level fill(Appliance appliance, NbdLoad.Export export, long cacheBytes) throws Exception {
        Api api = appliance.api();
        Tools.waitFor("the cache to fill", () -> {
            read(export, cacheBytes, 0.5);
            return api.statistic("vd", "cachedBytes") >= 0.98 * api.statistic("vd", "capacityBytes");
        });
        Disks.awaitPopulating(api, "vd");
        Thread.sleep(BUFFERS_FREED_AFTER_MILLIS);
        return new Level(
                api.statistic("vd", "cachedBytes"),
                Disks.predictedMemoryBytes(api, "vd"),
                Proc.residentBytes(appliance.pid()));
    }
}
