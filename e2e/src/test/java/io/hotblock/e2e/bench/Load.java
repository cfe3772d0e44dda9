package io.hotblock.e2e.bench;

import static java.util.stream.Collectors.joining;

import java.util.Map;
import java.util.TreeMap;

/**
 * What hosts ask.
 *
 * @param percentBySize the share of the requests that has each size in bytes
 * @param streams how many sequential runs take turns; 0 for random offsets
 * @param isSkewed whether 80% of random requests go to the first fifth
 * @param isDurable whether each write must be on stable storage before its reply
 */
record Load(
        String name,
        int depth,
        Map<Integer, Integer> percentBySize,
        int writePercent,
        int streams,
        boolean isSkewed,
        boolean isDurable) {

    static Load random(int sizeBytes, int writePercent, int depth) {
        String name = Figures.size(sizeBytes) + " " + kind(writePercent) + ", depth " + depth;
        return new Load(name, depth, Map.of(sizeBytes, 100), writePercent, 0, false, false);
    }

    static Load sequential(int sizeBytes, int writePercent, int depth, int streams) {
        String name = (streams == 1 ? "A stream" : streams + " streams") + " of "
                + random(sizeBytes, writePercent, depth).name;
        return new Load(name, depth, Map.of(sizeBytes, 100), writePercent, streams, false, false);
    }

    static Load skewed(String name, Map<Integer, Integer> percentBySize, int writePercent) {
        return new Load(name, 32, percentBySize, writePercent, 0, true, false);
    }

    static String kind(int writePercent) {
        return writePercent == 0 ? "reads" : writePercent == 100 ? "writes" : "mix";
    }

    Load durable() {
        return new Load(name + ", durable", depth, percentBySize, writePercent, streams, isSkewed, true);
    }

    String sizes(String withinPair, String betweenPairs) {
        return new TreeMap<>(percentBySize)
                .entrySet().stream()
                        .map(size -> size.getKey() + withinPair + size.getValue())
                        .collect(joining(betweenPairs));
    }
}
