package io.hotblock.e2e.bench;

import io.hotblock.e2e.Appliance;
import io.hotblock.e2e.Cleanup;
import io.hotblock.e2e.Tools;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** An appliance with a warm write-through cache, and the peers, with all their files in RAM. */
final class Stage {
    static final String HOTBLOCK = "Hotblock";

    private static final String DISK = "reads";

    final Appliance appliance;
    private final List<Contender> contenders;

    Stage(Run run, Cleanup cleanup) throws Exception {
        Path folder = run.folder(cleanup, Place.RAM);
        long spanBytes = run.bytes(512);
        appliance = cleanup.add(Appliance.start(folder));
        String url = Disks.ofNoise(appliance, DISK, spanBytes);
        Disks.cache(appliance, DISK, 1, spanBytes * 5 / 4, Map.of());
        Disks.warm(appliance.api(), DISK);
        Contender hotblock = NbdLoad.of(HOTBLOCK, appliance, url).checked(appliance.api(), DISK, Evidence::ofHits);

        Path peerFile = Disks.noiseFile(folder.resolve("peer"), spanBytes);
        contenders = List.of(
                hotblock,
                NbdLoad.of("nbdkit", List.of(Peers.nbdkit(cleanup, peerFile))),
                NbdLoad.of("qemu-nbd", List.of(Peers.qemuNbd(cleanup, peerFile))));

        // Java compiles its request paths meanwhile.
        hotblock.driver().drive(Load.random(4 * Tools.KIB, 0, 1), run.seconds(1));
        hotblock.driver().drive(Load.random(4 * Tools.KIB, 0, 32), run.seconds(6));
        Proc.awaitRest(appliance.pid());
    }

    /** Hotblock, nbdkit and qemu-nbd. */
    List<Contender> contenders() {
        return contenders;
    }
}
