package io.hotblock.access;

import java.security.Principal;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Who makes a request.
 *
 * @param role the role of this request, which for a token may be below its owner's
 * @param tokenExpires when the request's token ends; null for one that never does, and for a session
 * @param tokenName null for a session
 */
record Caller(
        String name,
        Role role,
        @Nullable Instant tokenExpires,
        @Nullable String tokenName) implements Principal {
    @Override
    public String getName() {
        return name;
    }
}
