package io.hotblock.e2e.bench;

import io.hotblock.e2e.Cleanup;
import io.hotblock.e2e.Tools;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Hits in RAM at many depths and request sizes, in short rounds. */
final class Sweeps {
    private static final int KIB = Tools.KIB;
    private static final int ROUNDS = 3;
    private static final double SECONDS = 0.25;
    private static final List<Integer> DEPTHS = List.of(1, 4, 16, 64, 256);
    private static final List<Integer> SIZES_BYTES = List.of(512, 4 * KIB, 32 * KIB, 128 * KIB, Tools.MIB);

    private Sweeps() {}

    static String depths(Run run, Cleanup unused) throws Exception {
        List<Race> races = race(run, DEPTHS.stream().map(depth -> Load.random(4 * KIB, 0, depth)));
        Plot plot = new Plot("Depth", DEPTHS.stream().map(String::valueOf).toList(), Sample::perSecond);
        plot.addPanel("4 KiB reads in RAM, requests/s", races);
        return run.page().plot("depths-ram", "Requests a second by depth", plot.svg())
                + Table.ofRates("Files in RAM", races).folded();
    }

    static String sizes(Run run, Cleanup unused) throws Exception {
        List<Race> races = race(run, SIZES_BYTES.stream().map(size -> Load.random(size, 0, 16)));
        Plot plot = new Plot(
                "Request", SIZES_BYTES.stream().map(Figures::size).toList(), sample -> sample.bytesPerSecond() / 1e6);
        plot.addPanel("Random reads in RAM, MB/s", races);
        return run.page().plot("sizes", "Throughput by request size", plot.svg())
                + Table.ofRates("Files in RAM", races).folded();
    }

    private static List<Race> race(Run run, Stream<Load> loads) throws Exception {
        List<Race> races = new ArrayList<>();
        for (Load load : loads.toList()) {
            races.add(Race.of(run, run.stage().contenders(), load, ROUNDS, SECONDS));
        }
        return races;
    }
}
