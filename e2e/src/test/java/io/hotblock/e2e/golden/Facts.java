package io.hotblock.e2e.golden;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.hotblock.e2e.Api;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * What a release said of itself. Each of the maps leads from a route to the fields of its reply that must last.
 *
 * @param labelled what the disks alone must bring back
 * @param backedUp what the backup adds to that
 * @param stored what the data folder adds to that
 * @param identifiers those of the virtual disk "reserved"
 * @param token the secret of a viewer's token
 */
record Facts(
        Map<String, JsonNode> labelled,
        Map<String, JsonNode> backedUp,
        Map<String, JsonNode> stored,
        List<String> identifiers,
        String token) {

    static void note(Api api, Map<String, JsonNode> facts, String route, String... fields) throws Exception {
        ObjectNode reply = (ObjectNode) api.get(route);
        assertThat(reply.propertyNames()).as(route).contains(fields);
        facts.put(route, reply.retain(fields));
    }

    static void check(Api api, Map<String, JsonNode> facts) throws Exception {
        assertThat(facts).isNotEmpty();
        for (var fact : facts.entrySet()) {
            assertHas(fact.getKey(), api.get(fact.getKey()), fact.getValue());
        }
    }

    /** A later release may add fields at any depth, and list names and ids in another order. */
    private static void assertHas(String where, JsonNode found, JsonNode expected) {
        if (expected.isObject()) {
            for (var field : expected.properties()) {
                assertHas(where + " " + field.getKey(), found.path(field.getKey()), field.getValue());
            }
        } else if (expected.path(0).isString()) {
            assertThat(found).as(where).containsExactlyInAnyOrderElementsOf(expected);
        } else if (expected.isArray()) {
            assertThat(found.size()).as("the length of %s: %s", where, found).isEqualTo(expected.size());
            for (int i = 0; i < expected.size(); i++) {
                assertHas(where + " " + i, found.path(i), expected.get(i));
            }
        } else if (where.matches("/pools/\\S+ (capacity|free)Bytes")) {
            // A migrated pool keeps its log, its maps and its checksums in a few MiB that it gains or had free.
            assertThat(found.asLong()).as(where).isCloseTo(expected.asLong(), within(8L << 20));
        } else if (where.equals("/pools/raid0 scrubEveryDays") && expected.asInt() == 0) {
            // That release could not scrub it, so this was nobody's choice.
            assertThat(found.asInt()).as(where).isEqualTo(30);
        } else {
            assertThat(found.toString()).as(where).isEqualTo(expected.toString());
        }
    }
}
