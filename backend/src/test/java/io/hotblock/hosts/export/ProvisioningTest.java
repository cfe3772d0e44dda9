package io.hotblock.hosts.export;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.StorageFixture;
import io.hotblock.TestAppliance.Reply;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ProvisioningTest extends StorageFixture {
    private Reply provision(long sizeBytes, String allowed) {
        return box.post(
                "/exported-virtual-disks",
                Map.of(
                        "virtualDisk", Map.of("name", "db", "pool", "tank", "sizeBytes", sizeBytes),
                        "export", Map.of("protocols", List.of("nbd"), "allow", List.of(allowed))));
    }

    @Test
    void bothAreMadeOrNeither() {
        box.post("/pools", Map.of("name", "tank", "raid", "raid0", "disks", List.of(hdd("a"))))
                .ok();
        assertThat(text(provision(MIB, "a host").json(), "field")).isEqualTo("export.allow");
        assertThat(text(provision(1, "127.0.0.1").json(), "field")).isEqualTo("virtualDisk.sizeBytes");
        Reply tooLarge = provision(1024 * GIB, "127.0.0.1");
        refused(tooLarge, "not-enough-space");
        assertThat(tooLarge.detail()).contains("1.1 TB").doesNotContainPattern("\\d{5}");
        assertThat(get("/virtual-disks")).isEmpty();
        assertThat(get("/exports")).isEmpty();

        assertThat(text(provision(MIB, "127.0.0.1").ok(), "name")).isEqualTo("db");
        refused(provision(MIB, "127.0.0.2"), "already-exists");
        assertThat(get("/virtual-disks/db/export").path("allow").toString()).contains("127.0.0.1");
    }
}
