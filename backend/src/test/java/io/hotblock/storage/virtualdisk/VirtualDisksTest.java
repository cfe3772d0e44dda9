package io.hotblock.storage.virtualdisk;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.StorageFixture;
import io.hotblock.TestAppliance.Reply;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class VirtualDisksTest extends StorageFixture {
    private Reply grow(String name, long sizeBytes) {
        return box.patch("/virtual-disks/" + name, Map.of("sizeBytes", sizeBytes));
    }

    @Test
    void growsWithItsDataAndFreesItsSpace() {
        virtualDisk("vd");
        long freeBytes = get("/pools/vd-pool").path("freeBytes").asLong();
        hostIo("vd", "write -P 7 0 1M");
        refused(grow("vd", MIB), "invalid-request");
        refused(grow("vd", GIB), "not-enough-space");
        assertThat(grow("vd", 128 * MIB).ok().path("sizeBytes").asLong()).isEqualTo(128 * MIB);
        hostIo("vd", "read -P 7 0 1M", "read -P 0 127M 1M");

        box.delete("/virtual-disks/vd").ok();
        assertThat(get("/pools/vd-pool").path("freeBytes").asLong()).isEqualTo(freeBytes + 64 * MIB);
        carve("vd", "vd-pool", MIB).ok();
        hostIo("vd", "read -P 0 0 1M");
    }

    @Test
    void aRefusedVirtualDiskLeavesNothingBehind() {
        virtualDisk("vd");
        refused(carve("vd", "vd-pool", MIB), "already-exists");
        refused(carve("x", "vd-pool", GIB), "not-enough-space");
        refused(carve("x", "vd-pool", Long.MAX_VALUE - 511), "invalid-request");
        refused(carve("x", "vd-pool", 1000), "invalid-request");
        refused(carve("x", "vd-pool", -512), "invalid-request");
        refused(carve("x", "other", MIB), "not-found");
        refused(box.post("/virtual-disks", Map.of("name", "x")), "invalid-request");
        assertThat(box.bean(VirtualDisks.class).leftovers()).isEmpty();
        box.restart();
        assertThat(each(get("/virtual-disks"), "name")).containsExactly("vd");
    }

    @Test
    void adoptsADiskAndGivesItBackUnchanged() throws IOException {
        Path copy = Files.copy(fileWithData("old"), folder.resolve("copy"));
        String disk = register(path("old"), "hdd");
        assertThat(adopt("vd", disk).ok().path("sizeBytes").asLong()).isEqualTo(64 * MIB);
        refused(adopt("again", disk), "disk-in-use");
        refused(grow("vd", GIB), "invalid-request");
        box.restart();
        hostIo("vd", "read -P 0x5a 0 4k");

        box.delete("/virtual-disks/vd").ok();
        assertThat(isFree(disk)).isTrue();
        assertThat(box.dataDir().resolve("adopted")).isEmptyDirectory();
        assertThat(Files.mismatch(path("old"), copy)).isEqualTo(-1);
    }

    @Test
    void doesNotAdoptAPartOfAPool() throws IOException {
        String disk = hdd("a");
        pool("p", disk).ok();
        Files.copy(path("a"), folder.resolve("labelled"));
        box.delete("/pools/p").ok();
        Files.delete(path("a"));
        Files.move(folder.resolve("labelled"), path("a"));

        Reply reply = adopt("vd", disk);
        refused(reply, "disk-in-use");
        assertThat(reply.detail()).contains("pool \"p\"");
        assertThat(isFree(disk)).isTrue();
    }

    @Test
    void countsWhatHostsDo() {
        virtualDisk("vd");
        hostIo("vd", "write 0 64k", "read 0 8k");
        JsonNode stats = get("/virtual-disks/vd/stats");
        assertThat(stats.path("writeBytes").asLong()).isEqualTo(65536);
        assertThat(stats.path("readBytes").asLong()).isEqualTo(8192);
        assertThat(box.get("/actuator/prometheus").text())
                .contains("hotblock_write_bytes_total{virtual_disk=\"vd\"} 65536");
        box.delete("/virtual-disks/vd").ok();
        assertThat(box.get("/actuator/prometheus").text()).doesNotContain("virtual_disk=\"vd\"");
    }
}
