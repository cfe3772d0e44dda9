package io.hotblock.pool;

import io.hotblock.engine.MemberState;
import io.hotblock.engine.Reply.PoolStatus;
import java.util.List;
import java.util.UUID;

/** What has happened to pools. Listeners run during the pool's turn, except for the end of a scrub. */
public final class PoolEvents {
    private PoolEvents() {}

    public record PoolCreated(UUID id, String name) {}

    /** The status lists the virtual disks that the labels hold. */
    public record PoolOpened(PoolStatus status) {}

    /** Its virtual disks are closed with it. */
    public record PoolClosed(UUID id, String name) {}

    public record PoolChanged(UUID id, String name, List<UUID> spares, int scrubEveryDays) {}

    /** A member has dropped out, begun to be rebuilt or been rebuilt. */
    public record MemberChanged(UUID id, String name, UUID disk, MemberState state) {}

    /** The two disks are one if it rejoins. {@code byItself} unless an admin asked. */
    public record DiskReplaced(UUID id, String name, UUID old, UUID replacement, boolean byItself) {}

    public record ScrubEnded(UUID id, String name, ScrubPlan.Result result) {}

    /** The pool is about to be deleted. A listener forbids that by throwing a refusal. */
    public record PoolDeleting(UUID id, String name) {}

    public record PoolDeleted(UUID id, String name) {}
}
