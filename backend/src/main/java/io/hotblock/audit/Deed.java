package io.hotblock.audit;

import org.jspecify.annotations.Nullable;

/** Who did what: the part of an {@link AuditEntry} that is known before its outcome. */
record Deed(
        @Nullable String user,
        @Nullable String token,
        @Nullable String address,
        String action,
        @Nullable String request,
        @Nullable String summary) {

    static Deed ofAppliance(String action, String summary) {
        return new Deed(null, null, null, action, null, summary);
    }
}
