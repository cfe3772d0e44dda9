package io.hotblock.storage.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hotblock.Labels;
import io.hotblock.StorageFixture;
import io.hotblock.TestAppliance.Reply;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.DiskClaims;
import io.hotblock.storage.disk.DiskUse;
import io.hotblock.storage.disk.Disks;
import io.hotblock.storage.disk.Media;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.simple.JdbcClient;
import tools.jackson.databind.node.ObjectNode;

class GroupsTest extends StorageFixture {

    private static final String POOL = "/pools/p";
    private static final String WAIT = "hotblock.pool.wait-seconds";

    @AfterEach
    void restoreTheWait() {
        System.clearProperty(WAIT);
    }

    private List<String> hdds(String prefix, int count, long sizeBytes) {
        return IntStream.range(0, count)
                .mapToObj(i -> register(file(prefix + i, sizeBytes), "hdd"))
                .toList();
    }

    private void mirror(String name, List<String> disks) {
        box.post("/pools", Map.of("name", name, "raid", "raid1", "disks", disks))
                .ok();
    }

    private Reply addGroup(String raid, List<String> disks) {
        return box.post(POOL + "/groups?wait=true", Map.of("raid", raid, "disks", disks));
    }

    private Reply removeGroup(int place) {
        return box.delete(POOL + "/groups/" + groups("id").get(place) + "?wait=true");
    }

    private Reply replace(String old, String replacement) {
        return box.post(POOL + "/replacements?wait=true", Map.of("old", old, "new", replacement));
    }

    private List<String> groups(String field) {
        return each(get(POOL).path("groups"), field);
    }

    private long figure(String field) {
        return get(POOL).path(field).asLong();
    }

    @Test
    void aPoolGrowsAndShrinksByGroupsAndEachKeepsItsOwnRules() throws IOException {
        List<String> first = hdds("a", 2, 64 * MIB);
        List<String> second = hdds("b", 3, 96 * MIB);
        List<String> lone = hdds("c", 1, 64 * MIB);
        mirror("p", first);
        carve("vd", "p", 32 * MIB).ok();
        hostIo("vd", "write -P 1 0 32M");

        refused(addGroup("raid5", second.subList(0, 2)), "invalid-request");
        refused(addGroup("raid1", first), "disk-in-use");
        refused(addGroup("raid1", List.of(lone.get(0), register(fileWithData("full"), "hdd"))), "disk-not-blank");
        refused(addGroup("raid0", lone), "less-redundant");
        assertThat(removeGroup(0).status()).as("its only group").isBetween(400, 409);
        refused(box.delete(POOL + "/groups/77"), "not-found");
        assertThat(lone).allMatch(this::isFree);

        long before = figure("capacityBytes");
        assertThat(succeeded(addGroup("raid5", second)).path("capacityBytes").asLong())
                .isGreaterThan(before + 128 * MIB);
        carve("wide", "p", 128 * MIB).ok();
        hostIo("wide", "write -P 2 120M 8M");
        refused(removeGroup(1), "not-enough-space");
        succeeded(box.post(
                POOL + "/groups?wait=true", Map.of("raid", "raid0", "disks", lone, "acceptUnprotected", true)));
        assertThat(groups("raid")).containsExactly("raid1", "raid5", "raid0");
        assertThat(text(get(POOL), "raid")).isEqualTo("raid1");
        assertThat(get(POOL).path("disks")).hasSize(6);
        assertThat(figure("spareFailures")).isZero();
        assertThat(figure("provisionedBytes")).isEqualTo(160 * MIB);
        assertThat(figure("usedBytes")).isEqualTo(figure("capacityBytes") - figure("freeBytes"));

        String small = hdds("small", 1, 64 * MIB).get(0);
        refused(replace(lone.get(0), small), "not-supported");
        refused(replace(second.get(0), small), "disk-too-small");
        succeeded(replace(first.get(0), small));
        succeeded(removeGroup(0));
        assertThat(List.of(small, first.get(1))).allMatch(this::isFree);
        mirror("reuse", List.of(small, first.get(1)));

        deleteDataFolder();
        Files.move(path("c0"), folder.resolve("c0"));
        box.start();
        refused(importPool("p"), "disk-missing");
        Files.move(folder.resolve("c0"), path("c0"));
        succeeded(importPool("p"));
        assertThat(groups("raid")).containsExactly("raid5", "raid0");
        hostIo("vd", "read -P 1 0 32M");
        hostIo("wide", "read -P 2 120M 8M", "read -P 0 0 8M");
    }

    @Test
    void aStartFinishesOrUndoesAChangeOfGroups() throws IOException {
        mirror("p", hdds("a", 2, 64 * MIB));
        carve("vd", "p", 16 * MIB).ok();
        hostIo("vd", "write -P 1 0 16M");
        List<String> second = hdds("b", 2, 64 * MIB);
        Pool pool = box.bean(Pools.class).require("p");

        // Killed after the claims.
        box.bean(DiskClaims.class)
                .claim("disks", second.stream().map(UUID::fromString).toList(), pool.use(DiskUse.Role.POOL));
        box.restart();
        assertThat(second).allMatch(this::isFree);

        // Killed after the labels had the group, and before the record did.
        succeeded(addGroup("raid1", second));
        box.bean(Pools.class).update(pool.id(), now -> pool);
        box.restart();
        assertThat(groups("state")).containsExactly("online", "online");
        assertThat(box.bean(Pools.class).require("p").groups()).hasSize(2);

        // Killed while the group had no zone, and the data folder is lost too. It is not needed, and is set free.
        deleteDataFolder();
        for (String disk : List.of("a0", "a1", "b0", "b1")) {
            Labels.editCatalog(path(disk), catalog -> ((ObjectNode) catalog.at("/groups/1")).putArray("zones"));
        }
        Files.delete(path("b1"));
        box.start();
        succeeded(importPool("p"));
        assertThat(groups("raid")).hasSize(1);
        assertThat(isFree(second.get(0))).isTrue();

        // Killed during a removal.
        succeeded(addGroup("raid1", hdds("c", 2, 64 * MIB)));
        List<String> ids = groups("id");
        box.bean(JdbcClient.class)
                .sql("update pool set leaving_group = " + ids.get(0))
                .update();
        box.restart();
        await().until(() -> groups("id").equals(ids.subList(1, 2))
                && box.bean(Pools.class).require("p").leavingGroup() == null);
        assertThat(get(POOL).path("disks")).hasSize(2);
        assertThat(get("/audit").toString()).contains("remove-group");
        hostIo("vd", "read -P 1 0 16M");
    }

    @Test
    void aRemovalThatIsCancelledStaysSoAndOneThatIsStoppedGoesOn() {
        pool("p", register(file("old", 400 * MIB), "hdd")).ok();
        carve("vd", "p", 300 * MIB).ok();
        hostIo("vd", "write -P 1 0 300M");
        Disk slow = box.bean(Disks.class).register(file("slow", 400 * MIB).toString(), Media.HDD, true);
        succeeded(addGroup("raid0", List.of(slow.id().toString())));
        String group = POOL + "/groups/" + groups("id").get(0);

        String job = "/jobs/" + text(box.delete(group).ok(), "id");
        refused(box.delete(group), "busy");
        await().pollInterval(Duration.ofMillis(10))
                .until(() -> get(POOL).at("/groups/0/removalProgress").asDouble(0) > 0);
        // The chunks that are on their way count in both groups.
        assertThat(figure("usedBytes")).isBetween(300 * MIB, 320 * MIB);
        box.post(job + "/cancellation").ok();
        assertThat(text(get(job + "?wait=true"), "state")).isEqualTo("cancelled");
        assertThat(groups("removalProgress")).containsExactly("", "");

        box.delete(group).ok();
        box.restart();
        await().until(() -> groups("id").size() == 1);
        hostIo("vd", "read -P 1 0 300M");
    }

    @Test
    void aGroupGrowsWithItsLastLargerDisk() {
        List<String> small = hdds("a", 2, 64 * MIB);
        List<String> large = hdds("b", 2, 128 * MIB);
        mirror("p", small);
        long before = figure("capacityBytes");
        succeeded(replace(small.get(0), large.get(0)));
        assertThat(figure("capacityBytes")).isEqualTo(before);
        succeeded(replace(small.get(1), large.get(1)));
        assertThat(figure("capacityBytes")).isGreaterThan(before + 48 * MIB);
        refused(replace(large.get(0), small.get(0)), "disk-too-small");
    }

    @Test
    void aSpareForAnyPoolGoesToOnePoolThatItFits() throws IOException {
        mirror("p", hdds("a", 2, 96 * MIB));
        mirror("q", hdds("b", 2, 64 * MIB));
        String spare = register(fileWithData("spare"), "hdd");
        refused(box.put("/spares", Map.of("disks", List.of(spare))), "disk-not-blank");
        box.put("/spares", Map.of("disks", List.of(spare), "wipe", true)).ok();
        refused(pool("r", spare), "disk-in-use");
        refused(replace(get(POOL).at("/members/0/id").asString(), spare), "disk-too-small");
        assertThat(text(get("/disks/" + spare).path("usedBy"), "role")).isEqualTo("global-spare");

        box.stop();
        Files.delete(path("a0"));
        Files.delete(path("b0"));
        System.setProperty(WAIT, "0");
        box.start();
        awaitState("/pools/q", "online");
        assertThat(each(get("/pools/q").path("members"), "id")).contains(spare);
        assertThat(text(get(POOL), "state")).isEqualTo("degraded");
        assertThat(get("/spares").path("disks")).isEmpty();

        String tiny = hdds("tiny", 1, 32 * MIB).get(0);
        box.put("/spares", Map.of("disks", List.of(tiny))).ok();
        String backup = box.post("/backups").text();
        box.put("/spares", Map.of("disks", List.of())).ok();
        assertThat(isFree(tiny)).isTrue();
        succeeded(box.post("/restores?wait=true", backup));
        assertThat(get("/spares").at("/disks/0").asString()).isEqualTo(tiny);
    }
}
