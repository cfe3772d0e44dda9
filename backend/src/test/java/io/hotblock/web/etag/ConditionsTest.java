package io.hotblock.web.etag;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.StorageFixture;
import io.hotblock.TestAppliance.Reply;
import io.hotblock.appliance.ListenPorts;
import java.net.http.HttpRequest.BodyPublishers;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.json.JsonMapper;

class ConditionsTest extends StorageFixture {
    private static final String EXPORT = "/virtual-disks/vm/export";
    private static final String CACHE = cacheOf("vm");
    private static final String FAILED = "precondition-failed";

    private final Map<String, String> lastTags = new LinkedHashMap<>();

    private String tagOf(String path) {
        return box.get(path).headers().firstValue("ETag").orElseThrow();
    }

    private Reply send(String method, String path, String header, String value, Object body) {
        return box.send(box.request(path + "?wait=true")
                .header(header, value)
                .method(method, BodyPublishers.ofString(JsonMapper.shared().writeValueAsString(body))));
    }

    private static Map<String, ?> export(String secret) {
        return Map.of(
                "protocols",
                List.of("iscsi"),
                "allow",
                List.of("127.0.0.1"),
                "chap",
                Map.of("user", "u", "secret", secret));
    }

    @Test
    void ofChangesFromOneReadingOnlyOneIsMade() {
        String spare = hdd("spare");
        box.post("/pools", Map.of("name", "tank", "raid", "raid1", "disks", List.of(hdd("a"), hdd("b"))))
                .ok();
        carve("vm", "tank", 64 * MIB).ok();
        startEvaluation();
        String sharedSsd = ssd("s2", 64 * MIB);
        box.post("/shared-caches", Map.of("name", "fast", "disks", List.of(sharedSsd)))
                .ok();
        box.post("/users", Map.of("name", "eve", "role", "viewer", "password", "a long password"))
                .ok();

        var cache = Map.of("disks", List.of(ssd("s1", 64 * MIB)));
        refused(send("PUT", EXPORT, "If-Match", "*", export("first-secret-")), FAILED);
        send("PUT", EXPORT, "If-None-Match", "*", export("first-secret-")).ok();
        refused(send("PUT", EXPORT, "If-None-Match", "*", export("first-secret-")), FAILED);
        succeeded(send("PUT", CACHE, "If-None-Match", "*", cache));
        refused(send("PUT", CACHE, "If-None-Match", "*", cache), FAILED);

        race("PUT", EXPORT, i -> export("another-secret-" + i));
        race("PATCH", CACHE, i -> Map.of("sequentialBypassBytes", (i + 1) * MIB));
        race("PATCH", "/virtual-disks/vm", i -> Map.of("sizeBytes", (65 + i) * MIB));
        race("PATCH", "/pools/tank", i -> Map.of("scrubEveryDays", 100 + i));
        race("PATCH", "/disks/" + spare, i -> Map.of("media", "ssd"));
        race("PATCH", "/users/eve", i -> Map.of("role", "support"));
        var channel = Map.of("webhook", Map.of("url", "http://127.0.0.1:" + ListenPorts.free() + "/"));
        send("PUT", "/alert-channels/hook", "If-None-Match", "*", channel).ok();
        race(
                "PUT",
                "/alert-channels/hook",
                i -> Map.of("leastSeverity", "critical", "webhook", channel.get("webhook")));
        String read = tagOf("/shared-caches/fast");
        succeeded(send("PATCH", "/shared-caches/fast", "If-Match", read, Map.of("disks", List.of(sharedSsd, spare))));
        refused(send("PATCH", "/shared-caches/fast", "If-Match", read, Map.of("disks", List.of(sharedSsd))), FAILED);
        refused(send("DELETE", "/shared-caches/fast", "If-Match", read, Map.of()), FAILED);
        read = tagOf(CACHE + "/pins");
        var pins = Map.of("ranges", List.of(Map.of("offsetBytes", 0, "lengthBytes", MIB)));
        succeeded(send("PUT", CACHE + "/pins", "If-Match", read, pins));
        refused(send("PUT", CACHE + "/pins", "If-Match", read, Map.of("ranges", List.of())), FAILED);

        // A row of a list has the tag, and a route that only acts on a thing takes that thing's.
        for (String list :
                List.of("/disks", "/pools", "/virtual-disks", "/shared-caches", "/users", "/alert-channels")) {
            var row = get(list).get(0);
            String key = row.path(list.equals("/disks") ? "id" : "name").asString();
            assertThat(row.path("etag").asString()).as(list).isEqualTo(tagOf(list + "/" + key));
        }
        String other = tagOf("/users/eve");
        refused(send("POST", "/pools/tank/scrubs", "If-Match", other, Map.of()), FAILED);
        succeeded(send("POST", "/pools/tank/scrubs", "If-Match", tagOf("/pools/tank"), Map.of()));
        refused(send("POST", "/disks/" + spare + "/probe", "If-Match", other, Map.of()), FAILED);
        refused(send("POST", CACHE + "/write-back", "If-Match", tagOf("/virtual-disks/vm"), Map.of()), FAILED);
        refused(send("POST", "/pools/gone/scrubs", "If-Match", other, Map.of()), FAILED);

        // The pins have changed the cache's figures, and the spare's use has changed.
        box.restart();
        lastTags.forEach((path, tag) -> assertThat(tagOf(path)).as(path).isEqualTo(tag));
        assertThat(box.send(box.request(CACHE).header("If-None-Match", tagOf(CACHE)))
                        .status())
                .isEqualTo(200);

        refused(send("DELETE", EXPORT, "If-Match", "W/" + tagOf(EXPORT), Map.of()), FAILED);
        refused(send("DELETE", EXPORT, "If-Match", "", Map.of()), "invalid-request");
        refused(send("POST", "/support-bundles", "If-Match", "*", Map.of()), "not-supported");
        send("DELETE", EXPORT, "If-Match", "\"other\", " + tagOf(EXPORT), Map.of())
                .ok();

        aNewThingOfTheSameNameIsAnother();

        var described = get("/openapi.json").get("paths").get("/api/v1/virtual-disks/{name}/export");
        assertThat(described.at("/get/responses/200/headers").has("ETag")).isTrue();
        assertThat(described.at("/put/parameters").toString())
                .contains("If-Match", "IdempotencyKey")
                .doesNotContain("conditions");
    }

    private void aNewThingOfTheSameNameIsAnother() {
        carve("again", "tank", MIB).ok();
        String old = tagOf("/virtual-disks/again");
        box.delete("/virtual-disks/again").ok();
        carve("again", "tank", MIB).ok();
        refused(send("DELETE", "/virtual-disks/again", "If-Match", old, Map.of()), FAILED);
        refused(exportAnew(old), FAILED);
        exportAnew(tagOf("/virtual-disks/again")).ok();
        refused(exportAnew(tagOf("/virtual-disks/again")), FAILED);
    }

    private Reply exportAnew(String holderTag) {
        return box.send(box.request("/virtual-disks/again/export")
                .header("If-Match", holderTag)
                .header("If-None-Match", "*")
                .PUT(BodyPublishers.ofString("{\"protocols\": [\"nbd\"], \"allow\": []}")));
    }

    private void race(String method, String path, IntFunction<Object> body) {
        String read = tagOf(path);
        List<Reply> replies = atOnce(4, i -> send(method, path, "If-Match", read, body.apply(i)));
        assertThat(replies)
                .filteredOn(reply -> reply.status() == 412)
                .as("%s", replies)
                .hasSize(3);
        Reply made =
                replies.stream().filter(reply -> reply.status() < 300).findAny().orElseThrow();
        String now = tagOf(path);
        assertThat(now).isNotEqualTo(read);
        if (made.status() == 200) {
            assertThat(made.headers().firstValue("ETag")).hasValue(now);
        }
        refused(send("DELETE", path, "If-Match", read, Map.of()), FAILED);
        lastTags.put(path, now);
    }
}
