package io.hotblock.e2e.bench;

import io.hotblock.e2e.Appliance;
import io.hotblock.e2e.Cleanup;
import io.hotblock.e2e.Tools;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Durable writes to pools without a cache, beside the floor on one file of the same device. */
final class Raid {
    private static final Load SMALL = Load.random(4 * Tools.KIB, 100, 32).durable();
    private static final Load STREAM = Load.stream(128 * Tools.KIB, 100, 8).durable();
    private static final List<Level> LEVELS = List.of(new Level(1, 2), new Level(5, 3));

    private record Level(int number, int disks) {}

    private Raid() {}

    static String measure(Run run, Cleanup cleanup) throws Exception {
        run.closeStage();
        Path folder = run.folder(cleanup, Place.DEVICE);
        long sizeBytes = run.bytes(256);
        Appliance appliance = cleanup.add(Appliance.start(folder));
        Contender floor = Peers.floor(cleanup, Disks.noiseFile(folder.resolve("floor"), sizeBytes), Place.DEVICE);
        List<Race> races = new ArrayList<>();
        for (Level level : LEVELS) {
            String raid = "raid" + level.number();
            String url = Disks.pooled(appliance, raid, raid, level.disks(), sizeBytes);
            Contender hotblock =
                    NbdLoad.of(Stage.HOTBLOCK, appliance, url).checked(appliance.api(), raid, Evidence::ofMisses);
            // Java compiles the path meanwhile.
            hotblock.driver().drive(SMALL, run.seconds(2));
            Proc.awaitRest(appliance.pid());
            for (Load load : List.of(SMALL, STREAM)) {
                races.add(Race.of(run, List.of(hotblock, floor), load, 3, 0.5)
                        .named("RAID " + level.number() + ": " + load.name()));
            }
        }
        return Table.ofRates("Files on the device", races).toString();
    }
}
