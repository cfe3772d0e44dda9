package io.hotblock.storage.virtualdisk;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.StorageFixture;
import io.hotblock.TestAppliance.Reply;
import io.hotblock.hosts.nbd.RawClient;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.Disks;
import io.hotblock.storage.disk.Media;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class MovesTest extends StorageFixture {

    private static final String DISK = "/virtual-disks/vd";

    private Reply move(String pool) {
        return box.post(DISK + "/moves?wait=true", Map.of("pool", pool));
    }

    @Test
    void hostsAndTheCacheComeAlongAndTheOldPoolCanGoAtOnce() throws IOException {
        startEvaluation();
        virtualDisk("vd");
        pool("new", hdd("new")).ok();
        pool("tiny", register(file("tiny", 32 * MIB), "hdd")).ok();
        succeeded(setCache(
                "vd",
                Map.of(
                        "disks",
                        List.of(ssd("ssd", 64 * MIB)),
                        "mode",
                        "write-back",
                        "acceptUnprotected",
                        true,
                        "writeBackBytesPerSecond",
                        1)));
        hostIo("vd", "write -P 7 0 1M", "write -P 8 32M 16M");
        refused(move("vd-pool"), "invalid-request");
        refused(move("none"), "not-found");
        refused(move("tiny"), "not-enough-space");

        try (RawClient host = attach("vd")) {
            JsonNode moved = succeeded(box.post(DISK + "/moves?wait=true", Map.of("pool", "new", "thin", true)));
            assertThat(List.of(text(moved, "pool"), text(moved, "thin"), text(moved, "move")))
                    .containsExactly("new", "true", "");
            box.delete("/pools/vd-pool").ok();
            assertThat(host.read(0, 4096)).containsOnly(7);
        }
        assertThat(get(DISK + "/stats").path("dirtyBytes").asLong()).isPositive();
        // These go to the loop that it has stayed on, and the export to its new pool's.
        box.patch(DISK, Map.of("sizeBytes", GIB)).ok();
        hostIo("vd", "read -P 8 32M 16M", "write -P 9 1000M 1M");
        succeeded(box.delete(cacheOf("vd") + "?wait=true"));

        pool("third", hdd("third")).ok();
        succeeded(move("third"));
        hostIo("vd", "read -P 7 0 1M", "read -P 9 1000M 1M");
        box.delete(DISK).ok();
        box.restart();
        assertThat(get("/virtual-disks")).isEmpty();
        assertThat(each(get("/pools"), "provisionedBytes")).containsOnly("0");
    }

    @Test
    void anAdoptedDiskIsLetGoUntouched() throws IOException {
        String own = register(fileWithData("own"), "hdd");
        adopt("vd", own).ok();
        hostIo("vd", "write -P 5 1M 1M");
        byte[] before = Files.readAllBytes(path("own"));
        pool("p", hdd("hdd")).ok();

        assertThat(succeeded(move("p")).path("adoptDisk").isNull()).isTrue();
        assertThat(isFree(own)).isTrue();
        assertThat(box.dataDir().resolve("adopted")).isDirectoryNotContaining("glob:**.state");
        try (RawClient host = attach("vd")) {
            assertThat(host.write(0, new byte[512])).isZero();
        }
        assertThat(Arrays.mismatch(Files.readAllBytes(path("own")), before)).isEqualTo(-1);

        deleteDataFolder();
        box.start();
        succeeded(importPool("p"));
        assertThat(each(get("/exports"), "virtualDisk")).containsExactly("vd");
        hostIo("vd", "read -P 0 0 512", "read -P 90 512 3584", "read -P 5 1M 1M");
    }

    @Test
    void aRunningMoveGuardsBothPoolsAndCanBeCancelled() {
        pool("old", register(file("old", 500 * MIB), "hdd")).ok();
        carve("vd", "old", 400 * MIB).ok();
        hostIo("vd", "write -P 1 0 400M");
        Disk slow = box.bean(Disks.class).register(file("slow", 500 * MIB).toString(), Media.HDD, true);
        pool("slow", slow.id().toString()).ok();

        String job = "/jobs/"
                + text(box.post(DISK + "/moves", Map.of("pool", "slow")).ok(), "id");
        assertThat(get(DISK).at("/move/pool").asString()).isEqualTo("slow");
        refused(move("slow"), "busy");
        refused(box.patch(DISK, Map.of("sizeBytes", 401 * MIB)), "busy");
        refused(box.patch(DISK, Map.of("thin", true)), "busy");
        refused(box.patch(DISK, Map.of("name", "other")), "busy");
        refused(box.delete(DISK), "busy");
        refused(box.delete("/pools/slow"), "busy");
        refused(box.delete("/pools/old"), "not-empty");
        box.post(job + "/cancellation").ok();

        assertThat(text(get(job + "?wait=true"), "state")).isEqualTo("cancelled");
        assertThat(text(get(DISK), "pool")).isEqualTo("old");
        box.delete("/pools/slow").ok();
        hostIo("vd", "read -P 1 0 400M");
    }
}
