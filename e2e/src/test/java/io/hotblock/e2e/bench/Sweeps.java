package io.hotblock.e2e.bench;

import io.hotblock.e2e.Cleanup;
import io.hotblock.e2e.Tools;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Many loads in short rounds: depths, request sizes, and the patterns of common hosts. */
final class Sweeps {
    private static final int KIB = Tools.KIB;
    private static final int ROUNDS = 3;
    private static final double SECONDS = 0.25;
    private static final List<Integer> DEPTHS = List.of(1, 4, 16, 64, 256);
    private static final List<Integer> SIZES_BYTES = List.of(512, 4 * KIB, 32 * KIB, 128 * KIB, Tools.MIB);
    private static final List<Load> PATTERNS = List.of(
            Load.skewed("Database", Map.of(8 * KIB, 100), 33),
            Load.skewed("File server", Map.of(512, 10, 4 * KIB, 60, 16 * KIB, 20, 64 * KIB, 10), 20),
            Load.skewed("Web server", Map.of(4 * KIB, 45, 16 * KIB, 30, 64 * KIB, 20, 512 * KIB, 5), 0),
            Load.sequential(128 * KIB, 0, 8, 1),
            Load.sequential(128 * KIB, 0, 8, 8),
            Load.sequential(128 * KIB, 100, 8, 1));

    private Sweeps() {}

    static String depths(Run run, Cleanup unused) throws Exception {
        StringBuilder text = new StringBuilder();
        for (Place place : Place.values()) {
            Plot plot = new Plot("Depth", DEPTHS.stream().map(String::valueOf).toList(), Sample::perSecond);
            List<Race> all = new ArrayList<>();
            for (int writePercent : List.of(0, 30, 100)) {
                List<Race> races = race(
                        run,
                        place,
                        DEPTHS.stream()
                                .map(depth -> Load.random(4 * KIB, writePercent, depth))
                                .toList());
                plot.addPanel("4 KiB " + Load.kind(writePercent) + " " + place.words + ", requests/s", races);
                all.addAll(races);
            }
            String name = "depths-" + place.name().toLowerCase(Locale.ROOT);
            text.append(run.page().plot(name, "Requests a second by depth, " + place.words, plot.svg()));
            text.append(Table.ofRates("Files " + place.words, all).folded());
        }
        return text.toString();
    }

    static String sizes(Run run, Cleanup unused) throws Exception {
        Plot plot = new Plot(
                "Request", SIZES_BYTES.stream().map(Figures::size).toList(), sample -> sample.bytesPerSecond() / 1e6);
        List<Race> all = new ArrayList<>();
        for (int writePercent : List.of(0, 100)) {
            List<Race> races = race(
                    run,
                    Place.RAM,
                    SIZES_BYTES.stream()
                            .map(size -> Load.random(size, writePercent, 16))
                            .toList());
            plot.addPanel("Random " + Load.kind(writePercent) + " in RAM, MB/s", races);
            all.addAll(races);
        }
        return run.page().plot("sizes", "Throughput by request size", plot.svg())
                + Table.ofRates("Files in RAM", all).folded();
    }

    static String patterns(Run run, Cleanup unused) throws Exception {
        StringBuilder text = new StringBuilder();
        for (Place place : Place.values()) {
            text.append(Table.ofRates("Files " + place.words, race(run, place, PATTERNS)));
        }
        return text.toString();
    }

    private static List<Race> race(Run run, Place place, List<Load> loads) throws Exception {
        List<Race> races = new ArrayList<>();
        for (Load load : loads) {
            races.add(Race.of(run, run.stage(place).contenders(), load, ROUNDS, SECONDS));
        }
        return races;
    }
}
