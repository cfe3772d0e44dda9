package io.hotblock.access.user;

import io.swagger.v3.oas.annotations.media.Schema;
import java.time.Instant;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** An API token, without its secret. */
record Token(
        UUID id,
        String name,
        String owner,

        @Schema(description = "What it may do now: never more than its owner may.")
        Role role,

        Instant created,

        @Schema(description = "Null if it never does.") @Nullable
        Instant expires,

        @Nullable Instant lastUsed,

        @Schema(description = "The token that made it, with which it ends.") @Nullable
        UUID madeBy) {}
