package io.hotblock.storage.virtualdisk;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hotblock.StorageFixture;
import io.hotblock.hosts.iscsi.RawInitiator;
import io.hotblock.hosts.nbd.RawClient;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.simple.JdbcClient;
import tools.jackson.databind.JsonNode;

class ThinTest extends StorageFixture {

    private static final String DISK = "/virtual-disks/vd";
    private static final int SPACE_ALLOCATION_FAILED = 0x072707;

    private long usedBytes() {
        return get(DISK).path("usedBytes").asLong();
    }

    @Test
    void aFullPoolFailsOnlyTheWritesThatNeedSpace() throws IOException {
        pool("p", register(file("hdd", 64 * MIB), "hdd")).ok();
        carve("kept", "p", 8 * MIB).ok();
        refused(carve("vd", "p", 100 * GIB), "not-enough-space");
        assertThat(thin("vd", "p", 100 * GIB).ok().path("usedBytes").asLong()).isZero();
        JsonNode export = box.put(
                        DISK + "/export", Map.of("protocols", List.of("nbd", "iscsi"), "allow", List.of("127.0.0.1")))
                .ok();
        byte[] data = "thin".repeat(1 << 18).getBytes(StandardCharsets.US_ASCII);

        try (RawClient nbd = attach("vd");
                RawInitiator scsi = new RawInitiator(text(export, "iscsiUrl"), "iqn.2000-01.test:a", 1).ready()) {
            long written = 0;
            int error;
            while ((error = nbd.write(written * GIB, data)) == 0) {
                written++;
            }
            assertThat(error).isEqualTo(RawClient.ENOSPC);
            assertThat(usedBytes()).isEqualTo(written * MIB).isGreaterThan(16 * MIB);
            assertThat(scsi.write(99 * GIB / 512, Arrays.copyOf(data, 512)).sense)
                    .isEqualTo(SPACE_ALLOCATION_FAILED);
            assertThat(text(get(DISK), "state")).isEqualTo("online");
            assertThat(nbd.write(0, data)).isZero();
            assertThat(nbd.read((written - 1) * GIB, data.length)).isEqualTo(data);
            hostIo("kept", "write -P 3 0 8M", "read -P 3 0 8M");

            assertThat(nbd.call(RawClient.TRIM, 0, 0, data.length)).isZero();
            long fullBytes = written * MIB;
            await().until(() -> usedBytes() < fullBytes);
            scsi.write(99 * GIB / 512, Arrays.copyOf(data, 512)).good();
        }
    }

    @Test
    void aDiskBecomesThinAndThickAndAChangeIsCheckedWhole() {
        pool("p", hdd("hdd")).ok();
        carve("vd", "p", 64 * MIB).ok();
        hostIo("vd", "write -P 1 8M 2M");
        assertThat(usedBytes()).isEqualTo(64 * MIB);
        refused(box.patch(DISK, Map.of("sizeBytes", GIB)), "not-enough-space");
        refused(box.patch(DISK, Map.of("thin", true, "sizeBytes", 512)), "invalid-request");
        assertThat(get(DISK).path("thin").asBoolean()).isFalse();

        box.patch(DISK, Map.of("thin", true)).ok();
        assertThat(usedBytes()).isEqualTo(2 * MIB);
        refused(box.patch(DISK, Map.of("thin", false, "sizeBytes", GIB, "name", "other")), "not-enough-space");
        assertThat(get(DISK).path("sizeBytes").asLong()).isEqualTo(64 * MIB);
        box.patch(DISK, Map.of("thin", false, "sizeBytes", 128 * MIB)).ok();
        assertThat(usedBytes()).isEqualTo(128 * MIB);
        box.patch(DISK, Map.of("thin", true, "sizeBytes", GIB)).ok();

        // As after a kill between the label and the record.
        box.bean(JdbcClient.class).sql("update virtual_disk set thin = false").update();
        box.restart();
        assertThat(get(DISK).path("thin").asBoolean()).isTrue();
        hostIo("vd", "read -P 1 8M 2M", "read -P 0 1000M 2M");

        String own = hdd("own");
        refused(box.post("/virtual-disks", Map.of("name", "own", "adoptDisk", own, "thin", true)), "invalid-request");
        assertThat(adopt("own", own).ok().path("usedBytes").isNull()).isTrue();
        refused(box.patch("/virtual-disks/own", Map.of("thin", true)), "invalid-request");
    }
}
