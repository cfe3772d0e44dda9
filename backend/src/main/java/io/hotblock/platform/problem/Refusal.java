package io.hotblock.platform.problem;

import io.hotblock.platform.text.Wording;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.springframework.http.HttpStatus;

/**
 * A request that Hotblock will not carry out. It reaches the caller as an RFC 9457 problem, or fails the job that
 * throws it. The code is a promise to programs; the detail is for people, and names the cause and the way out.
 *
 * <p>The console shows the detail as it is. So it holds no JSON and no name of a field, which belong in the {@link
 * #hint}. Only {@link #invalid} may name a field, in quotes. Sizes and times are made readable as {@link Wording#plain}
 * says.
 */
public class Refusal extends RuntimeException {
    private final HttpStatus status;
    private final String code;
    private final LinkedHashMap<String, Object> properties = new LinkedHashMap<>();

    public Refusal(HttpStatus status, String code, String detail) {
        super(Wording.plain(detail));
        this.status = status;
        this.code = code;
    }

    /** 404 {@code not-found}; {@code kind} is in the product's words, such as "virtual disk". */
    public static Refusal notFound(String kind, Object name) {
        return new Refusal(HttpStatus.NOT_FOUND, "not-found", "There is no %s \"%s\".".formatted(kind, name));
    }

    /** 400 {@code invalid-request}, blaming one field of the body or one query parameter. */
    public static Refusal invalid(String field, String detail) {
        return new Refusal(HttpStatus.BAD_REQUEST, "invalid-request", detail).onField(field);
    }

    /** 409: the request is well formed, but the appliance's state forbids it. */
    public static Refusal conflict(String code, String detail) {
        return new Refusal(HttpStatus.CONFLICT, code, detail);
    }

    /** Adds a member to the problem. */
    public Refusal with(String property, Object value) {
        properties.put(property, value);
        return this;
    }

    /** The way out in the API's terms, for the author of a program. The console does not show it. */
    public Refusal hint(String hint) {
        return with("hint", hint);
    }

    /** Names the field at fault, so that a form can show the detail beside it. */
    public Refusal onField(String field) {
        return with("field", field);
    }

    public HttpStatus status() {
        return status;
    }

    public String code() {
        return code;
    }

    public String detail() {
        return getMessage();
    }

    public Map<String, Object> properties() {
        return Collections.unmodifiableMap(properties);
    }
}
