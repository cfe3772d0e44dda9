package io.hotblock.pool;

import io.hotblock.engine.Reply.PoolStatus;
import java.util.UUID;

/** What has happened to pools. Listeners run during the pool's turn. */
public final class PoolEvents {
    private PoolEvents() {}

    public record PoolCreated(UUID id, String name) {}

    /** The status lists the virtual disks that the labels hold. */
    public record PoolOpened(PoolStatus status) {}

    /** Its virtual disks are closed with it. */
    public record PoolClosed(UUID id, String name) {}

    /** The pool is about to be deleted. A listener forbids that by throwing a refusal. */
    public record PoolDeleting(UUID id, String name) {}

    public record PoolDeleted(UUID id, String name) {}
}
