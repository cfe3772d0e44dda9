package io.hotblock.e2e.bench;

import io.hotblock.e2e.Api;
import io.hotblock.e2e.Appliance;
import io.hotblock.e2e.Cleanup;
import io.hotblock.e2e.Tools;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** An appliance with two warm virtual disks, and the peers, with all their files in one place. */
final class Stage {
    static final String HOTBLOCK = "Hotblock";

    /** Write-through, on one SSD. */
    static final String READ_DISK = "reads";

    /** Write-back, on a mirror. */
    static final String WRITE_DISK = "writes";

    final Appliance appliance;
    final Path peerFile;
    private final List<Contender> contenders = new ArrayList<>();

    Stage(Run run, Cleanup cleanup, Place place) throws Exception {
        Path folder = run.folder(cleanup, place);
        long spanBytes = run.bytes(512);
        appliance = cleanup.add(Appliance.start(folder));
        String readUrl = Disks.ofNoise(appliance, READ_DISK, spanBytes);
        // A cache discards its unused slots, and a write into the holes that this leaves in a file costs an allocation
        // that no SSD and no peer has. So this cache is nearly full, half of it with data that hosts leave alone.
        String writeUrl = Disks.ofNoise(appliance, WRITE_DISK, 2 * spanBytes);
        Disks.cache(appliance, READ_DISK, 1, spanBytes * 5 / 4, Map.of());
        Disks.cache(
                appliance,
                WRITE_DISK,
                2,
                spanBytes * 2,
                Map.of("mode", "write-back", "mirror", true, "dirtyLimitPercent", 90));

        Api api = appliance.api();
        Disks.warm(api, READ_DISK);
        Disks.warm(api, WRITE_DISK);
        Contender reads = NbdLoad.of(HOTBLOCK, appliance, readUrl).checked(api, READ_DISK, Evidence::ofHits);
        // What is left dirty would be written back in a peer's round, at the peer's cost.
        Contender writes = NbdLoad.of(HOTBLOCK, List.of(new NbdLoad.Export(writeUrl, appliance.pid())), spanBytes)
                .checked(api, WRITE_DISK, Evidence::ofHits)
                .then(() -> Disks.writeBack(api, WRITE_DISK));
        contenders.add(new Contender(
                HOTBLOCK,
                (load, seconds) ->
                        (load.writePercent() == 0 ? reads : writes).driver().drive(load, seconds)));

        peerFile = Disks.noiseFile(folder.resolve("peer"), spanBytes);
        contenders.add(
                place == Place.RAM ? NbdLoad.of("nbdkit", List.of(Peers.nbdkit(cleanup, peerFile))) : Fio.on(peerFile));
        contenders.add(NbdLoad.of("qemu-nbd", List.of(Peers.qemuNbd(cleanup, peerFile, place))));

        // Java compiles its request paths meanwhile.
        writes.driver().drive(Load.random(4 * Tools.KIB, 30, 32), run.seconds(2));
        reads.driver().drive(Load.random(4 * Tools.KIB, 0, 1), run.seconds(1));
        reads.driver().drive(Load.random(4 * Tools.KIB, 0, 32), run.seconds(6));
        Tools.waitFor("Java's compiler to rest", () -> {
            double before = Proc.cpuSeconds(appliance.pid());
            Thread.sleep(500);
            return Proc.cpuSeconds(appliance.pid()) - before < 0.05;
        });
    }

    /** Hotblock, then nbdkit in RAM or else the bare device, then qemu-nbd. */
    List<Contender> contenders() {
        return List.copyOf(contenders);
    }
}
