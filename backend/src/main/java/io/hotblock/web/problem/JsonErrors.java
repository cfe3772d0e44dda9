package io.hotblock.web.problem;

import io.hotblock.platform.problem.Refusal;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.Collection;
import java.util.Map;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.util.ClassUtils;
import tools.jackson.core.JacksonException;
import tools.jackson.core.exc.InputCoercionException;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.exc.StreamReadException;
import tools.jackson.databind.exc.InvalidNullException;
import tools.jackson.databind.exc.MismatchedInputException;
import tools.jackson.databind.exc.UnrecognizedPropertyException;
import tools.jackson.databind.json.JsonMapper;

/** Says why a body could not be read, in the API's terms. It never repeats a value, which may be a secret. */
final class JsonErrors {
    private static final Map<Class<?>, String> TYPES = Map.of(
            String.class, "a string",
            Boolean.class, "true or false",
            Integer.class, "a whole number",
            Long.class, "a whole number",
            Double.class, "a number",
            UUID.class, "a UUID",
            LocalDate.class, "a date such as 2030-12-31");

    private JsonErrors() {}

    static Refusal explain(Throwable error) {
        JacksonException json = null;
        for (var cause = error; cause != null; cause = cause.getCause()) {
            if (cause instanceof Refusal refusal) {
                return refusal;
            } else if (json == null && cause instanceof JacksonException found) {
                json = found;
            }
        }
        return json == null ? ofBody("This request needs a JSON object as its body.") : explainJson(json);
    }

    private static Refusal explainJson(JacksonException error) {
        var field = path(error);
        if (error instanceof StreamConstraintsException) {
            return ofBody("The body is nested too deeply, or holds a name or a number that is too long.");
        } else if (error instanceof UnrecognizedPropertyException unknown) {
            var known = new TreeSet<>(unknown.getKnownPropertyIds());
            return Refusal.invalid(field, "\"%s\" is not a known field. Known here: %s.".formatted(field, known));
        } else if (error instanceof InputCoercionException && !field.isEmpty()) {
            return Refusal.invalid(field, "\"%s\" is out of range.".formatted(field));
        } else if (error instanceof StreamReadException) {
            var duplicate = String.valueOf(error.getOriginalMessage()).startsWith("Duplicate");
            return ofBody((duplicate ? "The body gives a field twice" : "The body is not valid JSON") + place(error));
        } else if (field.isEmpty()) {
            return ofBody("The body must be one JSON object.");
        } else if (error instanceof InvalidNullException) {
            return Refusal.invalid(field, "\"%s\" must not be null.".formatted(field));
        }
        var type = error instanceof MismatchedInputException mismatch ? mismatch.getTargetType() : null;
        return Refusal.invalid(field, "\"%s\" must be %s.".formatted(field, describe(type)));
    }

    /** Completes "must be ...". */
    static String describe(@Nullable Class<?> type) {
        if (type == null) {
            return "a value that the API's description allows";
        } else if (type.isEnum()) {
            return Arrays.stream(type.getEnumConstants())
                    .map(JsonMapper.shared()::writeValueAsString)
                    .collect(Collectors.joining(", ", "one of ", ""));
        } else if (type.isArray() || Collection.class.isAssignableFrom(type)) {
            return "an array";
        }
        return TYPES.getOrDefault(
                ClassUtils.resolvePrimitiveIfNecessary(type), type.isRecord() ? "an object" : describe(null));
    }

    private static String path(JacksonException error) {
        var path = new StringBuilder();
        for (var step : error.getPath()) {
            if (step.getPropertyName() != null) {
                path.append(path.isEmpty() ? "" : ".").append(step.getPropertyName());
            } else if (step.getIndex() >= 0) {
                path.append('[').append(step.getIndex()).append(']');
            }
        }
        return path.toString();
    }

    private static String place(JacksonException error) {
        var at = error.getLocation();
        return at == null ? "." : ": see line %d, column %d.".formatted(at.getLineNr(), at.getColumnNr());
    }

    private static Refusal ofBody(String detail) {
        return new Refusal(HttpStatus.BAD_REQUEST, "invalid-request", detail);
    }
}
