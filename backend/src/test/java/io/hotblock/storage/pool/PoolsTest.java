package io.hotblock.storage.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.hotblock.StorageFixture;
import io.hotblock.TestAppliance.Reply;
import io.hotblock.engine.LoopPlacement;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class PoolsTest extends StorageFixture {
    @Test
    void makesAPoolAndGivesItsDisksBack() {
        String a = hdd("a");
        String b = hdd("b");
        JsonNode pool = pool("p", a, b).ok();
        assertThat(text(pool, "state")).isEqualTo("online");
        assertThat(pool.path("freeBytes").asLong()).isBetween(470 * MIB, 512 * MIB);
        assertThat(text(get("/disks/" + a).path("usedBy"), "name")).isEqualTo("p");

        carve("vd", "p", MIB).ok();
        refused(box.delete("/pools/p"), "not-empty");
        box.delete("/virtual-disks/vd").ok();
        box.delete("/pools/p").ok();
        assertThat(text(get("/disks/" + a).path("content"), "kind")).isEqualTo("free");
        pool("q", b, a).ok();
    }

    @Test
    void aRefusedPoolLeavesNothingBehind() throws IOException {
        String good = hdd("good");
        String full = register(fileWithData("full"), "hdd");
        refused(pool("p", good, full), "disk-not-blank");
        refused(pool("p", good, register(file("tiny", MIB), "hdd")), "disk-too-small");
        refused(pool("p", good, good), "invalid-request");
        refused(pool("p", good, UUID.randomUUID().toString()), "not-found");
        refused(pool("<b>", good), "invalid-request");
        refused(box.post("/pools", Map.of("name", "p", "raid", "raid7", "disks", List.of(good))), "invalid-request");
        assertThat(get("/pools")).isEmpty();

        box.post("/pools", Map.of("name", "p", "raid", "raid0", "disks", List.of(good, full), "wipe", true))
                .ok();
    }

    @Test
    void ofConcurrentRequestsOneGetsTheDiskOrTheName() {
        String shared = hdd("shared");
        assertThat(atOnce(4, i -> pool("p" + i, shared)))
                .extracting(Reply::code)
                .containsExactlyInAnyOrder("", "disk-in-use", "disk-in-use", "disk-in-use");
        List<String> own = List.of(hdd("a"), hdd("b"));
        assertThat(atOnce(2, i -> pool("same", own.get(i))))
                .extracting(Reply::code)
                .containsExactlyInAnyOrder("", "already-exists");
    }

    @Test
    void spreadsPoolsOverTheLoops() {
        assumeTrue(get("/system").path("engineLoops").asInt() > 1, "NOT TESTED: it takes two cores");
        UUID first = UUID.fromString(text(pool("p", hdd("a")).ok(), "id"));
        UUID second = UUID.fromString(text(pool("q", hdd("b")).ok(), "id"));
        LoopPlacement placement = box.bean(LoopPlacement.class);
        assertThat(placement.loopOf(first)).isNotSameAs(placement.loopOf(second));
    }
}
