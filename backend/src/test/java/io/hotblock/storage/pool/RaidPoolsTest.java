package io.hotblock.storage.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hotblock.StorageFixture;
import io.hotblock.TestAppliance.Reply;
import io.hotblock.engine.Reply.MemberState;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.util.FileSystemUtils;
import tools.jackson.databind.JsonNode;

/** Starts are costly, so each test takes one pool through several events. */
class RaidPoolsTest extends StorageFixture {
    private static final String POOL = "/pools/p";
    private static final String WAIT = "hotblock.pool.wait-seconds";
    private static final int FOR_EVER = 3600;

    /** What a page of a pool's metadata multiplies its own checksum by. */
    private static final int SEAL = 0x9e3779b1;

    @AfterEach
    void restoreTheWait() {
        System.clearProperty(WAIT);
    }

    private List<String> hdds(String prefix, int count) {
        return IntStream.range(0, count).mapToObj(i -> small(prefix + i)).toList();
    }

    private String small(String name) {
        return register(file(name, 64 * MIB), "hdd");
    }

    private Reply create(String name, String raid, List<String> disks, Map<String, ?> more) {
        Map<String, Object> request = new HashMap<>(more);
        request.putAll(Map.of("name", name, "raid", raid, "disks", disks));
        return box.post("/pools", request);
    }

    private Reply replace(String old, String replacement) {
        return box.post(POOL + "/replacements?wait=true", Map.of("old", old, "new", replacement));
    }

    private List<String> members(String field) {
        return each(get(POOL).path("members"), field);
    }

    private void awaitMembers(String... states) {
        await().untilAsserted(() -> assertThat(members("state")).containsExactly(states));
    }

    private void takeAway(String... names) throws IOException {
        for (String name : names) {
            Files.move(path(name), folder.resolve(name));
        }
    }

    private void bringBack(String name) throws IOException {
        Files.move(folder.resolve(name), path(name));
    }

    private void restartWithout(int waitSeconds, String... names) throws IOException {
        box.stop();
        takeAway(names);
        System.setProperty(WAIT, Integer.toString(waitSeconds));
        box.start();
    }

    private void sql(String statement, Object... values) {
        box.bean(JdbcClient.class).sql(statement).params(values).update();
    }

    @Test
    void everyLevelIsUsableAtOnceAndItsVirtualDisksGrow() throws IOException {
        List<String> disks = hdds("d", 5);
        Map.of("raid1", 1, "raid10", 5, "raid5", 2, "raid6", 3)
                .forEach((raid, count) ->
                        refused(create("p", raid, disks.subList(0, count), Map.of()), "invalid-request"));

        refused(create("p", "raid1", disks, Map.of("spares", disks.subList(0, 1))), "invalid-request");
        String tiny = register(file("tiny", 32 * MIB), "hdd");
        refused(create("p", "raid1", disks, Map.of("spares", List.of(tiny))), "disk-too-small");

        Map.of("raid1", 3, "raid10", 1, "raid5", 1, "raid6", 2).forEach((raid, spareFailures) -> {
            JsonNode pool = create("p", raid, disks.subList(0, 4), Map.of("spares", disks.subList(4, 5)))
                    .ok();
            assertThat(text(pool, "state")).isEqualTo("online");
            assertThat(pool.path("spareFailures").asInt()).as(raid).isEqualTo(spareFailures);
            assertThat(members("id")).isEqualTo(disks.subList(0, 4));
            carve("vd", "p", 4 * MIB).ok();
            hostIo("vd", "write -P 3 1M 3M");
            box.patch("/virtual-disks/vd", Map.of("sizeBytes", 16 * MIB)).ok();
            hostIo("vd", "write -P 4 15M 1M", "read -P 3 1M 3M", "read -P 0 4M 11M", "read -P 4 15M 1M");
            box.delete("/virtual-disks/vd").ok();
            box.delete(POOL).ok();
            assertThat(disks).allMatch(this::isFree);
        });
        assertThat(box.dataDir().resolve("pools")).isEmptyDirectory();

        pool("p", disks.get(0)).ok();
        refused(replace(disks.get(0), disks.get(1)), "not-supported");
        succeeded(box.post(POOL + "/scrubs?wait=true"));
        refused(box.patch(POOL, Map.of("spares", List.of(disks.get(1)))), "not-supported");
    }

    @Test
    void aLateDiskIsAwaitedAndAnAbsentOneRejoinsOrGivesWayToASpare() throws IOException {
        List<String> disks = hdds("d", 3);
        create("p", "raid5", disks, Map.of()).ok();
        carve("vd", "p", 16 * MIB).ok();
        hostIo("vd", "write -P 1 0 16M");

        restartWithout(FOR_EVER, "d1");
        assertThat(text(get(POOL), "error")).contains("waits", "d1");
        bringBack("d1");
        await().until(() -> text(get("/virtual-disks/vd"), "state").equals("online"));
        assertThat(get("/jobs")).isEmpty();

        restartWithout(1, "d1");
        await().until(() -> !text(get("/virtual-disks/vd"), "state").equals("offline"));
        assertThat(text(get(POOL), "state")).isEqualTo("degraded");
        hostIo("vd", "read -P 1 0 16M", "write -P 2 0 8M");
        refused(box.post(POOL + "/scrubs"), "offline");
        String other = small("other");
        succeeded(replace(disks.get(0), other));
        succeeded(replace(other, disks.get(0)));
        assertThat(isFree(other))
                .as("a degraded pool's disk is copied, and released")
                .isTrue();
        await().untilAsserted(() -> assertThat(box.get("/actuator/prometheus").text())
                .contains("hotblock_pool_members_out{pool=\"p\"} 1.0"));

        restartWithout(FOR_EVER);
        assertThat(members("state")).as("no wait for one that is out").containsExactly("online", "missing", "online");
        assertThat(text(get(POOL), "state")).isEqualTo("degraded");
        bringBack("d1");
        awaitMembers("online", "online", "online");

        String spare = register(fileWithData("spare"), "hdd");
        refused(box.patch(POOL, Map.of("spares", List.of(spare))), "disk-not-blank");
        box.patch(POOL, Map.of("spares", List.of(spare), "wipe", true)).ok();
        refused(pool("q", spare), "disk-in-use");
        refused(box.delete("/disks/" + spare), "disk-in-use");
        restartWithout(0, "d0", "spare");
        Pools pools = box.bean(Pools.class);
        pools.update(pools.require("p").id(), RaidPoolsTest::withFirstFailed);
        bringBack("d0");
        box.post("/disks/" + disks.get(0) + "/probe").ok();
        assertThat(members("state")).containsExactly("failed", "online", "online");
        bringBack("spare");
        awaitMembers("online", "online", "online");
        assertThat(members("id")).containsExactly(spare, disks.get(1), disks.get(2));
        await().until(() -> isFree(disks.get(0)) && get(POOL).path("spares").isEmpty());
        hostIo("vd", "read -P 2 0 8M", "read -P 1 8M 8M");
    }

    /** Files give no errors. */
    private static Pool withFirstFailed(Pool pool) {
        List<Pool.Member> members = new ArrayList<>(pool.members());
        members.set(0, new Pool.Member(members.get(0).id(), MemberState.FAILED));
        return pool.withLayout(pool.capacityBytes(), pool.groups(), members);
    }

    @Test
    void theRecordsFollowTheLabelsAndSoDoesAnImport() throws IOException {
        List<String> disks = hdds("d", 2);
        String id = text(create("p", "raid1", disks, Map.of()).ok(), "id");
        carve("vd", "p", 8 * MIB).ok();
        hostIo("vd", "write -P 1 0 8M");
        String fresh = small("fresh");
        String unused = small("unused");
        refused(replace(unused, fresh), "not-found");
        refused(replace(disks.get(0), disks.get(0)), "invalid-request");
        refused(replace(disks.get(0), disks.get(1)), "disk-in-use");
        refused(replace(disks.get(0), register(file("tiny", 32 * MIB), "hdd")), "disk-too-small");
        refused(replace(disks.get(0), register(fileWithData("full"), "hdd")), "disk-not-blank");
        String membersBefore = get(POOL).path("members").toString();
        succeeded(replace(disks.get(0), fresh));
        assertThat(isFree(disks.get(0))).isTrue();

        // As after kills just before the labels took in one disk, and just after they took in a spare.
        String claim = "update disk set use_role = ?, use_owner = ?, use_name = 'p' where id = ?";
        await().until(() -> box.bean(Pools.class).require("p").members().stream()
                        .allMatch(member -> member.state() == MemberState.ONLINE)
                && text(get("/disks/" + disks.get(0)).path("content"), "kind").equals("free"));
        Map.of(unused, "POOL", disks.get(0), "POOL", fresh, "SPARE")
                .forEach((disk, role) -> sql(claim, role, UUID.fromString(id), UUID.fromString(disk)));
        sql("update pool set members = ?", membersBefore);
        restartWithout(FOR_EVER);
        assertThat(members("id")).containsExactly(fresh, disks.get(1));
        assertThat(members("state")).containsOnly("online");
        assertThat(text(get("/disks/" + fresh).path("usedBy"), "role")).isEqualTo("pool");
        assertThat(List.of(unused, disks.get(0))).allMatch(this::isFree);

        restartWithout(0, "d1");
        hostIo("vd", "write -P 2 0 8M");
        box.stop();
        bringBack("d1");
        takeAway("fresh");
        box.start();
        assertThat(text(get(POOL), "state")).as("with only the stale half").isEqualTo("offline");
        box.stop();
        takeAway("d1");
        bringBack("fresh");
        box.start();
        succeeded(replace(disks.get(1), unused));

        box.stop();
        FileSystemUtils.deleteRecursively(box.dataDir());
        bringBack("d1");
        restartWithout(FOR_EVER, "fresh");
        assertThat(get("/imports").at("/pools/0/needsConfirmation").asBoolean()).isTrue();
        refused(box.post("/imports", Map.of("pool", id)), "confirmation-required");
        succeeded(box.post("/imports?wait=true", Map.of("pool", id, "confirm", true)));
        assertThat(members("id")).containsExactly(fresh, unused);
        assertThat(members("state")).containsExactly("missing", "online");
        hostIo("vd", "read -P 2 0 8M");
        bringBack("fresh");
        awaitMembers("online", "online");
    }

    @Test
    void scrubsRunWhenAskedWhenDueAndToFinishOneThatWasCutShort() {
        create("p", "raid6", hdds("d", 4), Map.of()).ok();
        carve("vd", "p", 64 * MIB).ok();
        hostIo("vd", "write -P 1 0 32M", "write -P 1 32M 32M");
        JsonNode whole = succeeded(box.post(POOL + "/scrubs?wait=true"));
        assertThat(whole.path("checkedBytes").asLong()).isGreaterThanOrEqualTo(64 * MIB);
        assertThat(whole.path("mismatchedBytes").asLong()).isZero();
        assertThat(get(POOL).at("/scrub/last")).isEqualTo(whole);

        JsonNode scrub = box.patch(POOL, Map.of("scrubEveryDays", 7)).ok().path("scrub");
        assertThat(Instant.parse(text(scrub, "nextAt")))
                .isEqualTo(Instant.parse(text(whole, "endedAt")).plus(Duration.ofDays(7)));
        Pools pools = box.bean(Pools.class);
        pools.update(
                pools.require("p").id(), pool -> pool.withScrub(pool.scrub().reached(0.5)));
        box.restart();
        JsonNode rest = awaitScrubAfter(whole);
        assertThat(rest.path("checkedBytes").asLong())
                .isBetween(1L, whole.path("checkedBytes").asLong() - 1);

        box.advanceClock(Duration.ofDays(7));
        // A band's checksums may have reached their pages since.
        assertThat(awaitScrubAfter(rest).path("checkedBytes").asLong())
                .isBetween(
                        whole.path("checkedBytes").asLong(),
                        whole.path("checkedBytes").asLong() + 4 * MIB);
    }

    @Test
    void disksThatDisagreeOrAreOlderCopiesWaitForTheAdminsWord() throws IOException {
        List<String> disks = hdds("d", 2);
        create("p", "raid1", disks, Map.of()).ok();
        carve("vd", "p", 8 * MIB).ok();
        hostIo("vd", "write -P 65 1M 4k");
        box.stop();
        // Only data that has no checksum yet, as after a migration, can be undecided.
        rot("d0", 'A');
        for (String disk : List.of("d0", "d1")) {
            forgetChecksum(path(disk), "A".repeat(4096));
        }
        box.start();

        assertThat(succeeded(box.post(POOL + "/scrubs?wait=true"))
                        .path("undecidedBytes")
                        .asLong())
                .isEqualTo(4096);
        assertThat(get("/alerts").toString()).contains("data-undecided");
        JsonNode damage = get(POOL).at("/damage/0");
        assertThat(List.of(text(damage, "virtualDisk"), text(damage, "kind"), text(damage, "offsetBytes")))
                .containsExactly("vd", "undecided", "1048576");
        Map<String, String> verdict = Map.of("distrust", disks.get(0));
        succeeded(box.post(POOL + "/verdicts?wait=true", verdict));
        refused(box.post(POOL + "/verdicts", verdict), "nothing-undecided");
        refused(box.post(POOL + "/accept-older-copies"), "nothing-to-accept");

        Files.copy(path("d0"), folder.resolve("copy"));
        hostIo("vd", "read -P 65 1M 4k", "write -P 66 1M 4k");
        box.stop();
        Files.move(folder.resolve("copy"), path("d0"), StandardCopyOption.REPLACE_EXISTING);
        restartWithout(0, "d1");
        await().until(() -> get(POOL).path("olderCopies").asBoolean());
        box.post(POOL + "/accept-older-copies").ok();
        bringBack("d1");
        awaitMembers("online", "online");
        hostIo("vd", "read -P 65 1M 4k");
        assertThat(succeeded(box.post(POOL + "/scrubs?wait=true"))
                        .path("mismatchedBytes")
                        .asLong())
                .isZero();
    }

    /** Sets the word of that page to 0, wherever a page of checksums or of the log has it. */
    private static void forgetChecksum(Path disk, String page) throws IOException {
        var checksum = new CRC32C();
        checksum.update(page.getBytes(StandardCharsets.US_ASCII));
        ByteBuffer platter = ByteBuffer.wrap(Files.readAllBytes(disk)).order(ByteOrder.LITTLE_ENDIAN);
        int word = (int) checksum.getValue();
        IntStream.range(0, platter.capacity() - 3)
                .filter(at -> platter.getInt(at) == word)
                .forEach(at -> rewrite(platter, at, 0));
        Files.write(disk, platter.array());
    }

    /** Mends the page's own checksum, and with it the log's later pages, each of which has that of the one before. */
    private static void rewrite(ByteBuffer platter, int at, int word) {
        int start = at / 4096 * 4096;
        int before = platter.putInt(at, word).getInt(start);
        var checksum = new CRC32C();
        checksum.update(platter.slice(start + 4, 4092));
        int after = (int) checksum.getValue() * SEAL;
        platter.putInt(start, after);
        for (int link = 48; link < platter.capacity(); link += 4096) {
            if (platter.getInt(link) == before) {
                rewrite(platter, link, after);
            }
        }
    }

    private JsonNode awaitScrubAfter(JsonNode last) {
        return await().until(() -> get(POOL).at("/scrub/last"), now -> !now.equals(last));
    }
}
