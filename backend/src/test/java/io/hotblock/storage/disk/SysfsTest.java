package io.hotblock.storage.disk;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SysfsTest {
    @TempDir
    private Path root;

    private Device device(String folder, String number, Map<String, String> attributes) throws IOException {
        Path self = Files.createDirectories(root.resolve("devices").resolve(folder));
        Files.writeString(self.resolve("dev"), number + "\n");
        for (var attribute : attributes.entrySet()) {
            Path file = self.resolve(attribute.getKey());
            Files.createDirectories(file.getParent());
            Files.writeString(file, attribute.getValue() + "\n");
        }
        Files.createSymbolicLink(
                Files.createDirectories(root.resolve("dev/block")).resolve(number), self);
        return new Sysfs(root).describe("/dev/" + self.getFileName(), number);
    }

    @Test
    void describesADiskAndItsPartitions() throws IOException {
        Device disk = device(
                "sdx",
                "4000:0",
                Map.of("size", "2048", "queue/rotational", "0", "device/model", "Fast 480  ", "device/wwid", "naa.5"));
        Device first = device("sdx/sdx1", "4000:1", Map.of("partition", "1", "uevent", "PARTN=1\nPARTUUID=ab-01"));
        Device second = device("sdx/sdx2", "4000:2", Map.of("partition", "2"));

        assertThat(disk.sizeBytes()).isEqualTo(1 << 20);
        assertThat(disk.hardware()).isEqualTo(new Disk.Hardware(DiskKind.DEVICE, "Fast 480", null, "naa.5"));
        assertThat(first.hardware()).isEqualTo(new Disk.Hardware(DiskKind.PARTITION, "Fast 480", null, "ab-01"));
        assertThat(first.media()).isEqualTo(Media.SSD);
        assertThat(first.overlaps(disk) && disk.overlaps(second)).isTrue();
        assertThat(first.overlaps(second)).isFalse();
    }

    @Test
    void twoPathsToOneWwnAreOneDisk() throws IOException {
        Device one = device("sdx", "4000:0", Map.of("device/wwid", "naa.5"));
        assertThat(device("sdy", "4000:16", Map.of("device/wwid", "naa.5")).overlaps(one))
                .isTrue();
        assertThat(device("sdz", "4000:32", Map.of("device/wwid", "naa.6")).overlaps(one))
                .isFalse();
    }

    @Test
    void aDiskIsHeldThroughItsPartition() throws IOException {
        assertThat(device("sdx", "4000:0", Map.of()).held()).isFalse();
        device(
                "sdx/sdx1",
                "4000:1",
                Map.of("partition", "1", "holders/dm-3/dm/name", "vg-home", "holders/dm-3/dm/uuid", "LVM-abc"));
        assertThat(new Sysfs(root).describe("/dev/sdx", "4000:0").holder())
                .isEqualTo("has a partition, /dev/sdx1, that is held by the LVM volume /dev/mapper/vg-home");
    }

    @Test
    void aLogicalVolumeLiesWithinItsDisk() throws IOException {
        Device disk = device("sdx", "4000:0", Map.of("device/wwid", "naa.5"));
        Device other = device("sdy", "4000:16", Map.of());
        device("sdx/sdx1", "4000:1", Map.of("partition", "1"));
        Path slaves = Files.createDirectories(root.resolve("devices/dm-0/slaves"));
        Files.createSymbolicLink(slaves.resolve("sdx1"), root.resolve("devices/sdx/sdx1"));
        Device volume = device("dm-0", "4001:0", Map.of("dm/uuid", "LVM-abc"));
        assertThat(disk.contains(volume)).isTrue();
        assertThat(other.contains(volume) || volume.contains(disk)).isFalse();
    }

    @Test
    void refusesADriveThatMustBeWrittenInOrder() throws IOException {
        assertThat(device("sdx", "4000:0", Map.of("queue/zoned", "host-aware")).path())
                .isEqualTo("/dev/sdx");
        assertThatThrownBy(() -> device("sdy", "4000:16", Map.of("queue/zoned", "host-managed")))
                .hasMessageContaining("host-managed zoned drive");
    }

    @Test
    void aGlanceSeesAnotherArrivalAndAnotherSize() throws IOException {
        device("sdx", "4000:0", Map.of("diskseq", "7"));
        Device part = device("sdx/sdx1", "4000:1", Map.of("partition", "1", "size", "2048"));
        var sysfs = new Sysfs(root);
        assertThat(sysfs.seemsUnchanged(part, "4000:1")).isTrue();

        Files.writeString(root.resolve("devices/sdx/diskseq"), "8");
        assertThat(sysfs.seemsUnchanged(part, "4000:1")).isFalse();
        Device returned = sysfs.describe(part.path(), "4000:1");
        Files.writeString(root.resolve("devices/sdx/sdx1/size"), "0");
        assertThat(sysfs.seemsUnchanged(returned, "4000:1")).isFalse();
    }

    @Test
    void findsADeviceByAnyNameWhereItsNumberIsHidden() throws IOException {
        Device disk = device("sdx", "4000:0", Map.of("size", "2048"));
        device("sdy", "4000:16", Map.of("size", "4096"));
        Path all = Files.createDirectories(root.resolve("class/block"));
        Files.move(root.resolve("dev/block/4000:0"), all.resolve("sdx"));
        Files.move(root.resolve("dev/block/4000:16"), all.resolve("sdy"));

        assertThat(new Sysfs(root).describe("/dev/sdx", "4000:0")).isEqualTo(disk);
        assertThat(new Sysfs(root).describe("/dev/sdy", "4000:0").sizeBytes()).isEqualTo(disk.sizeBytes());
    }

    @Test
    void splitsLargeDeviceNumbers() {
        assertThat(Sysfs.number(0x801)).isEqualTo("8:1");
        assertThat(Sysfs.number(0x11032c)).isEqualTo("259:300");
    }
}
