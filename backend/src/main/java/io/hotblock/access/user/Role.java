package io.hotblock.access.user;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.Locale;

/** Each role may do all that the ones before it may. */
@Schema(enumAsRef = true)
enum Role {
    @JsonProperty("viewer")
    VIEWER,
    @JsonProperty("support")
    SUPPORT,
    @JsonProperty("admin")
    ADMIN;

    static Role of(String word) {
        return valueOf(word.toUpperCase(Locale.ROOT));
    }

    String word() {
        return name().toLowerCase(Locale.ROOT);
    }

    boolean covers(Role other) {
        return compareTo(other) >= 0;
    }

    Role atMost(Role limit) {
        return covers(limit) ? limit : this;
    }
}
