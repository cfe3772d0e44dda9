package io.hotblock.e2e.bench;

import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/** One figure, round by round. */
record Series(List<Double> values) {
    double median() {
        List<Double> sorted = values.stream().sorted().toList();
        return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
    }

    double least() {
        return Collections.min(values);
    }

    double most() {
        return Collections.max(values);
    }

    Series over(Series other) {
        return new Series(IntStream.range(0, values.size())
                .mapToObj(round -> values.get(round) / other.values.get(round))
                .toList());
    }

    /** The median, and half the range as a share of it. */
    @Override
    public String toString() {
        boolean hasSpread = values.size() > 1 && median() > 0;
        return Figures.number(median())
                + (hasSpread ? Figures.text(" ±%.0f%%", 50 * (most() - least()) / median()) : "");
    }
}
