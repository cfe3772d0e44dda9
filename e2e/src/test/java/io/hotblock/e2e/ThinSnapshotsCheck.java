package io.hotblock.e2e;

import static io.hotblock.e2e.Tools.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.e2e.bench.PacedDisk;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Counts the hard disk bytes of first writes after a snapshot, beside Linux's dm-thin. `make guest-test` runs this. */
class ThinSnapshotsCheck {
    private static final int SIZE_BYTES = 64 * MIB;

    @Test
    void firstWritesMoveFewerBytesThanWithDmThin(@TempDir Path folder) throws Exception {
        try (Cleanup cleanup = new Cleanup();
                Appliance appliance = Appliance.start(folder)) {
            PacedDisk hdd = PacedDisk.inside(cleanup, appliance, "hdd");
            Api api = appliance.api();
            api.addVirtualDisk("vd", SIZE_BYTES, api.addDisk(hdd.file(), "hdd"));
            List<String> hardware =
                    new ArrayList<>(List.of("-nic", Guest.network(Guest.nbdAt("10.0.2.100", appliance.nbdPort()))));
            for (String name : List.of("thin-metadata", "thin-data")) {
                Path file = Tools.sparseFile(folder.resolve(name), 2 * SIZE_BYTES);
                hardware.addAll(List.of("-drive", "file=" + file + ",format=raw,if=virtio"));
            }
            try (Guest guest = new Guest(Map.of("SCENARIO", "snapshots"), hardware)) {
                long thinBytes = Long.parseLong(guest.await("dm-thin moved"));
                guest.await("take a snapshot");
                api.snapshot("vd", "one");
                PacedDisk.awaitQuiet(List.of(hdd));
                long beforeBytes = hdd.movedBytes();
                guest.proceed();
                guest.await("written");
                long writingBytes = hdd.movedBytes() - beforeBytes;
                PacedDisk.awaitQuiet(List.of(hdd));
                long allBytes = hdd.movedBytes() - beforeBytes;
                guest.proceed();
                guest.await("passed");
                System.out.printf(
                        "1 MiB of first writes moved %,d bytes with dm-thin. With Hotblock it moved %,d, and %,d once idle.%n",
                        thinBytes, writingBytes, allBytes);
                assertThat(writingBytes).isBetween((long) MIB, thinBytes / 4);
                assertThat(allBytes).isLessThan(thinBytes);
            }
        }
    }
}
