package io.hotblock.e2e.bench;

import io.hotblock.e2e.Appliance;
import io.hotblock.e2e.Cleanup;
import io.hotblock.e2e.Tools;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Reads and durable writes of an aged cache, beside the floor, in RAM and on the device. */
final class Aged {
    private static final int KIB = Tools.KIB;
    private static final int FLOOR = 1;

    /** The order matters: the first reads meet the hot set as it came in, and the last as the stream left it. */
    private static final List<Goal> GOALS = List.of(
            new Goal(Load.random(4 * KIB, 0, 32), 0.8),
            new Goal(Load.random(4 * KIB, 0, 1), 0.9),
            new Goal(Load.stream(128 * KIB, 0, 8), 0.8),
            new Goal(Load.stream(Tools.MIB, 0, 4), 0.8),
            new Goal(Load.random(4 * KIB, 100, 32).durable(), 0.5),
            new Goal(Load.random(8 * KIB, 33, 32).durable(), 0.6),
            new Goal(Load.stream(128 * KIB, 100, 8).durable(), 0.4),
            new Goal(Load.stream(128 * KIB, 0, 8).named("Reads of what that stream wrote"), 0.8));

    private record Goal(Load load, double shareOfFloor) {}

    private record Outcome(Goal goal, Place place, Race race, double hitShare) {
        Series rate() {
            return race.series(0, Sample::perSecond);
        }

        Series shareOfFloor() {
            return race.ratio(FLOOR, Sample::perSecond);
        }

        double shareOfGoal() {
            return shareOfFloor().median() / goal.shareOfFloor();
        }

        /** The hard disk's file is as fast as the SSDs' are, so misses would not show in the rate. */
        boolean isMet() {
            return shareOfGoal() >= 1 && hitShare >= Evidence.LEAST_SHARE;
        }
    }

    private Aged() {}

    static String measure(Run run, Cleanup unused) throws Exception {
        run.closeStage();
        List<Outcome> inRam = race(run, Place.RAM);
        List<Outcome> onDevice = race(run, Place.DEVICE);
        List<Outcome> all = Stream.concat(inRam.stream(), onDevice.stream()).toList();
        judge(run, Target.AGED_READS, all, false);
        judge(run, Target.AGED_WRITES, all, true);

        Table table = new Table(
                "Load", "Target", "In RAM, requests/s", "Floor = 1", "On the device, requests/s", "Floor = 1", "Hits");
        for (int row = 0; row < GOALS.size(); row++) {
            addRow(table, inRam.get(row), onDevice.get(row));
        }
        return table.toString();
    }

    private static List<Outcome> race(Run run, Place place) throws Exception {
        try (Cleanup cleanup = run.scope()) {
            Path folder = run.folder(cleanup, place);
            long hotBytes = run.bytes(256);
            AgedCache cache = new AgedCache(run, cleanup.add(Appliance.start(folder)), hotBytes);
            Contender floor = Peers.floor(cleanup, Disks.noiseFile(folder.resolve("floor"), hotBytes), place);
            List<Outcome> outcomes = new ArrayList<>();
            for (Goal goal : GOALS) {
                JsonNode before = cache.statistics();
                Race race = Race.of(run, List.of(cache.hostFor(goal.load()), floor), goal.load(), 5, 0.5);
                outcomes.add(new Outcome(goal, place, race, Evidence.hitShare(before, cache.statistics())));
            }
            return outcomes;
        }
    }

    private static void judge(Run run, Target target, List<Outcome> all, boolean hasWrites) throws IOException {
        List<Outcome> outcomes = all.stream()
                .filter(outcome -> (outcome.goal().load().writePercent() > 0) == hasWrites)
                .toList();
        long met = outcomes.stream().filter(Outcome::isMet).count();
        Outcome worst = Collections.min(outcomes, Comparator.comparingDouble(Outcome::shareOfGoal));
        run.page()
                .judge(
                        target,
                        met == outcomes.size(),
                        "%d of %d cases. The worst has %.0f%%: %s, %s",
                        met,
                        outcomes.size(),
                        100 * worst.shareOfFloor().median(),
                        worst.goal().load().name(),
                        worst.place().words);
    }

    private static void addRow(Table table, Outcome inRam, Outcome onDevice) {
        Goal goal = inRam.goal();
        double hitShare = Math.min(inRam.hitShare(), onDevice.hitShare());
        table.row(
                goal.load().name(),
                goal.shareOfFloor(),
                inRam.rate(),
                inRam.shareOfFloor(),
                onDevice.rate(),
                onDevice.shareOfFloor(),
                goal.load().writePercent() == 100 ? "" : Figures.text("%.1f%%", 100 * hitShare));
    }
}
