package io.hotblock.e2e;

import static io.hotblock.e2e.Tools.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KilledQualificationTest {
    @Test
    void fioDiesWithTheServiceAndTheNextStartWritesNothing(@TempDir Path folder) throws Exception {
        try (Appliance appliance = Appliance.start(folder)) {
            Path disk = Files.write(appliance.diskDir().resolve("ssd"), Tools.noise(24 * MIB, 1));
            Api api = appliance.api();
            String route = "/disks/" + api.addDisk(disk, "ssd");
            api.send(
                    "POST",
                    route + "/qualifications",
                    Map.of("confirm", disk.toString(), "wipe", true, "roundSeconds", 600));
            ProcessHandle service = ProcessHandle.of(appliance.pid()).orElseThrow();
            Tools.waitFor("fio to start", () -> service.descendants().anyMatch(KilledQualificationTest::runsFio));
            List<ProcessHandle> children = service.descendants()
                    .filter(KilledQualificationTest::runsFio)
                    .toList();
            try {
                // Stopped, it cannot end by itself.
                Tools.signal("STOP", children.get(0).pid());
                appliance.kill();
                Tools.waitFor("fio to die", () -> children.stream().noneMatch(KilledQualificationTest::runsFio));
            } finally {
                children.forEach(ProcessHandle::destroyForcibly);
            }
            byte[] left = Files.readAllBytes(disk);
            assertThat(Arrays.copyOf(left, 4 * MIB)).containsOnly(0);

            byte[] newData = Tools.noise(24 * MIB, 2);
            Files.write(disk, newData);
            appliance.start();
            Tools.waitFor(
                    "the disk to be free", () -> api.get(route).path("usedBy").isNull());
            assertThat(Arrays.mismatch(Files.readAllBytes(disk), newData)).isEqualTo(-1);
        }
    }

    /** One that has died but is not yet reaped has no command. */
    private static boolean runsFio(ProcessHandle process) {
        return process.info().command().orElse("").endsWith("/fio");
    }
}
