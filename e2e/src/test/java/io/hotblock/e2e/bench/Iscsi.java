package io.hotblock.e2e.bench;

import io.hotblock.e2e.Api;
import io.hotblock.e2e.Appliance;
import io.hotblock.e2e.Cleanup;
import io.hotblock.e2e.Ports;
import io.hotblock.e2e.Tools;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Hits and durable writes of a mirrored write-back cache over iSCSI, beside tgt. */
final class Iscsi {
    private static final String TARGET = "iqn.2000-01.invalid:peer";
    private static final String DISK = "vd";
    private static final Load READS = Load.random(4 * Tools.KIB, 0, 32);
    private static final Load WRITES = Load.random(4 * Tools.KIB, 100, 32).durable();

    private Iscsi() {}

    static String measure(Run run, Cleanup unused) throws Exception {
        run.closeStage();
        List<Race> races = new ArrayList<>();
        for (Place place : Place.values()) {
            try (Cleanup cleanup = run.scope()) {
                races.addAll(race(run, cleanup, place));
            }
        }
        return Table.ofRates("4 KiB, depth 32", races).toString();
    }

    private static List<Race> race(Run run, Cleanup cleanup, Place place) throws Exception {
        Path folder = run.folder(cleanup, place);
        long sizeBytes = run.bytes(512);
        Appliance appliance = cleanup.add(Appliance.start(folder));
        Api api = appliance.api();
        Disks.ofNoise(appliance, DISK, sizeBytes);
        // A write into a hole of a file costs an allocation that no SSD and no peer has, so the cache is nearly full.
        Disks.cache(
                appliance, DISK, 2, sizeBytes, Map.of("mode", "write-back", "mirror", true, "dirtyLimitPercent", 90));
        Disks.warm(api, DISK);
        Contender reader = IscsiLoad.of(Stage.HOTBLOCK, api.exportOverIscsiToo(DISK), appliance.pid())
                .checked(api, DISK, Evidence::ofHits);
        // What is left dirty would be written back in tgt's round, at tgt's cost.
        Contender writer = reader.then(() -> Disks.writeBack(api, DISK));
        Contender peer = tgt(cleanup, Disks.noiseFile(folder.resolve("peer"), sizeBytes), place);

        // Java compiles each path in a round that does not count.
        reader.driver().drive(READS, run.seconds(3));
        Proc.awaitRest(appliance.pid());
        Race reads = Race.of(run, List.of(reader, peer), READS, 3, 1);
        writer.driver().drive(WRITES, run.seconds(3));
        Proc.awaitRest(appliance.pid());
        Race writes = Race.of(run, List.of(writer, peer), WRITES, 3, 0.7);
        return List.of(reads.named("Reads " + place.words), writes.named("Durable writes " + place.words));
    }

    private static Contender tgt(Cleanup cleanup, Path file, Place place) throws Exception {
        int port = Ports.reserve();
        // With a control socket of its own, it leaves the machine's tgtd alone.
        Path socket = file.resolveSibling("tgt");
        Process server = Tools.spawn(
                cleanup,
                "env",
                "TGT_IPC_SOCKET=" + socket,
                "tgtd",
                "-f",
                "-C",
                1,
                "--iscsi",
                "portal=127.0.0.1:" + port);
        Tools.waitFor("tgtd", () -> Files.exists(Path.of(socket + ".1")) || !server.isAlive());
        administer(socket, "--mode=target", "--op=new", "--targetname=" + TARGET);
        List<String> unit =
                new ArrayList<>(List.of("--mode=logicalunit", "--op=new", "--lun=1", "--backing-store=" + file));
        if (place == Place.DEVICE) {
            unit.add("--bsoflags=direct");
        }
        administer(socket, unit.toArray(String[]::new));
        administer(socket, "--mode=target", "--op=bind", "--initiator-address=127.0.0.1");
        return IscsiLoad.of("tgt", "iscsi://127.0.0.1:" + port + "/" + TARGET + "/1", server.pid());
    }

    private static void administer(Path socket, String... words) throws Exception {
        Stream<String> program =
                Stream.of("env", "TGT_IPC_SOCKET=" + socket, "tgtadm", "-C", "1", "--lld=iscsi", "--tid=1");
        Tools.run(Stream.concat(program, Stream.of(words)).toArray());
    }
}
