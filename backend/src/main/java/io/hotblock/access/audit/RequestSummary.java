package io.hotblock.access.audit;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.hotblock.access.audit.NameSource.Name;
import java.lang.reflect.RecordComponent;
import java.time.temporal.Temporal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;
import tools.jackson.databind.json.JsonMapper;

/**
 * Says what a request asked for. It works from the record that the route has parsed, and shows a text only if its
 * field is known to be harmless, so a secret in a future route stays out unless somebody lists it here.
 */
final class RequestSummary {
    private static final String HIDDEN = "(hidden)";
    private static final int MAX_ITEMS = 16;
    private static final int MAX_VALUE = 200;
    private static final int MAX_IDS_IN_PATH = 2;

    private static final Pattern ID = Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");
    private static final Pattern UNSUMMARIZED = Pattern.compile("/api/v1/(restores|license|session)(/.*)?");
    private static final Pattern FLAG = Pattern.compile("[a-zA-Z]{1,32}=(true|false)");

    private static final Set<String> HARMLESS = Set.of(
            "allow",
            "config",
            "confirm",
            "expires",
            "from",
            "host",
            "image",
            "initiators",
            "ioType",
            "name",
            "newSharedCache",
            "path",
            "peer",
            "pool",
            "raid",
            "sharedCache",
            "snapshot",
            "to",
            "virtualDisk",
            "virtualDisks");

    private final Function<UUID, Optional<Name>> names;

    RequestSummary(Function<UUID, Optional<Name>> names) {
        this.names = names;
    }

    /** @param route the pattern that the request matched, if any */
    @Nullable
    String of(@Nullable String route, String path, @Nullable String query, @Nullable Object body) {
        List<String> parts = new ArrayList<>();
        ID.matcher(path)
                .results()
                .limit(MAX_IDS_IN_PATH)
                .flatMap(id -> names.apply(UUID.fromString(id.group())).stream())
                .forEach(thing -> parts.add(thing.kind() + ": " + quoted(thing.name())));
        if (body instanceof Record record
                && route != null
                && !UNSUMMARIZED.matcher(route).matches()) {
            parts.addAll(fields(record));
        }
        if (query != null) {
            Pattern.compile("&")
                    .splitAsStream(query)
                    .filter(part -> FLAG.matcher(part).matches() && !part.startsWith("wait="))
                    .forEach(part -> parts.add(part.replace("=", ": ")));
        }
        return parts.isEmpty() ? null : String.join(", ", parts);
    }

    private List<String> fields(Record record) {
        List<String> fields = new ArrayList<>();
        for (RecordComponent component : record.getClass().getRecordComponents()) {
            var accessor = component.getAccessor();
            ReflectionUtils.makeAccessible(accessor);
            Object value = ReflectionUtils.invokeMethod(accessor, record);
            // A flag that was left out is false too.
            if (value != null && !(component.getType() == boolean.class && value.equals(false))) {
                fields.add(nameOf(component) + ": " + show(component.getName(), value));
            }
        }
        return fields;
    }

    private static String nameOf(RecordComponent component) {
        var renamed = component.getAccessor().getAnnotation(JsonProperty.class);
        return renamed == null || renamed.value().isEmpty() ? component.getName() : renamed.value();
    }

    private String show(String field, Object value) {
        if (value instanceof Record record) {
            return "{" + String.join(", ", fields(record)) + "}";
        } else if (value instanceof Optional<?> removable) {
            return removable.map(given -> show(field, given)).orElse("null");
        } else if (value instanceof Collection<?> items) {
            String more = items.size() > MAX_ITEMS ? " and %d more".formatted(items.size() - MAX_ITEMS) : "";
            return items.stream()
                    .limit(MAX_ITEMS)
                    .map(item -> show(field, item))
                    .collect(Collectors.joining(", ", "[", more + "]"));
        } else if (value instanceof Enum<?>) {
            return JsonMapper.shared().valueToTree(value).asString();
        } else if (value instanceof String text && HARMLESS.contains(field) && !text.contains("://")) {
            // A URL is hidden in any field: it may have been pasted there with its password.
            return quoted(text);
        } else if (value instanceof UUID id) {
            return names.apply(id)
                    .map(thing -> "%s (%s)".formatted(quoted(thing.name()), id))
                    .orElseGet(id::toString);
        }
        boolean plain = value instanceof Number || value instanceof Boolean || value instanceof Temporal;
        return plain ? value.toString() : HIDDEN;
    }

    private static String quoted(String text) {
        return JsonMapper.shared()
                .writeValueAsString(text.length() > MAX_VALUE ? text.substring(0, MAX_VALUE) + "…" : text);
    }
}
