package io.hotblock.e2e.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.e2e.Api;
import io.hotblock.e2e.Appliance;
import io.hotblock.e2e.Cleanup;
import io.hotblock.e2e.Tools;
import java.util.List;
import java.util.Map;

/** Hits, stops and starts of two full caches, of which one is ten times the other. Each has its own appliance. */
final class Growth {
    private static final Load HITS = Load.random(4 * Tools.KIB, 0, 32);

    private final Appliance appliance;
    private final Contender host;

    /** Half of the cache is dirty, in scattered pieces, and stays so. */
    private Growth(Run run, Cleanup cleanup, long sizeBytes) throws Exception {
        appliance = cleanup.add(Appliance.start(run.folder(cleanup, Place.RAM)));
        Api api = appliance.api();
        Contender unchecked = NbdLoad.of(Figures.size(sizeBytes), appliance, Disks.sparse(appliance, "vd", sizeBytes));
        host = unchecked.checked(api, "vd", Evidence::ofHits);
        Disks.cache(
                appliance,
                "vd",
                1,
                // A cache keeps a few of its segments empty.
                sizeBytes + sizeBytes / 16,
                Map.of(
                        "mode",
                        "write-back",
                        "acceptUnprotected",
                        true,
                        "dirtyLimitPercent",
                        90,
                        "writeBackBytesPerSecond",
                        1));
        Tools.waitFor("half of the cache to be dirty", () -> {
            // So briefly that even 10 GB/s could not take it to the dirty limit.
            unchecked.driver().drive(Load.random(64 * Tools.KIB, 100, 16), sizeBytes / 4e10);
            return api.statistic("vd", "dirtyBytes") >= sizeBytes / 2;
        });
        Disks.warm(api, "vd");
        // Java compiles its request path meanwhile, and what was evicted to empty segments comes back.
        unchecked.driver().drive(HITS, run.seconds(6));
    }

    static String measure(Run run, Cleanup cleanup) throws Exception {
        run.closeStage();
        Growth small = new Growth(run, cleanup, run.bytes(400));
        Growth large = new Growth(run, cleanup, run.bytes(4000));
        Race race = Race.of(run, List.of(large.host, small.host), HITS, 9, 0.7);
        double speed = race.ratio(1, Sample::perSecond).median();
        run.page().judge(Target.GROWTH, speed >= 0.9, "Hits at %.0f%%", 100 * speed);

        Table table = new Table("Cached", "Hits a second", "Stop, s", "Start, s");
        small.addRow(table, race.series(1, Sample::perSecond));
        large.addRow(table, race.series(0, Sample::perSecond));
        return table.toString();
    }

    private void addRow(Table table, Series hits) throws Exception {
        Restart restart = restart();
        table.row(host.name(), hits, restart.stopSeconds(), restart.startSeconds());
    }

    private Restart restart() throws Exception {
        long cachedBytes = appliance.api().statistic("vd", "cachedBytes");
        long dirtyBytes = appliance.api().statistic("vd", "dirtyBytes");
        Restart restart = Restart.of(appliance);
        // Each start writes one sub-block back, which leaves the cache if no host has read it.
        Disks.awaitCached(appliance.api(), "vd", cachedBytes - cachedBytes / 1000);
        assertThat(appliance.api().statistic("vd", "dirtyBytes"))
                .as("dirty after a start")
                .isGreaterThan(dirtyBytes * 9 / 10);
        return restart;
    }
}
