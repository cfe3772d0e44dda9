package io.hotblock.hosts.export;

import io.hotblock.engine.Reply.SnapshotStatus;
import io.hotblock.hosts.export.Denial.Reason;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.snapshot.Snapshots;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.springframework.stereotype.Component;

/**
 * Finds what NBD hosts ask for by name: exported virtual disks, and their snapshots, which the same rules guard. Event loops
 * call here, so one thread asks the engine for snapshots, which takes no I/O. A future fails with a {@link Denial}.
 */
@Component
public class NbdExports implements AutoCloseable {
    /** A reply to a host is held in memory until it is sent. Snapshots that a list leaves out can still be named. */
    public static final int MAX_LISTED_SNAPSHOTS = 1000;

    private final HostAccess access;
    private final VirtualDisks virtualDisks;
    private final Snapshots directory;
    private final ExecutorService thread = Executors.newSingleThreadExecutor(BackgroundTasks.daemons("nbd-exports-"));

    /** With the snapshots that are {@code older} than the export's, from the oldest. A virtual disk itself has none. */
    public record Found(String exportName, ExportInfo export, List<SnapshotStatus> older) {}

    private record Listed(String name, long createdAt) {}

    NbdExports(HostAccess access, VirtualDisks virtualDisks, Snapshots directory) {
        this.access = access;
        this.virtualDisks = virtualDisks;
        this.directory = directory;
    }

    /** The virtual disks that this host may use, and then the newest of their snapshots. */
    public CompletableFuture<List<String>> namesFor(Peer peer) {
        List<VirtualDisk> disks = access.usableBy(peer);
        return disks.isEmpty()
                ? CompletableFuture.completedFuture(List.of())
                : CompletableFuture.supplyAsync(() -> namesOf(disks), thread);
    }

    public CompletableFuture<Found> find(String text, Peer peer) {
        NbdName name = NbdName.parse(text);
        try {
            if (name.snapshot() == null) {
                return CompletableFuture.completedFuture(new Found(text, access.exportInfo(text, peer), List.of()));
            }
            ExportInfo export = access.reach(name.export(), peer);
            return CompletableFuture.supplyAsync(() -> findSnapshot(name, export), thread);
        } catch (Denial denial) {
            return CompletableFuture.failedFuture(denial);
        }
    }

    /**
     * As {@link HostAccess#admit}. The session serves nothing until it is {@link HostSession#opened}.
     *
     * @param compared those of {@link Found#older} whose differences the host will ask for
     */
    public HostSession admit(Found found, List<SnapshotStatus> compared, Peer peer) throws Denial {
        SnapshotStatus snapshot = found.export().snapshot();
        return snapshot == null
                ? access.admit(found.exportName(), peer)
                : access.admitToSnapshot(found.exportName(), snapshot, compared, peer);
    }

    @Override
    public void close() {
        thread.shutdownNow();
    }

    private List<String> namesOf(List<VirtualDisk> disks) {
        List<String> names = new ArrayList<>();
        List<Listed> snapshots = new ArrayList<>();
        for (VirtualDisk disk : disks) {
            names.add(disk.exportName());
            for (SnapshotStatus snapshot : snapshotsOf(disk.id())) {
                snapshots.add(new Listed(new NbdName(disk.exportName(), snapshot.name()).text(), snapshot.createdAt()));
            }
        }
        snapshots.stream()
                .sorted(Comparator.comparingLong(Listed::createdAt))
                .skip(Math.max(0, snapshots.size() - MAX_LISTED_SNAPSHOTS))
                .forEach(snapshot -> names.add(snapshot.name()));
        return names;
    }

    private Found findSnapshot(NbdName name, ExportInfo export) {
        List<SnapshotStatus> snapshots = snapshotsOf(export.virtualDiskId());
        for (int i = 0; i < snapshots.size(); i++) {
            if (snapshots.get(i).name().equals(name.snapshot())) {
                return new Found(name.export(), export.at(snapshots.get(i)), snapshots.subList(0, i));
            }
        }
        throw new CompletionException(new Denial(
                Reason.NO_SNAPSHOT, "Virtual disk %s has no snapshot of that name.".formatted(name.export())));
    }

    private List<SnapshotStatus> snapshotsOf(UUID id) {
        try {
            return virtualDisks.find(id).map(directory::of).orElse(List.of());
        } catch (Refusal closedOrGone) {
            return List.of();
        }
    }
}
