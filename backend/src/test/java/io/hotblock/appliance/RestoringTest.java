package io.hotblock.appliance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hotblock.StorageFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.simple.JdbcClient;

class RestoringTest extends StorageFixture {
    private static final String DISK = "/virtual-disks/vd";

    private String first;
    private String ssd;

    @BeforeEach
    void makeCachedVirtualDisk() {
        first = hdd("first");
        ssd = ssd("ssd", 256 * MIB);
        pool("p", first, hdd("second")).ok();
        carve("vd", "p", 64 * MIB).ok();
        startEvaluation();
        succeeded(setCache("vd", Map.of("disks", List.of(ssd))));
        hostIo("vd", "write -P 9 0 8M");
    }

    /** Restarts with the store as a crash at some point of a change would leave it. */
    private void restartAfter(String... statements) {
        for (String statement : statements) {
            box.bean(JdbcClient.class).sql(statement).update();
        }
        box.restart();
    }

    private void restartWithout(String name) throws IOException {
        box.stop();
        Files.move(path(name), folder.resolve("away"));
        box.start();
    }

    @Test
    void findsDisksThatTradedPaths() throws IOException {
        box.stop();
        Files.move(path("first"), path("moved"));
        Files.move(path("ssd"), path("first"));
        Files.move(path("second"), path("ssd"));
        box.start();
        assertThat(text(get("/disks/" + first), "path")).endsWith("moved");
        assertThat(text(get(cacheOf("vd")), "state")).isEqualTo("online");
        hostIo("vd", "read -P 9 0 8M");
    }

    @Test
    void aPoolWaitsForItsDisk() throws IOException {
        restartWithout("first");
        assertThat(text(get("/pools/p"), "state")).isEqualTo("offline");
        assertThat(text(get(DISK), "error")).contains("first is missing");
        refused(carve("other", "p", MIB), "offline");
        refused(setCache("vd", Map.of("disks", List.of(ssd))), "offline");

        Files.move(folder.resolve("away"), path("back"));
        awaitState(DISK, "online");
        hostIo("vd", "read -P 9 0 8M");
    }

    @Test
    void anOfflinePoolCanBeDeleted() throws IOException {
        restartWithout("first");
        box.delete(DISK).ok();
        box.delete("/pools/p").ok();
        box.delete("/disks/" + first).ok();
        pool("new", each(get("/disks"), "id").toArray(String[]::new)).ok();
    }

    @Test
    void aVirtualDiskDeletedWhileOfflineStaysDeleted() throws IOException {
        long freeBytes = get("/pools/p").path("freeBytes").asLong();
        restartWithout("first");
        box.delete(DISK).ok();
        Files.move(folder.resolve("away"), path("first"));
        await().until(() -> get("/pools/p").path("freeBytes").asLong(0) == freeBytes + 64 * MIB);
        assertThat(get("/virtual-disks")).isEmpty();
    }

    @Test
    void servesOnWithoutTheSsdAndTakesItBackEmpty() throws IOException {
        hostIo("vd", "read 0 1M", "read 0 1M");
        restartWithout("ssd");
        assertThat(text(get(cacheOf("vd")), "state")).isEqualTo("offline");
        hostIo("vd", "write -P 4 0 1M");

        Files.move(folder.resolve("away"), path("ssd"));
        assertThat(text(succeeded(setCache("vd", Map.of("disks", List.of(ssd)))), "state"))
                .isEqualTo("online");
        hostIo("vd", "read -P 4 0 1M");
    }

    @Test
    void aResizedDiskIsNamedAndServesAgainOnceUndone() throws IOException {
        adopt("old", register(fileWithData("old"), "hdd")).ok();
        box.stop();
        file("old", 48 * MIB);
        box.start();
        assertThat(text(get("/virtual-disks/old"), "error")).contains("50.3 MB");
        file("old", 64 * MIB);
        awaitState("/virtual-disks/old", "online");
    }

    @Test
    void theStoreFollowsTheLabels() {
        restartAfter("update virtual_disk set size_bytes = 512, cache = null");
        assertThat(get(DISK).path("sizeBytes").asLong()).isEqualTo(64 * MIB);
        assertThat(text(get(cacheOf("vd")), "state")).isEqualTo("online");

        succeeded(box.delete(cacheOf("vd") + "?wait=true"));
        restartAfter("delete from virtual_disk");
        hostIo("vd", "read -P 9 0 8M");
    }

    @Test
    void clearsAwayAHalfMadeVirtualDiskAndPool() {
        restartAfter(
                "insert into virtual_disk_leftover (id, pool_id) select id, pool_id from virtual_disk",
                "delete from virtual_disk");
        assertThat(get("/virtual-disks")).isEmpty();
        await().until(() -> get("/pools/p"), pool -> pool.path("freeBytes").equals(pool.path("capacityBytes")));

        restartAfter("delete from pool");
        assertThat(get("/pools")).isEmpty();
        pool("new", each(get("/disks"), "id").toArray(String[]::new)).ok();
    }

    @Test
    void freesAnSsdThatAnInterruptedJobHadClaimed() {
        String spare = ssd("spare", 64 * MIB);
        restartAfter("update disk set use_role = 'CACHE', use_name = 'vd', use_owner = (select id from virtual_disk)"
                + " where path like '%/spare'");
        assertThat(isFree(spare)).isTrue();
        assertThat(isFree(ssd)).isFalse();
    }
}
