package io.hotblock.e2e.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** One load, given to each contender in turn, round after round. The first contender is the one that is judged. */
record Race(Load load, List<String> names, List<List<Sample>> samples) {
    static Race of(Run run, List<Contender> contenders, Load load, int rounds, double seconds) throws Exception {
        List<List<Sample>> samples = new ArrayList<>();
        contenders.forEach(unused -> samples.add(new ArrayList<>()));
        for (int round = 0; round < run.rounds(rounds); round++) {
            for (int turn = 0; turn < contenders.size(); turn++) {
                // Each round begins with another contender, so that none always follows the same one.
                int next = (round + turn) % contenders.size();
                samples.get(next).add(contenders.get(next).driver().drive(load, run.seconds(seconds)));
            }
        }
        return new Race(load, contenders.stream().map(Contender::name).toList(), samples);
    }

    Race named(String name) {
        return new Race(load.named(name), names, samples);
    }

    /** With the contenders of another race of the same load, for where they cannot take turns. */
    Race beside(Race other) {
        return new Race(
                load,
                Stream.concat(names.stream(), other.names.stream()).toList(),
                Stream.concat(samples.stream(), other.samples.stream()).toList());
    }

    Series series(int contender, Function<Sample, Double> figure) {
        return new Series(samples.get(contender).stream().map(figure).toList());
    }

    double median(int contender, Function<Sample, Double> figure) {
        return series(contender, figure).median();
    }

    /** The first contender's figure over another's in the same round. */
    Series ratio(int peer, Function<Sample, Double> figure) {
        return series(0, figure).over(series(peer, figure));
    }
}
