package io.hotblock.platform.problem;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import io.swagger.v3.oas.annotations.media.Schema;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import tools.jackson.databind.json.JsonMapper;

/** An error as RFC 9457 lays it out. With no {@code type}, its title is that of its status. */
@Schema(additionalProperties = Schema.AdditionalPropertiesValue.TRUE)
public record Problem(
        String title,
        int status,
        @Schema(description = "Stable; for programs.") String code,

        @Schema(description = "The cause and the way out; for people.")
        String detail,

        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String field,

        @Schema(description = "The way out in the API's terms; for programmers.")
        @JsonInclude(JsonInclude.Include.NON_NULL)
        @Nullable
        String hint,

        @JsonAnyGetter @JsonAnySetter @Schema(hidden = true) Map<String, Object> more) {

    public static Problem of(Refusal refusal) {
        var more = new LinkedHashMap<>(refusal.properties());
        var field = (String) more.remove("field");
        var hint = (String) more.remove("hint");
        var status = refusal.status();
        return new Problem(
                status.getReasonPhrase(), status.value(), refusal.code(), refusal.detail(), field, hint, more);
    }

    /** For a fault of Hotblock's own, whose message is not for callers. Whoever calls this logs the cause. */
    public static Problem ofFault(@Nullable Throwable cause) {
        if (StoreFailures.isOne(cause)) {
            return of(StoreFailures.refusal(cause));
        }
        return of(new Refusal(
                HttpStatus.INTERNAL_SERVER_ERROR,
                "internal-error",
                "Hotblock met an unexpected error. The service's log has the cause."));
    }

    /** For a filter or a handler that is no route, where a thrown {@link Refusal} would not be caught. */
    public void sendAs(HttpServletResponse response) throws IOException {
        response.setStatus(status);
        response.setContentType(MediaType.APPLICATION_PROBLEM_JSON_VALUE);
        response.getOutputStream().write(JsonMapper.shared().writeValueAsBytes(this));
    }

    /** For an error of HTTP itself, whose code follows from its status. */
    public static Problem ofStatus(int statusCode, String detail) {
        var known = HttpStatus.resolve(statusCode);
        var status = known == null ? HttpStatus.BAD_REQUEST : known;
        var code = status == HttpStatus.BAD_REQUEST
                ? "invalid-request"
                : status.name().toLowerCase(Locale.ROOT).replace('_', '-');
        return of(new Refusal(status, code, detail));
    }
}
