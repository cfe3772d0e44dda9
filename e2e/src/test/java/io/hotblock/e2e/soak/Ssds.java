package io.hotblock.e2e.soak;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/** The SSDs that one cache chooses from. Only one of them ever fails, so a mirror always keeps a side. */
record Ssds(String cachePath, FrailDisk frail, List<String> sound) {
    List<String> usualPair() {
        return List.of(frail.id(), sound.get(0));
    }

    /** One or two groups. Most choices have the frail SSD, unless it is failing or {@code mayLoseOne} is false. */
    List<String> choose(Random dice, boolean mirror, boolean mayLoseOne) {
        List<String> ids = new ArrayList<>(sound);
        Collections.shuffle(ids, dice);
        if (mayLoseOne && !frail.isFailing()) {
            ids.add(dice.nextInt(2), frail.id());
        }
        int groupSize = mirror ? 2 : 1;
        int groups = Math.min(1 + dice.nextInt(2), ids.size() / groupSize);
        return ids.subList(0, groups * groupSize);
    }
}
