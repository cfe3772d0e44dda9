package io.hotblock.e2e;

import static io.hotblock.e2e.Tools.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AdoptedDiskTest {
    private static final int SIZE_BYTES = 24 * MIB + 512;

    @Test
    void keepsItsBytesAndIsNeverStale(@TempDir Path folder) throws Exception {
        try (Appliance appliance = Appliance.start(folder)) {
            byte[] original = Tools.noise(SIZE_BYTES, 1);
            Path disk = Files.write(appliance.diskDir().resolve("old"), original);
            Api api = appliance.api();
            api.call("POST", "/virtual-disks", Map.of("name", "old", "adoptDisk", api.addDisk(disk, "hdd")));
            String url = api.export("old");
            api.setCache("old", "web-service", appliance.addFileDisk("ssd", 64 * MIB, "ssd"));
            api.repeatUntilHits("old", () -> assertServes(url, original));
            appliance.stop();
            assertThat(Arrays.mismatch(Files.readAllBytes(disk), original)).isEqualTo(-1);

            byte[] changed = Tools.noise(SIZE_BYTES, 2);
            Files.write(disk, changed, StandardOpenOption.WRITE);
            appliance.start();
            api.repeatUntilHits("old", () -> assertServes(url, changed));

            byte[] sector = Tools.noise(512, 3);
            try (NbdClient client = new NbdClient(url)) {
                client.write(MIB, sector, true);
            }
            System.arraycopy(sector, 0, changed, MIB, sector.length);
            Tools.waitFor(
                    "the host to be gone",
                    () -> api.get("/virtual-disks/old/connections").isEmpty());
            api.call("DELETE", "/virtual-disks/old", null);
            assertThat(Arrays.mismatch(Files.readAllBytes(disk), changed)).isEqualTo(-1);
        }
    }

    private static void assertServes(String url, byte[] expected) throws Exception {
        try (NbdClient client = new NbdClient(url)) {
            assertThat(client.sizeBytes()).isEqualTo(SIZE_BYTES);
            for (int at = 0; at < SIZE_BYTES; at += MIB) {
                byte[] part = Arrays.copyOfRange(expected, at, Math.min(at + MIB, SIZE_BYTES));
                assertThat(Arrays.mismatch(client.read(at, part.length), part))
                        .as("at %d", at)
                        .isEqualTo(-1);
            }
        }
    }
}
