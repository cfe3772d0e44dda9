package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.LoopLoads;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Works out which handovers would relieve a loop. Its time is taken to be shared as its work is: that of the virtual
 * disks that it has, and as much again for each uncached one of its pools.
 */
final class Rebalancing {
    /** Loops that differ by less are left alone. */
    private static final double LEAST_DIFFERENCE = 0.3;

    /** What the busier loop must gain by a handover that makes the other the busier. */
    private static final double LEAST_GAIN = 0.1;

    private static final double LEAST_SHARE = 0.005;

    /** A virtual disk that causes this much of a loop's work would only fill another. */
    private static final double ALONE = 0.9;

    /** @param passesTo the loop of its pool, if it has one and no cache */
    record Demand(UUID id, int loop, long work, @Nullable Integer passesTo) {
        long workOn(int index) {
            return (loop == index ? work : 0) + (passesTo != null && passesTo == index ? work : 0);
        }
    }

    /** {@code share} is what it takes of its loop, and {@code gain} how much less busy the busier of the two becomes. */
    record Option(UUID id, int to, double share, double gain) {}

    private Rebalancing() {}

    /** @param shares how busy each loop is */
    static boolean isOverloaded(int loop, List<Double> shares) {
        return shares.get(loop) >= LoopLoads.SATURATED
                && shares.get(loop) - Collections.min(shares) >= LEAST_DIFFERENCE;
    }

    /** The best comes first. */
    static Stream<Option> optionsFor(int loop, List<Double> shares, List<Demand> demands) {
        double busy = shares.get(loop);
        double least = Collections.min(shares);
        double total =
                (double) demands.stream().mapToLong(each -> each.workOn(loop)).sum();
        return demands.stream()
                .filter(each -> each.loop() == loop && each.workOn(loop) < ALONE * total)
                .map(each -> {
                    double share = busy * each.work() / total;
                    return new Option(each.id(), shares.indexOf(least), share, Math.min(share, busy - least - share));
                })
                .filter(option ->
                        option.share() >= LEAST_SHARE && option.gain() >= Math.min(LEAST_GAIN, option.share()))
                .sorted(Comparator.comparingDouble(Option::gain).reversed());
    }
}
