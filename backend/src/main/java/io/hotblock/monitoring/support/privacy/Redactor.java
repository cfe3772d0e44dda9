package io.hotblock.monitoring.support.privacy;

import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;

/** Every text passes through here on its way into a bundle. */
public final class Redactor {
    /** These hold the product's own words, which stay even if a pool is named "database" or "online". */
    private static final Set<String> VOCABULARY = Set.of(
            "kind",
            "state",
            "mode",
            "activeMode",
            "ioType",
            "ioPath",
            "media",
            "role",
            "raid",
            "protocol",
            "protocols",
            "durableWrites",
            "severity",
            "type",
            "outcome",
            "code",
            "hotblock",
            "java",
            "kernel",
            "version");

    private final SecretScrubber secrets;
    private final @Nullable Mask mask;

    public Redactor(SecretScrubber secrets, @Nullable Mask mask) {
        this.secrets = secrets;
        this.mask = mask;
    }

    public String clean(String text) {
        String scrubbed = secrets.scrub(text);
        return mask == null ? scrubbed : mask.apply(scrubbed);
    }

    public JsonNode clean(JsonNode content) {
        return clean("", content);
    }

    private JsonNode clean(String field, JsonNode node) {
        if (node.isString()) {
            String text = node.asString();
            return JsonNodeFactory.instance.stringNode(VOCABULARY.contains(field) ? secrets.scrub(text) : clean(text));
        } else if (node.isObject()) {
            var copy = JsonNodeFactory.instance.objectNode();
            node.forEachEntry((name, value) -> copy.set(name, clean(name, value)));
            return copy;
        } else if (node.isArray()) {
            var copy = JsonNodeFactory.instance.arrayNode();
            node.forEach(item -> copy.add(clean(field, item)));
            return copy;
        }
        return node;
    }
}
