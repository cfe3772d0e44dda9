package io.hotblock.hosts.export;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A virtual disk's export, or its lack of one, as it stood after a change.
 *
 * @param rules null while it is not exported
 * @param revision rises with each change, and is at least that change's time in milliseconds. So a change that is made
 *     on an older copy of the store is still the newest.
 * @param secretsRevision the revision at which its CHAP accounts last changed
 * @param fromPool whether it was taken from the pool's catalog, and no admin has changed it here since
 */
record ExportVersion(@Nullable ExportRules rules, long revision, long secretsRevision, boolean fromPool) {

    static final ExportVersion NONE = new ExportVersion(null, 0, 0, false);

    ExportVersion changedTo(@Nullable ExportRules next, boolean keepsSecrets, Instant now) {
        long newRevision = Math.max(revision + 1, now.toEpochMilli());
        return new ExportVersion(next, newRevision, keepsSecrets ? secretsRevision : newRevision, false);
    }

    ExportVersion withRules(@Nullable ExportRules next) {
        return new ExportVersion(next, revision, secretsRevision, fromPool);
    }

    /** What the catalog may hold of it. */
    ExportVersion forPool() {
        return new ExportVersion(rules == null ? null : rules.withoutSecrets(), revision, secretsRevision, true);
    }
}
