package io.hotblock.e2e.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.hotblock.e2e.Api;
import io.hotblock.e2e.Appliance;
import io.hotblock.e2e.Cleanup;
import io.hotblock.e2e.Tools;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Hits, stops and starts of two full caches, of which one is ten times the other. Each has its own appliance. */
final class Growth {
    private static final Load HITS = Load.random(4 * Tools.KIB, 0, 32);

    private final Appliance appliance;
    private final Contender host;
    private final long sizeBytes;
    private final List<Restart> restarts = new ArrayList<>();

    /** Half of the cache is dirty, in scattered pieces, and stays so. */
    private Growth(Run run, Cleanup cleanup, long sizeBytes) throws Exception {
        this.sizeBytes = sizeBytes;
        appliance = cleanup.add(Appliance.start(run.folder(cleanup, Place.RAM)));
        Api api = appliance.api();
        Contender unchecked = NbdLoad.of(Figures.size(sizeBytes), appliance, Disks.sparse(appliance, "vd", sizeBytes));
        host = unchecked.checked(api, "vd", Evidence::ofHits);
        Disks.cache(
                appliance,
                "vd",
                1,
                sizeBytes,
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
        // Java compiles its request path meanwhile.
        host.driver().drive(HITS, run.seconds(6));
    }

    static String measure(Run run, Cleanup cleanup) throws Exception {
        run.closeStages();
        Growth small = new Growth(run, cleanup, run.bytes(400));
        Growth large = new Growth(run, cleanup, run.bytes(4000));
        Race race = Race.of(run, List.of(large.host, small.host), HITS, 9, 0.7);
        for (int round = 0; round < run.rounds(3); round++) {
            small.restart();
            large.restart();
        }

        double speed = race.ratio(1, Sample::perSecond).median();
        double loading = large.series(Restart::engineSeconds)
                .over(small.series(Restart::engineSeconds))
                .median();
        run.page()
                .judge(
                        Target.GROWTH,
                        speed >= 0.9 && loading <= 10,
                        "Hits at %.0f%%; %.1f times the engine's time at a start",
                        100 * speed,
                        loading);
        Table table = new Table("Cached", "Hits a second", "Stop, s", "Start, s", "Of the start, CPU in the engine, s");
        small.addRow(table, race.series(1, Sample::perSecond));
        large.addRow(table, race.series(0, Sample::perSecond));
        double moreSeconds = large.series(Restart::engineSeconds).median()
                - small.series(Restart::engineSeconds).median();
        return table
                + Figures.text(
                        "**Extrapolated** from the difference, a full cache of 2.4 TB adds %.0f s to a start.",
                        moreSeconds * 2.4e12 / (large.sizeBytes - small.sizeBytes));
    }

    private void restart() throws Exception {
        long cachedBytes = appliance.api().statistic("vd", "cachedBytes");
        long dirtyBytes = appliance.api().statistic("vd", "dirtyBytes");
        restarts.add(Restart.of(appliance));
        // Each start writes one sub-block back, which leaves the cache if no host has read it.
        assertThat(appliance.api().statistic("vd", "cachedBytes"))
                .as("cached after a start")
                .isCloseTo(cachedBytes, withinPercentage(0.1));
        assertThat(appliance.api().statistic("vd", "dirtyBytes"))
                .as("dirty after a start")
                .isGreaterThan(dirtyBytes * 9 / 10);
    }

    private Series series(Function<Restart, Double> figure) {
        return new Series(restarts.stream().map(figure).toList());
    }

    private void addRow(Table table, Series hits) {
        table.row(
                host.name(),
                hits,
                series(Restart::stopSeconds),
                series(Restart::startSeconds),
                series(Restart::engineSeconds));
    }
}
