package io.hotblock.storage.snapshot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hotblock.hosts.nbd.RawClient;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.simple.JdbcClient;

class SnapshotLocksTest extends SnapshotFixture {
    private static final String LOCKED = "snapshot-locked";

    private Instant until;

    @BeforeEach
    void makeLockedSnapshot() {
        virtualDisk("vd");
        hostIo("vd", "write -P 1 0 1M");
        take("kept").ok();
        refused(lock("kept", now().minusSeconds(1)), "invalid-request");
        refused(lock("kept", now().plus(Duration.ofDays(367))), "invalid-request");
        refused(lock("kept", Instant.MAX), "invalid-request");
        until = now().plus(Duration.ofDays(2)).truncatedTo(ChronoUnit.SECONDS);
        assertThat(text(lock("kept", until).ok(), "lockedUntil")).isEqualTo(until.toString());
    }

    @Test
    void nothingDeletesItBeforeItsDateAlsoWhileItsPoolIsAway() throws IOException {
        refused(lock("kept", until.minusSeconds(1)), LOCKED);
        refused(box.patch(SNAPSHOTS + "/kept", "{\"lockedUntil\": null}"), "invalid-request");
        lock("kept", until.plusSeconds(60)).ok();
        refused(box.delete(SNAPSHOTS + "/kept"), LOCKED);
        refused(box.delete(DISK), LOCKED);
        refused(box.delete("/pools/vd-pool"), "not-empty");
        try (RawClient host = attach("vd")) {
            assertThat(host.read(0, 4096)).containsOnly(1);
        }

        pool("other", hdd("other")).ok();
        succeeded(box.post(DISK + "/moves?wait=true", Map.of("pool", "other")));
        refused(box.delete(SNAPSHOTS + "/kept"), LOCKED);
        box.delete("/pools/vd-pool").ok();

        box.stop();
        pull("other");
        box.start();
        assertThat(text(get(DISK), "lockedUntil"))
                .isEqualTo(until.plusSeconds(60).toString());
        refused(box.delete(DISK), LOCKED);
        refused(box.delete(DISK + "?discardDirtyData=true"), LOCKED);
        putBack("other");
        awaitState(DISK, "online");

        box.advanceClock(Duration.ofDays(3));
        assertThat(get(SNAPSHOTS + "/kept").path("locked").asBoolean()).isFalse();
        box.delete(DISK).ok();
        box.delete("/pools/other").ok();
    }

    @Test
    void theLabelsHoldItWhereTheStoreKnowsNothing() throws IOException {
        // As in a copy of the store from while the virtual disk was being made.
        JdbcClient store = box.bean(JdbcClient.class);
        store.sql("insert into virtual_disk_leftover select id, pool_id, null from virtual_disk")
                .update();
        store.sql("delete from virtual_disk").update();
        box.restart();
        await().until(() -> box.get(DISK).status() == 200);
        awaitState(DISK, "online");
        assertThat(names()).containsExactly("kept");

        // And from while the pool was.
        store = box.bean(JdbcClient.class);
        store.sql("delete from virtual_disk").update();
        store.sql("delete from pool").update();
        box.restart();
        String member = text(get("/disks").get(0), "id");
        await().until(() -> isFree(member));

        refused(
                box.post("/pools", Map.of("name", "new", "raid", "raid0", "disks", List.of(member), "wipe", true)),
                LOCKED);
        refused(box.put("/spares", Map.of("disks", List.of(member), "wipe", true)), LOCKED);
        box.delete("/disks/" + member).ok();
        refused(box.post("/disks", Map.of("path", path("vd-hdd").toString(), "ignoreLabel", true)), LOCKED);

        succeeded(importPool("vd-pool"));
        refused(box.delete(DISK), LOCKED);
        hostIo("vd", "read -P 1 0 1M");
    }
}
