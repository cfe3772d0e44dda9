package io.hotblock.hosts.export;

import org.jspecify.annotations.Nullable;

/** A CHAP name and its secret, which is null in an export that came from its pool, until it is given again. */
public record ChapAccount(String user, @Nullable String secret) {

    static boolean lacksSecret(@Nullable ChapAccount account) {
        return account != null && account.secret == null;
    }

    /** {@code known} in place of an account that lacks its secret, if it is the same user's. */
    static @Nullable ChapAccount completed(@Nullable ChapAccount account, @Nullable ChapAccount known) {
        return lacksSecret(account) && known != null && known.user.equals(account.user) ? known : account;
    }

    static @Nullable ChapAccount withoutSecret(@Nullable ChapAccount account) {
        return account == null ? null : new ChapAccount(account.user, null);
    }

    @Override
    public String toString() {
        return user;
    }
}
