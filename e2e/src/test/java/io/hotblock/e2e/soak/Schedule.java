package io.hotblock.e2e.soak;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Random;

/**
 * Deals disturbances from a deck that is shuffled anew when it runs out. The seed fixes their order and choices; how
 * they fall among the hosts' requests is up to the machine.
 */
final class Schedule {
    private static final int MAX_PAUSE_MILLIS = 2000;

    private final List<Disturbance> deck;
    private final Load load;
    private final Random dice;
    private final Deque<Disturbance> undealt = new ArrayDeque<>();
    private int dealt;

    interface Disturbance {
        void cause(Random dice) throws Exception;
    }

    Schedule(List<Disturbance> deck, Load load, long seed) {
        this.deck = new ArrayList<>(deck);
        this.load = load;
        dice = new Random(seed);
    }

    /** Runs over its time if need be, until it has been through the deck once. */
    void runFor(Duration time) throws Exception {
        Instant end = Instant.now().plus(time);
        while (Instant.now().isBefore(end) || dealt < deck.size()) {
            if (undealt.isEmpty()) {
                Collections.shuffle(deck, dice);
                undealt.addAll(deck);
            }
            Thread.sleep(dice.nextInt(MAX_PAUSE_MILLIS));
            load.check();
            undealt.remove().cause(new Random(dice.nextLong()));
            dealt++;
        }
    }
}
