package io.hotblock.e2e.soak;

import io.hotblock.e2e.Tools;
import io.hotblock.e2e.soak.Request.Kind;
import io.hotblock.e2e.soak.Schedule.Disturbance;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/**
 * The course of a soak. Its first two fifths have kills and stops. The rest is one life of the service, in rounds that
 * each end with a sample of its resources; the first round thus warms it up.
 */
final class Soak {
    private static final int ROUNDS = 4;

    private final Site site;
    private final Tally tally;
    private final Random dice;
    private final Load load;
    private final CacheChanges caches;
    private final SsdFaults ssds;
    private final PoolFaults pools;
    private final Snapshots snapshots;
    private final Restarts restarts;
    private final List<Resources> samples = new ArrayList<>();

    Soak(Site site, Tally tally, long seed) {
        this.site = site;
        this.tally = tally;
        dice = new Random(seed);
        load = new Load(site, tally, dice);
        caches = new CacheChanges(site, load, tally);
        ssds = new SsdFaults(site, load, tally);
        pools = new PoolFaults(site, load, tally);
        snapshots = new Snapshots(site, load, tally);
        restarts = new Restarts(site, load, tally);
    }

    void run(Duration time) throws Exception {
        caches.setUsual();
        load.sweep(Kind.WRITE);
        load.start();
        new Schedule(withRestarts(), load, dice.nextLong())
                .runFor(time.multipliedBy(2).dividedBy(5));
        liveLong(time.multipliedBy(3).dividedBy(5));
        readBack();
        tally.addHits(site);
        System.out.printf(
                "%s%nFirst sample: %s%nLast sample: %s%nAllowed growth: %s%n",
                tally.summary(), samples.get(0), samples.get(ROUNDS - 1), Resources.TOLERANCE);
        tally.assertNothingWasLeftOut();
        samples.get(ROUNDS - 1).assertFlatSince(samples.get(0));
    }

    private List<Disturbance> withoutRestarts() {
        List<Disturbance> deck = new ArrayList<>();
        deck.addAll(Collections.nCopies(5, caches::changeOne));
        deck.add(caches::removeOne);
        deck.add(caches::changeSharedSsds);
        deck.add(caches::reshapeShared);
        deck.add(caches::shareOne);
        deck.addAll(Collections.nCopies(2, ssds::failOne));
        deck.add(unused -> ssds.returnAll());
        deck.addAll(Collections.nCopies(2, pools::failOne));
        deck.add(unused -> pools.returnAll());
        deck.addAll(Collections.nCopies(3, snapshots::takeOne));
        deck.add(snapshots::cloneOne);
        deck.add(new LimitChanges(site, tally)::changeOne);
        deck.add(snapshots::deleteOne);
        deck.addAll(Collections.nCopies(4, load::vanishOne));
        return deck;
    }

    private List<Disturbance> withRestarts() {
        List<Disturbance> deck = withoutRestarts();
        deck.add(restarts::stop);
        deck.add(restarts::kill);
        deck.add(choices -> {
            pools.returnAll();
            caches.beginChange(choices);
            restarts.kill(choices);
        });
        return deck;
    }

    private void liveLong(Duration time) throws Exception {
        Schedule schedule = new Schedule(withoutRestarts(), load, dice.nextLong());
        for (int round = 1; round <= ROUNDS; round++) {
            schedule.runFor(time.dividedBy(ROUNDS));
            comeToRest();
            if (round == ROUNDS) {
                samples.get(0).awaitNoMoreWorkers(site.appliance.pid());
            }
            samples.add(Resources.of(site.appliance.pid()));
            String line = "Sample %d of %d: %s".formatted(round, ROUNDS, samples.get(round - 1));
            tally.note(line);
            System.out.println(line);
            if (round < ROUNDS) {
                load.start();
            }
        }
    }

    /** Samples can be compared because each is taken with the same disks and caches, and no snapshots, hosts or jobs. */
    private void comeToRest() throws Exception {
        tally.note("coming to rest");
        snapshots.deleteAll();
        ssds.returnAll();
        pools.repairAll();
        caches.setUsual();
        load.rest();
        Tools.waitFor(
                "all jobs to end",
                () -> site.api().get("/jobs").valueStream().allMatch(job -> job.hasNonNull("ended")));
    }

    /** Through the caches, and then from the hard disks alone. */
    private void readBack() throws Exception {
        tally.note("reading back");
        load.sweep(Kind.READ);
        caches.removeAll();
        load.sweep(Kind.READ);
        pools.assertRedundancyIsRight();
    }
}
