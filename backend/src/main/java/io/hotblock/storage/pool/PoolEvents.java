package io.hotblock.storage.pool;

import io.hotblock.engine.Reply.MemberState;
import io.hotblock.engine.Reply.PoolStatus;
import java.util.UUID;

/** What has happened to pools. Listeners run under the pool's lock, except for the end of a scrub. */
public final class PoolEvents {
    private PoolEvents() {}

    /** The engine has opened it, but none of its virtual disks can be opened until the listeners have returned. */
    public record PoolOpening(UUID id) {}

    /** The status lists the virtual disks that the labels hold. */
    public record PoolOpened(PoolStatus status) {}

    /** Its virtual disks are closed with it. */
    public record PoolClosed(UUID id, String name) {}

    public record PoolChanged(UUID id) {}

    /** A member has dropped out, begun to be rebuilt or been rebuilt. */
    public record MemberChanged(UUID id, String name, UUID disk, MemberState state) {}

    /** The two disks are one if it rejoins. {@code byItself} unless an admin asked. */
    public record DiskReplaced(UUID id, String name, UUID old, UUID replacement, boolean byItself) {}

    public record ScrubEnded(UUID id, String name, ScrubSchedule.Result result) {}

    /** The pool is about to be deleted. A listener forbids that by throwing a refusal. */
    public record PoolDeleting(UUID id, String name) {}

    public record PoolDeleted(UUID id, String name) {}
}
