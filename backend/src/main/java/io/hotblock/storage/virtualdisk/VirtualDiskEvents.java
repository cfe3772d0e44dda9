package io.hotblock.storage.virtualdisk;

import io.hotblock.storage.disk.Disk;
import java.util.List;
import java.util.UUID;

/** What has happened to virtual disks, or is about to. */
public final class VirtualDiskEvents {
    private VirtualDiskEvents() {}

    /** A virtual disk has a new handle, and takes requests. */
    public record VirtualDiskOpened(UUID id, String name) {}

    /** A virtual disk is now {@code sizeBytes} large. */
    public record VirtualDiskGrown(UUID id, String name, long sizeBytes) {}

    /** A virtual disk is about to get another name. A listener forbids that by throwing a refusal. */
    public record VirtualDiskRenaming(UUID id, String name) {}

    public record VirtualDiskRenamed(UUID id, String name) {}

    /**
     * A virtual disk is now recorded in this pool: it has moved, or was found there. Listeners run under its lock.
     *
     * @param byItself unless it is the outcome of a job
     */
    public record VirtualDiskPlaced(UUID id, String name, String pool, boolean byItself) {}

    /** A virtual disk has become a replica, which hosts cannot change, or has ceased to be one. */
    public record VirtualDiskReadOnlyChanged(UUID id, String name) {}

    /** A virtual disk is about to be rolled back. A listener forbids that by throwing a refusal. */
    public record VirtualDiskRollingBack(UUID id, String name) {}

    /** These snapshots of a virtual disk are gone, whoever asked. */
    public record SnapshotsDeleted(UUID id, String name, List<UUID> snapshots) {}

    /** A working virtual disk is about to be closed and opened. A listener forbids that by throwing a refusal. */
    public record VirtualDiskReopening(UUID id, String name) {}

    /** A virtual disk's handle is retired, so connections that use it must end. */
    public record VirtualDiskClosed(UUID id, String name) {}

    /** A virtual disk is about to be deleted. A listener forbids that by throwing a refusal. */
    public record VirtualDiskDeleting(UUID id, String name) {}

    /** Hosts may be let in again: an announced deletion did not happen, a reopening has begun, or a rollback is over. */
    public record VirtualDiskKept(UUID id, String name) {}

    /** A virtual disk is gone. */
    public record VirtualDiskDeleted(UUID id, String name) {}

    /** A disk is about to be served as it is. A listener forbids that by throwing a refusal. */
    public record DiskAdopting(Disk disk) {}

    /**
     * A cache is about to be loaded. If a listener throws a refusal, its virtual disk opens without the SSDs, or stays
     * closed if they hold dirty data.
     */
    public record CacheLoading(UUID virtualDiskId, RecordedCache cache) {}
}
