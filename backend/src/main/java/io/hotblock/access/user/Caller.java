package io.hotblock.access.user;

import io.hotblock.access.user.Accounts.Account;
import java.security.Principal;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Who makes a request.
 *
 * @param role the role of this request, which for a token may be below its owner's
 * @param token null for a session
 * @param account the user as of this request
 */
record Caller(Role role, @Nullable Token token, Account account) implements Principal {
    String name() {
        return account.name();
    }

    @Override
    public String getName() {
        return name();
    }

    /** Null for a token that never does, and for a session. */
    @Nullable
    Instant tokenExpires() {
        return token == null ? null : token.expires();
    }

    @Nullable
    String tokenName() {
        return token == null ? null : token.name();
    }
}
