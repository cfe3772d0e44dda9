package io.hotblock.storage.disk;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.storage.disk.DiskView.DiskContent;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class DiskViewTest {
    @Test
    void aReplacedDiskHasNothingToImport() {
        UUID id = UUID.randomUUID();
        var member = new DiskUse(DiskUse.Role.POOL, UUID.randomUUID(), "tank");
        var unused = new Disk(id, "/dev/sdb", Media.HDD, 0, 512, null, false, member.labelOf(id), null);

        assertThat(DiskContent.of(unused, false).importable()).isTrue();
        assertThat(DiskContent.of(unused, true).importable()).isFalse();
        assertThat(DiskContent.of(unused, true).description()).startsWith("an outdated label");
        assertThat(DiskContent.of(unused.withUse(member), true).description()).startsWith("part of");
    }
}
