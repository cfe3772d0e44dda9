package io.hotblock.e2e.soak;

import static io.hotblock.e2e.Tools.MIB;

import java.util.Map;
import java.util.Random;

/** Keeps one virtual disk at a time limited, so that the other disturbances meet requests that are waiting. */
final class LimitChanges {
    private final Site site;
    private final Tally tally;

    LimitChanges(Site site, Tally tally) {
        this.site = site;
        this.tally = tally;
    }

    void changeOne(Random dice) throws Exception {
        VirtualDisk limited = site.virtualDisks.get(dice.nextInt(site.virtualDisks.size()));
        var limits = Map.of("iops", 200 + dice.nextInt(1000), "bytesPerSecond", (8 + dice.nextInt(32)) * MIB);
        for (VirtualDisk disk : site.virtualDisks) {
            site.api().call("PATCH", disk.path(), Map.of("limits", disk.equals(limited) ? limits : Map.of()));
        }
        tally.note(Event.LIMITS_CHANGED, limited.name() + " " + limits);
    }
}
