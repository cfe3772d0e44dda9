package io.hotblock.storage.snapshot;

import static org.awaitility.Awaitility.await;

import io.hotblock.TestAppliance.Reply;
import io.hotblock.caching.cache.WriteBackFixture;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** For tests of the snapshots of the virtual disk "vd". */
abstract class SnapshotFixture extends WriteBackFixture {
    static final String SNAPSHOTS = DISK + "/snapshots";

    Reply take(String name) {
        return box.post(SNAPSHOTS, Map.of("name", name));
    }

    List<String> names() {
        return each(get(SNAPSHOTS + "?measure=false"), "name");
    }

    Reply makeClone(String name, String virtualDisk, String snapshot) {
        return box.post(
                "/virtual-disks",
                Map.of("name", name, "cloneOf", Map.of("virtualDisk", virtualDisk, "snapshot", snapshot)));
    }

    Instant now() {
        return box.bean(Clock.class).instant();
    }

    Reply lock(String snapshot, Instant until) {
        return box.patch(SNAPSHOTS + "/" + snapshot, Map.of("lockedUntil", until.toString()));
    }

    static List<String> texts(JsonNode array) {
        return array.valueStream().map(JsonNode::asString).toList();
    }

    void awaitAlert(String kind, boolean active) {
        await().until(() -> {
            box.advanceClock(Duration.ofSeconds(30));
            return each(get("/alerts"), "kind").contains(kind) == active;
        });
    }
}
