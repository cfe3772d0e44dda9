package io.hotblock.access.audit;

import org.jspecify.annotations.Nullable;

/** Who did what: the part of an {@link AuditEntry} that is known before its outcome. */
record AuditAction(
        @Nullable String user,
        @Nullable String token,
        @Nullable String address,
        String action,
        @Nullable String request,
        @Nullable String summary) {

    static AuditAction ofAppliance(String action, String summary) {
        return new AuditAction(null, null, null, action, null, summary);
    }
}
