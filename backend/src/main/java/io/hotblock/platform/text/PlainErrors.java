package io.hotblock.platform.text;

import java.util.List;
import java.util.Set;
import org.springframework.stereotype.Component;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.SerializationConfig;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.ser.BeanPropertyWriter;
import tools.jackson.databind.ser.ValueSerializerModifier;

/** Why something is not online, or cannot be imported, comes from the engine too. It is worded like a refusal. */
@Component
class PlainErrors extends SimpleModule {
    private static final long serialVersionUID = 1L;
    private static final Set<String> FIELDS = Set.of("error", "reason");

    PlainErrors() {
        setSerializerModifier(new Modifier());
    }

    private static final class Modifier extends ValueSerializerModifier {
        private static final long serialVersionUID = 1L;

        @Override
        public List<BeanPropertyWriter> changeProperties(
                SerializationConfig config, BeanDescription.Supplier bean, List<BeanPropertyWriter> properties) {
            for (BeanPropertyWriter property : properties) {
                if (FIELDS.contains(property.getName()) && property.getType().hasRawClass(String.class)) {
                    property.assignSerializer(new Plain());
                }
            }
            return properties;
        }
    }

    private static final class Plain extends ValueSerializer<Object> {
        @Override
        public void serialize(Object error, JsonGenerator json, SerializationContext context) {
            json.writeString(Wording.plain(error.toString()));
        }
    }
}
