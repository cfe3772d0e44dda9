package io.hotblock.access.user;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.Locale;

/** From the viewer on, each role may do all that the ones before it may. */
@Schema(enumAsRef = true)
enum Role {
    /** For another appliance's token, and no user. It reaches the receiving routes alone, and only an admin covers it. */
    @JsonProperty("replication")
    REPLICATION,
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
        return other == REPLICATION ? this == other || this == ADMIN : compareTo(other) >= 0;
    }

    Role atMost(Role limit) {
        return covers(limit) ? limit : this;
    }
}
