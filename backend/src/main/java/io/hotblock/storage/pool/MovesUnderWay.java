package io.hotblock.storage.pool;

import java.util.UUID;

/** What pools need to know of the moves of virtual disks, which are built on them. */
public interface MovesUnderWay {

    /** Whether a job is moving this virtual disk now. Never blocks. */
    boolean isRunning(UUID virtualDisk);
}
