package io.hotblock.web.api;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.swagger.v3.core.converter.AnnotatedType;
import io.swagger.v3.core.converter.ModelConverter;
import io.swagger.v3.core.converter.ModelConverterContext;
import io.swagger.v3.core.util.Json;
import io.swagger.v3.oas.models.media.JsonSchema;
import io.swagger.v3.oas.models.media.Schema;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/**
 * Describes a record as Java declares it: a component is required and never null, unless it is {@code @Nullable}. A
 * flag that a request may leave out is marked {@code @Schema(requiredMode = NOT_REQUIRED)}.
 */
@Component
class RecordSchemas implements ModelConverter {
    private final Map<String, Class<?>> recordsByName = new ConcurrentHashMap<>();

    @Override
    @SuppressWarnings("rawtypes") // As the interface declares it.
    public Schema<?> resolve(AnnotatedType type, ModelConverterContext context, Iterator<ModelConverter> chain) {
        Schema<?> resolved = chain.hasNext() ? chain.next().resolve(type, context, chain) : null;
        var record = Json.mapper().constructType(type.getType()).getRawClass();
        if (resolved == null || !record.isRecord()) {
            return resolved;
        }
        Schema<?> model = resolved;
        if (resolved.get$ref() != null) {
            var name = resolved.get$ref().substring(resolved.get$ref().lastIndexOf('/') + 1);
            claim(name, record);
            model = context.getDefinedModels().get(name);
        }
        if (model != null && model.getProperties() != null) {
            describe(model, record);
        }
        return resolved;
    }

    /** Left alone, one of two records with the same name would silently stand for both. */
    private void claim(String name, Class<?> record) {
        var owner = recordsByName.computeIfAbsent(name, unused -> record);
        if (!owner.equals(record)) {
            throw new IllegalStateException("%s and %s share the schema name %s".formatted(owner, record, name));
        }
    }

    private static void describe(Schema<?> model, Class<?> record) {
        var required = new ArrayList<String>();
        for (var component : record.getRecordComponents()) {
            String name = nameOf(component);
            Schema<?> property = model.getProperties().get(name);
            if (property == null) {
                continue;
            }
            if (component.getAnnotatedType().isAnnotationPresent(Nullable.class)) {
                model.addProperty(name, orNull(property));
            } else if (!mayBeOmitted(component)) {
                required.add(name);
            }
        }
        model.setRequired(required);
    }

    private static String nameOf(RecordComponent component) {
        var renamed = component.getAccessor().getAnnotation(JsonProperty.class);
        return renamed == null || renamed.value().isEmpty() ? component.getName() : renamed.value();
    }

    private static boolean mayBeOmitted(RecordComponent component) {
        var schema = component.getAccessor().getAnnotation(io.swagger.v3.oas.annotations.media.Schema.class);
        return schema != null
                && schema.requiredMode() == io.swagger.v3.oas.annotations.media.Schema.RequiredMode.NOT_REQUIRED;
    }

    private static Schema<?> orNull(Schema<?> property) {
        var types = new LinkedHashSet<String>();
        if (property.getTypes() != null) {
            types.addAll(property.getTypes());
        }
        types.remove("null");
        if (property.get$ref() != null || property.getEnum() != null) {
            property.setTypes(property.get$ref() == null ? types : null);
            return new JsonSchema().oneOf(List.of(property, new JsonSchema().typesItem("null")));
        }
        if (!types.isEmpty()) {
            types.add("null");
            property.setTypes(types);
        }
        return property;
    }
}
