package io.hotblock.storage.virtualdisk;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hotblock.Labels;
import io.hotblock.StorageFixture;
import io.hotblock.platform.store.Store;
import io.hotblock.platform.store.StorePool;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.jdbc.core.simple.JdbcClient;
import tools.jackson.databind.JsonNode;

/**
 * Each test makes a whole move from the pool "old" or an adopted disk to the pool "new", puts back what had not changed
 * yet at some point of it, and sets the labels' marks as they stood then. The virtual disk has dirty data throughout.
 */
class MoveRecoveryTest extends StorageFixture {

    private static final String DISK = "/virtual-disks/vd";

    private UUID id;
    private String newPool;

    private void moveAndStop(boolean isAdopted) throws IOException {
        startEvaluation();
        if (isAdopted) {
            box.post(
                            "/virtual-disks",
                            Map.of(
                                    "name",
                                    "vd",
                                    "adoptDisk",
                                    register(file("old", 32 * MIB), "hdd"),
                                    "exclusive",
                                    true))
                    .ok();
        } else {
            pool("old", register(file("old", 64 * MIB), "hdd")).ok();
            carve("vd", "old", 32 * MIB).ok();
        }
        newPool = text(pool("new", register(file("new", 64 * MIB), "hdd")).ok(), "id");
        id = UUID.fromString(text(get(DISK), "id"));
        hostIo("vd", "write -P 1 0 32M");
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
        hostIo("vd", "write -P 2 0 1M", "write -P 2 20M 1M");
        box.bean(Moves.class).setRunning(id, true);
        box.bean(Moves.class).record(id, UUID.fromString(newPool));
        box.stop();
        for (Path each : List.of(box.dataDir(), path("old"), path("ssd"))) {
            keepCopy(each);
        }

        // This start meets a move of which the engine had not heard yet.
        box.start();
        awaitState(DISK, "online");
        succeeded(box.post(DISK + "/moves?wait=true", Map.of("pool", "new")));
        box.stop();
        putCopyBack(box.dataDir());
    }

    private void leaveTheCopyArriving() throws IOException {
        Labels.editVirtualDisk(path("new"), record -> record.put("isArriving", true));
    }

    private void leaveTheOriginal(boolean hasMoved) throws IOException {
        putCopyBack(path("old"));
        if (hasMoved) {
            Labels.editVirtualDisk(path("old"), record -> record.put("movedTo", newPool));
        } else {
            putCopyBack(path("ssd"));
        }
    }

    private void startWithout(String disk) throws IOException {
        Files.move(path(disk), folder.resolve(disk));
        box.start();
    }

    private void bringBack(String disk) throws IOException {
        Files.move(folder.resolve(disk), path(disk));
    }

    private void assertWholeIn(String pool) {
        await().until(() -> each(get("/virtual-disks"), "state").equals(List.of("online")));
        assertThat(text(get(DISK), "pool")).isEqualTo(pool);
        assertThat(get(DISK + "/stats").path("dirtyBytes").asLong()).isPositive();
        get(DISK + "/export");
        hostIo("vd", "read -P 2 0 1M", "read -P 1 1M 19M", "read -P 2 20M 1M");
        await().until(() -> get("/pools")
                .valueStream()
                .allMatch(each -> each.path("moveRemains").isEmpty()));
    }

    @Test
    void aCopyIsDroppedOnlyOnceTheOriginalIsKnownToBeUnmoved() throws IOException {
        moveAndStop(false);
        leaveTheOriginal(false);
        leaveTheCopyArriving();
        startWithout("old");
        assertThat(get("/pools/new").at("/moveRemains/0/arriving").asBoolean()).isTrue();
        refused(box.delete("/pools/new"), "busy");
        refused(box.delete("/pools/new/move-remains/" + id), "busy");
        bringBack("old");
        assertWholeIn("old");
        box.delete("/pools/new").ok();
    }

    @Test
    void aMovedOriginalIsNeitherServedNorDroppedBeforeItsCopyCounts() throws IOException {
        moveAndStop(false);
        leaveTheOriginal(true);
        leaveTheCopyArriving();
        startWithout("new");
        assertThat(text(get(DISK), "state")).isEqualTo("offline");
        assertThat(get("/pools/old").path("moveRemains")).hasSize(1);
        bringBack("new");
        assertWholeIn("new");
        assertThat(get("/audit").toString()).contains("Follow a pool's labels");
        box.delete("/pools/old").ok();
    }

    @Test
    void aMoveThatOnlyTheStoreMissedIsFollowed() throws IOException {
        moveAndStop(false);
        startWithout("new");
        assertThat(text(get(DISK), "state")).isEqualTo("offline");
        bringBack("new");
        assertWholeIn("new");
    }

    @Test
    void aStoreFromBeforeTheMoveCostsNoDirtyData() throws IOException {
        moveAndStop(false);
        try (StorePool store = Store.open(box.dataDir())) {
            JdbcClient.create(store).sql("delete from virtual_disk_move").update();
        }
        startWithout("new");
        assertThat(get("/virtual-disks")).isEmpty();
        bringBack("new");
        assertWholeIn("new");
    }

    @ParameterizedTest
    @CsvSource({"old, new, true", "new, old, true", "new, old, false"})
    void importsInEitherOrderSettleIt(String first, String second, boolean hasMoved) throws IOException {
        moveAndStop(false);
        leaveTheOriginal(hasMoved);
        leaveTheCopyArriving();
        deleteDataFolder();
        box.start();
        assertThat(succeeded(importPool(first)).path("virtualDisks")).isEmpty();
        assertThat(get("/virtual-disks")).isEmpty();
        awaitAlerts("warning move-unfinished");
        refused(box.delete("/pools/" + first), "not-empty");
        succeeded(importPool(second));
        assertWholeIn(hasMoved ? "new" : "old");
    }

    @Test
    void anAdminCanDiscardACopyWhoseOriginalIsGone() throws IOException {
        moveAndStop(false);
        leaveTheCopyArriving();
        deleteDataFolder();
        box.start();
        succeeded(importPool("new"));
        refused(box.delete("/pools/new/move-remains/" + UUID.randomUUID()), "not-found");
        box.delete("/pools/new/move-remains/" + id).ok();
        box.delete("/pools/new").ok();
    }

    @Test
    void oneThatIsDeletedBeforeItsMoveIsSettledDoesNotComeBack() throws IOException {
        moveAndStop(false);
        startWithout("new");
        box.delete(DISK + "/export").ok();
        box.delete(DISK).ok();
        box.restart();
        bringBack("new");
        awaitState("/pools/new", "online");
        await().until(() -> box.bean(VirtualDisks.class).leftovers().isEmpty());
        box.restart();
        assertThat(get("/virtual-disks")).isEmpty();
        box.delete("/pools/new").ok();
    }

    @Test
    void anOlderStoreNeverServesTheAdoptedDiskThatAVirtualDiskHasLeft() throws IOException {
        adopt("vd", register(file("old", 32 * MIB), "hdd")).ok();
        hostIo("vd", "write -P 1 0 1M");
        box.stop();
        Path store = box.dataDir().resolve("hotblock.mv.db");
        keepCopy(store);
        box.start();
        pool("new", register(file("new", 64 * MIB), "hdd")).ok();
        succeeded(box.post(DISK + "/moves?wait=true", Map.of("pool", "new")));
        hostIo("vd", "write -P 2 0 1M");
        box.stop();

        putCopyBack(store);
        box.start();
        assertThat(each(get("/virtual-disks"), "state")).doesNotContain("online");
        await().until(() -> get("/virtual-disks").isEmpty());
        succeeded(importPool("new"));
        hostIo("vd", "read -P 2 0 1M");
    }

    @Test
    void anAdoptedDiskWhoseStateFileSaysSoHasMoved() throws IOException {
        moveAndStop(true);
        Labels.editStateFile(
                box.dataDir().resolve("adopted/" + id + ".state"), record -> record.put("movedTo", newPool));
        leaveTheCopyArriving();
        box.start();
        assertWholeIn("new");
        assertThat(box.dataDir().resolve("adopted/" + id + ".state")).doesNotExist();
        assertThat(get("/disks").findValues("role"))
                .extracting(JsonNode::asString)
                .doesNotContain("adopted");
    }
}
