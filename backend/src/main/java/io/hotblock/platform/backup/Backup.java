package io.hotblock.platform.backup;

import io.swagger.v3.oas.annotations.media.Schema;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Size;
import java.io.StringWriter;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.annotation.JsonDeserialize;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.util.RawValue;

/** The backup file. {@code version} is that of the Hotblock that made it. */
record Backup(
        @NotNull Integer format,
        @NotNull @Size(max = 64) String version,
        @NotNull Instant created,

        @NotNull
        @Size(max = MAX_PARTS)
        @JsonDeserialize(using = Backup.UnreadParts.class)
        @Schema(type = "object", additionalProperties = Schema.AdditionalPropertiesValue.TRUE)
        Map<@Size(max = 64) String, Object> parts) {
    static final int FORMAT = 1;
    static final int MAX_PARTS = 64;

    /** Keeps a backup's parts as their text. As maps and lists, a file could take twenty times its size in memory. */
    static final class UnreadParts extends ValueDeserializer<Map<String, Object>> {
        @Override
        public Map<String, Object> deserialize(JsonParser parser, DeserializationContext context) {
            if (!parser.isExpectedStartObjectToken()) {
                return context.reportInputMismatch(Map.class, "not an object");
            }
            Map<String, Object> parts = new LinkedHashMap<>();
            for (String name = parser.nextName(); name != null; name = parser.nextName()) {
                parser.nextToken();
                // One too many is enough for the refusal.
                if (parts.size() > Backup.MAX_PARTS) {
                    parser.skipChildren();
                } else {
                    parts.put(name, textOf(parser));
                }
            }
            return parts;
        }

        private static RawValue textOf(JsonParser parser) {
            var text = new StringWriter();
            try (JsonGenerator copy = JsonMapper.shared().createGenerator(text)) {
                copy.copyCurrentStructure(parser);
            }
            return new RawValue(text.toString());
        }
    }
}
