package io.hotblock.e2e.bench;

import io.hotblock.e2e.Api;
import io.hotblock.e2e.Appliance;
import io.hotblock.e2e.Cleanup;
import io.hotblock.e2e.NbdClient;
import io.hotblock.e2e.Tools;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** What checksums and maps cost: pools on simulated hard disks, beside the release that had format 1. */
final class PoolCosts {
    private static final Path FIRST_RELEASE = Path.of(System.getProperty("bench.first", ""), "bin/hotblock");
    private static final List<Level> LEVELS = List.of(
            new Level("RAID 0 on one disk, thin", "raid0", 1, true),
            new Level("RAID 1", "raid1", 2, false),
            new Level("RAID 5 on four disks", "raid5", 4, false));
    private static final List<Load> LOADS = List.of(
            Load.random(4 * Tools.KIB, 0, 8),
            Load.random(4 * Tools.KIB, 100, 1).durable(),
            Load.random(4 * Tools.KIB, 100, 8).durable(),
            Load.stream(Tools.MIB, 0, 4),
            Load.stream(Tools.MIB, 100, 4).durable());
    private static final long PEBIBYTE = 1L << 50;

    private record Level(String name, String raid, int disks, boolean isThin) {}

    private PoolCosts() {}

    static String measure(Run run, Cleanup cleanup) throws Exception {
        run.closeStage();
        Appliance present = cleanup.add(Appliance.start(run.folder(cleanup, Place.RAM)));
        Appliance first = cleanup.add(Appliance.startRelease(FIRST_RELEASE, run.folder(cleanup, Place.RAM)));
        long sizeBytes = run.bytes(512);
        List<Race> races = new ArrayList<>();
        var fills = new Table("The first fill, with durable writes of 1 MiB", "Format 2, MB/s", "Format 1 = 1");
        for (Level level : LEVELS) {
            List<Contender> contenders = new ArrayList<>();
            List<Double> fillRates = new ArrayList<>();
            for (Appliance appliance : List.of(present, first)) {
                String url = pooled(cleanup, appliance, level, sizeBytes, level.isThin() && appliance.equals(present));
                fillRates.add(fill(url, sizeBytes));
                contenders.add(NbdLoad.of(appliance.equals(present) ? "Format 2" : "Format 1", appliance, url)
                        .checked(appliance.api(), level.raid(), Evidence::ofMisses));
            }
            fills.row(level.name(), fillRates.get(0) / 1e6, fillRates.get(0) / fillRates.get(1));
            for (Load load : LOADS) {
                // Long enough for the log's commits and the labels' renewal to fall into a round.
                races.add(Race.of(run, contenders, load, 2, 6).named(level.name() + ": " + load.name()));
            }
        }
        // Their disks cannot be unmounted before.
        present.stop();
        first.stop();
        double reads = worst(races, load -> !load.isStream() && load.writePercent() == 0);
        double writes = worst(races, load -> !load.isStream() && load.writePercent() > 0);
        double streams = worst(races, Load::isStream);
        run.page()
                .judge(
                        Target.POOLS,
                        reads >= 0.9 && writes >= 0.8 && streams >= 0.95,
                        "At worst %.0f%%, %.0f%% and %.0f%%, on **simulated** disks",
                        100 * reads,
                        100 * writes,
                        100 * streams);
        return Table.ofRates("Simulated disks", races).toString() + fills + openLargest(run, cleanup);
    }

    private static double worst(List<Race> races, Predicate<Load> kind) {
        return races.stream()
                .filter(race -> kind.test(race.load()))
                .mapToDouble(race -> race.ratio(1, Sample::perSecond).median())
                .min()
                .orElseThrow();
    }

    private static String pooled(Cleanup cleanup, Appliance appliance, Level level, long sizeBytes, boolean isThin)
            throws Exception {
        Api api = appliance.api();
        List<String> ids = new ArrayList<>();
        for (int number = 0; number < level.disks(); number++) {
            String name = level.raid() + "-" + number;
            ids.add(api.addDisk(PacedDisk.inside(cleanup, appliance, name).file(), "hdd"));
        }
        api.call("POST", "/pools", Map.of("name", level.raid(), "raid", level.raid(), "disks", ids));
        Map<String, Object> disk = isThin
                ? Map.of("name", level.raid(), "pool", level.raid(), "sizeBytes", sizeBytes, "thin", true)
                : Map.of("name", level.raid(), "pool", level.raid(), "sizeBytes", sizeBytes);
        api.call("POST", "/virtual-disks", disk);
        return api.export(level.raid());
    }

    /** Returns the bytes a second, with four requests in flight. */
    static double fill(String url, long sizeBytes) throws Exception {
        byte[] data = new byte[Tools.MIB];
        long startNanos = System.nanoTime();
        try (var client = new NbdClient(url)) {
            for (long step = 0; step < sizeBytes / Tools.MIB + 4; step++) {
                if (step >= 4) {
                    client.nextReply();
                }
                if (step < sizeBytes / Tools.MIB) {
                    client.startWrite(step * Tools.MIB, data, true);
                    client.send();
                }
            }
        }
        return sizeBytes * 1e9 / (System.nanoTime() - startNanos);
    }

    /** A start after a kill: without a pool, and with one of 1 PiB on sparse files. */
    private static Table openLargest(Run run, Cleanup cleanup) throws Exception {
        Appliance appliance = cleanup.add(Appliance.start(run.folder(cleanup, Place.RAM)));
        var table = new Table("A start after a kill", "Seconds", "Resident MiB");
        table.row("No pool", restart(appliance, () -> {}), resident(appliance));

        List<String> ids = new ArrayList<>();
        for (int number = 0; number < 5; number++) {
            ids.add(appliance.addFileDisk("huge" + number, PEBIBYTE / 1000 * 252, "hdd"));
        }
        Api api = appliance.api();
        api.call("POST", "/pools", Map.of("name", "huge", "raid", "raid5", "disks", ids));
        api.call("POST", "/virtual-disks", Map.of("name", "huge", "pool", "huge", "sizeBytes", PEBIBYTE));
        String url = api.export("huge");
        long places = run.bytes(2048) / Tools.MIB;
        try (var client = new NbdClient(url)) {
            for (long place = 0; place < places; place++) {
                client.write(PEBIBYTE / places * place, new byte[4 * Tools.KIB], false);
            }
            client.flush();
        }
        double seconds = restart(appliance, () -> {
            try (var client = new NbdClient(url)) {
                client.read(0, 4 * Tools.KIB);
            }
        });
        String name = Figures.text("A RAID 5 with a virtual disk of 1 PiB, written in %,d places", places);
        return table.row(name, seconds, resident(appliance));
    }

    private static double restart(Appliance appliance, Api.Step firstUse) throws Exception {
        appliance.kill();
        long startNanos = System.nanoTime();
        appliance.start();
        firstUse.run();
        return (System.nanoTime() - startNanos) / 1e9;
    }

    private static double resident(Appliance appliance) throws Exception {
        return (double) Proc.residentBytes(appliance.pid()) / Tools.MIB;
    }
}
