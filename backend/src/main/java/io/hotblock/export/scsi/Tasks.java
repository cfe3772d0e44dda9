package io.hotblock.export.scsi;

import org.jspecify.annotations.Nullable;

/** The commands of one nexus, which its transport keeps. */
public interface Tasks {
    /**
     * Aborts every command but {@code spared}; they get no status. Runs {@code whenQuiet}, perhaps at once, when none
     * of them can change data any more.
     */
    void abortAll(@Nullable ScsiCommand spared, Runnable whenQuiet);

    void hangUpForReset();
}
