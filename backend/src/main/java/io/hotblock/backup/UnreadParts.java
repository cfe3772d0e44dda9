package io.hotblock.backup;

import java.io.StringWriter;
import java.util.LinkedHashMap;
import java.util.Map;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.util.RawValue;

/** Keeps a backup's parts as their text. As maps and lists, a file could take twenty times its size in memory. */
final class UnreadParts extends ValueDeserializer<Map<String, Object>> {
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
