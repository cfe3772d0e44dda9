package io.hotblock.e2e.bench;

import static io.hotblock.e2e.Tools.KIB;
import static io.hotblock.e2e.Tools.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.e2e.Api;
import io.hotblock.e2e.Appliance;
import io.hotblock.e2e.Cleanup;
import io.hotblock.e2e.NbdClient;
import io.hotblock.e2e.Tools;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongSupplier;

/** What snapshots cost on simulated hard disks, each time beside a virtual disk in the same pool that has none. */
final class SnapshotCosts {
    private static final int PAGE_BYTES = 4 * KIB;
    private static final int WRITES_PER_SNAPSHOT = 20;
    private static final Load STREAM = Load.stream(MIB, 0, 4);
    private static final Load READS = Load.random(PAGE_BYTES, 0, 8);

    private final Run run;
    private final Cleanup cleanup;
    private final Appliance appliance;
    private final Api api;
    private final long sizeBytes;
    private final Random dice = new Random(1);
    private final List<PacedDisk> pacedDisks = new ArrayList<>();
    private int snapshots;

    private record Disk(String name, String url) {}

    private SnapshotCosts(Run run, Cleanup cleanup) throws Exception {
        this.run = run;
        this.cleanup = cleanup;
        appliance = cleanup.add(Appliance.start(run.folder(cleanup, Place.RAM)));
        api = appliance.api();
        sizeBytes = run.bytes(256);
    }

    static String measure(Run run, Cleanup cleanup) throws Exception {
        run.closeStage();
        var costs = new SnapshotCosts(run, cleanup);
        try {
            return costs.firstWrites() + costs.reads() + costs.taking();
        } finally {
            // Its disks cannot be unmounted before.
            costs.appliance.stop();
        }
    }

    private String firstWrites() throws Exception {
        List<Race> races = new ArrayList<>();
        for (int level : new int[] {0, 5}) {
            String pool = addPool("raid" + level, level == 0 ? 1 : 4);
            Disk plain = addDisk(pool, pool + "-plain");
            Disk disk = addDisk(pool, pool + "-snapped");
            // Idle work on the one would take the disks from the other, so the plain one goes first.
            List<Load> loads = List.of(
                    Load.random(PAGE_BYTES, 100, 1).durable(),
                    Load.random(PAGE_BYTES, 100, 16).durable());
            List<Race> usual = new ArrayList<>();
            for (Load load : loads) {
                usual.add(Race.of(run, List.of(contender("No snapshot", plain)), load, 2, 3));
            }
            Contender snapped = new Contender("After a snapshot", (load, seconds) -> {
                snapshot(disk);
                return contender("", disk).driver().drive(load, seconds);
            });
            for (Race before : usual) {
                Race after = Race.of(run, List.of(snapped), before.load(), 2, 3);
                races.add(after.beside(before)
                        .named("RAID %d: %s".formatted(level, before.load().name())));
            }
            delete(plain, disk);
        }
        double worst = races.stream().mapToDouble(SnapshotCosts::share).min().orElseThrow();
        run.page().judge(Target.FIRST_WRITES, worst >= 0.8, "At worst %.0f%%, on **simulated** disks", 100 * worst);
        return Table.ofRates("First writes", races).toString();
    }

    private String reads() throws Exception {
        String pool = "raid0";
        Disk plain = addDisk(pool, "fresh");
        Disk aged = addDisk(pool, "aged");
        Contender fresh = contender("No snapshot", plain);
        String oldest = snapshot(aged);
        try (var host = new NbdClient(aged.url())) {
            for (int taken = 1; taken <= 100; taken++) {
                scatter(host, WRITES_PER_SNAPSHOT);
                if (taken < 100) {
                    snapshot(aged);
                }
            }
        }
        double settlingSeconds = PacedDisk.awaitQuiet(pacedDisks);
        Contender present = contender("With snapshots", aged);
        Race stream = race(present, fresh, STREAM).named("After 100 snapshots: a stream of 1 MiB reads");

        try (var host = new NbdClient(aged.url())) {
            for (int taken = 100; taken < 1000; taken++) {
                snapshot(aged);
                scatter(host, taken % 3 == 0 ? 1 : 0);
            }
        }
        PacedDisk.awaitQuiet(pacedDisks);
        Contender past = NbdLoad.of(present.name(), appliance, aged.url() + "@" + oldest);
        List<Race> races = List.of(
                stream,
                race(present, fresh, READS).named("With 1,000 snapshots: " + READS.name()),
                race(present, fresh, STREAM).named("With 1,000 snapshots: a stream"),
                race(past, fresh, READS).named("The oldest of them: " + READS.name()),
                race(past, fresh, STREAM).named("The oldest of them: a stream"));
        delete(plain, aged);

        run.page()
                .judge(
                        Target.AGED_STREAM,
                        share(stream) >= 0.8,
                        "%.0f%%, on a **simulated** disk",
                        100 * share(stream));
        run.page()
                .judge(
                        Target.MANY_SNAPSHOTS,
                        Math.min(share(races.get(1)), share(races.get(2))) >= 0.97,
                        "Random reads at %.0f%% and a stream at %.0f%%, on a **simulated** disk",
                        100 * share(races.get(1)),
                        100 * share(races.get(2)));
        return Table.ofRates("Reads on RAID 0", races)
                + Figures.text("After the first 100 snapshots, the idle disk worked for %.0f s.%n%n", settlingSeconds);
    }

    /** A host writes, one request at a time, to data that was not dirty before, while the snapshots are taken. */
    private String taking() throws Exception {
        api.call(
                "POST",
                "/virtual-disks",
                Map.of("name", "dirty", "pool", "raid0", "sizeBytes", 1L << 40, "thin", true));
        var disk = new Disk("dirty", api.export("dirty"));
        var settings = Map.<String, Object>of("mode", "write-back", "mirror", true, "writeBackBytesPerSecond", MIB);
        Disks.cache(appliance, disk.name(), 2, 8 * sizeBytes, settings);
        byte[] data = Tools.noise(16 * KIB, 1);
        long dirtiedBytes = 4 * sizeBytes;
        try (var host = new NbdClient(disk.url())) {
            write(
                    host,
                    dirtiedBytes / 2 / data.length,
                    data,
                    () -> dice.nextLong(2 * dirtiedBytes / data.length) * data.length);
        }
        long dirtyBytes = api.statistic(disk.name(), "dirtyBytes");
        assertThat(dirtyBytes).as("dirty bytes").isGreaterThan(sizeBytes);

        var isOver = new AtomicBoolean();
        var hosting = new FutureTask<>(() -> longestWaitMillis(disk, 2 * dirtiedBytes, isOver));
        new Thread(hosting).start();
        List<Double> millis = new ArrayList<>();
        try {
            for (int round = 0; round < 5; round++) {
                Thread.sleep(200);
                long startNanos = System.nanoTime();
                snapshot(disk);
                millis.add((System.nanoTime() - startNanos) / 1e6);
            }
            Thread.sleep(200);
        } finally {
            isOver.set(true);
        }
        double pause = hosting.get();
        double longest = new Series(millis).most();
        double overwrite = overwriteMillis(disk, 2 * dirtiedBytes);
        run.page()
                .judge(
                        Target.TAKING,
                        longest < 1000 && pause < 50,
                        "%.0f ms, and a pause of %.0f ms, with %s dirty",
                        longest,
                        pause,
                        Figures.size(dirtyBytes));
        return new Table("A virtual disk of 1 TiB with " + Figures.size(dirtyBytes) + " dirty", "Milliseconds")
                .row("The longest of five requests for a snapshot", longest)
                .row("The longest of a host's writes meanwhile", pause)
                .row("An overwrite of data that was dirty at the snapshot", overwrite)
                .toString();
    }

    private static double longestWaitMillis(Disk disk, long fromBytes, AtomicBoolean isOver) throws Exception {
        byte[] page = Tools.noise(PAGE_BYTES, 2);
        long longestNanos = 0;
        try (var host = new NbdClient(disk.url())) {
            for (long at = fromBytes; !isOver.get(); at += 2 * PAGE_BYTES) {
                long startNanos = System.nanoTime();
                host.write(at, page, true);
                longestNanos = Math.max(longestNanos, System.nanoTime() - startNanos);
                Thread.sleep(1);
            }
        }
        return longestNanos / 1e6;
    }

    private double overwriteMillis(Disk disk, long offsetBytes) throws Exception {
        byte[] page = Tools.noise(PAGE_BYTES, 3);
        try (var host = new NbdClient(disk.url())) {
            host.write(offsetBytes + PAGE_BYTES, page, true);
            snapshot(disk);
            long startNanos = System.nanoTime();
            host.write(offsetBytes + PAGE_BYTES, page, true);
            return (System.nanoTime() - startNanos) / 1e6;
        }
    }

    private String addPool(String raid, int disks) throws Exception {
        List<String> ids = new ArrayList<>();
        for (int number = 0; number < disks; number++) {
            pacedDisks.add(PacedDisk.inside(cleanup, appliance, raid + "-" + number));
            ids.add(api.addDisk(pacedDisks.get(pacedDisks.size() - 1).file(), "hdd"));
        }
        api.call("POST", "/pools", Map.of("name", raid, "raid", raid, "disks", ids));
        return raid;
    }

    private Disk addDisk(String pool, String name) throws Exception {
        api.call("POST", "/virtual-disks", Map.of("name", name, "pool", pool, "sizeBytes", sizeBytes));
        var disk = new Disk(name, api.export(name));
        PoolCosts.fill(disk.url(), sizeBytes);
        return disk;
    }

    private void delete(Disk... disks) throws Exception {
        for (Disk disk : disks) {
            api.call("DELETE", "/virtual-disks/" + disk.name() + "/export", null);
            api.call("DELETE", "/virtual-disks/" + disk.name(), null);
        }
        PacedDisk.awaitQuiet(pacedDisks);
    }

    private String snapshot(Disk disk) throws Exception {
        String name = "s" + ++snapshots;
        api.snapshot(disk.name(), name);
        return name;
    }

    private void scatter(NbdClient host, int pages) throws Exception {
        write(
                host,
                pages,
                Tools.noise(PAGE_BYTES, snapshots),
                () -> dice.nextLong(sizeBytes / PAGE_BYTES) * PAGE_BYTES);
    }

    private static void write(NbdClient host, long count, byte[] data, LongSupplier offsets) throws Exception {
        int depth = 16;
        for (long step = 0; step < count + depth; step++) {
            if (step >= depth) {
                host.nextReply();
            }
            if (step < count) {
                host.startWrite(offsets.getAsLong(), data, true);
            }
        }
    }

    private Contender contender(String name, Disk disk) {
        return NbdLoad.of(name, appliance, disk.url()).checked(api, disk.name(), Evidence::ofMisses);
    }

    /** A stream's round is long enough to cover the whole virtual disk. */
    private Race race(Contender judged, Contender other, Load load) throws Exception {
        return Race.of(run, List.of(judged, other), load, 2, load.isStream() ? 2.5 : 1.5);
    }

    private static double share(Race race) {
        return race.ratio(1, Sample::perSecond).median();
    }
}
