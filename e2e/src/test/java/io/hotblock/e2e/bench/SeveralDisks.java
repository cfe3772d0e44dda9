package io.hotblock.e2e.bench;

import io.hotblock.e2e.Appliance;
import io.hotblock.e2e.Cleanup;
import io.hotblock.e2e.Tools;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Hits on several virtual disks at once. A peer has a process for each. */
final class SeveralDisks {
    private static final List<Integer> COUNTS = List.of(1, 2, 4, 8);

    private SeveralDisks() {}

    static String measure(Run run, Cleanup cleanup) throws Exception {
        Appliance appliance = run.stage().appliance;
        Path folder = run.folder(cleanup, Place.RAM);
        long sizeBytes = run.bytes(64);
        List<NbdLoad.Export> ours = new ArrayList<>();
        List<NbdLoad.Export> nbdkit = new ArrayList<>();
        List<NbdLoad.Export> qemu = new ArrayList<>();
        List<Race> races = new ArrayList<>();
        for (int count : COUNTS) {
            while (ours.size() < count) {
                String name = name(ours.size());
                ours.add(new NbdLoad.Export(Disks.ofNoise(appliance, name, sizeBytes), appliance.pid()));
                Disks.cache(appliance, name, 1, sizeBytes, Map.of());
                Disks.warm(appliance.api(), name);
                Path file = Disks.noiseFile(folder.resolve(name), sizeBytes);
                nbdkit.add(Peers.nbdkit(cleanup, file));
                qemu.add(Peers.qemuNbd(cleanup, file));
            }
            Contender hotblock = NbdLoad.of(Stage.HOTBLOCK, ours);
            for (int disk = 0; disk < count; disk++) {
                hotblock = hotblock.checked(appliance.api(), name(disk), Evidence::ofHits);
            }
            List<Contender> contenders = List.of(hotblock, NbdLoad.of("nbdkit", nbdkit), NbdLoad.of("qemu-nbd", qemu));
            races.add(Race.of(run, contenders, Load.random(4 * Tools.KIB, 0, 32), 3, 0.4)
                    .named(String.valueOf(count)));
        }
        return Table.ofRates("Virtual disks", races).toString();
    }

    private static String name(int disk) {
        return "several-" + disk;
    }
}
