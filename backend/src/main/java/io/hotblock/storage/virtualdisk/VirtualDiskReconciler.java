package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.Command;
import io.hotblock.engine.Command.Backing;
import io.hotblock.engine.Command.DiskRef;
import io.hotblock.engine.Command.ImageClaim;
import io.hotblock.engine.EngineLoop;
import io.hotblock.engine.EngineState;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Outcome;
import io.hotblock.engine.Reply.Health;
import io.hotblock.engine.Reply.VirtualDiskStatus;
import io.hotblock.engine.VirtualDiskHandle;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.DiskClaims;
import io.hotblock.storage.disk.DiskFinder;
import io.hotblock.storage.disk.DiskUse;
import io.hotblock.storage.pool.Pools;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.CacheLoading;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskClosed;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskOpened;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.stereotype.Component;

/** Keeps every virtual disk open that can be, and its record in step with its label. */
@Component
public class VirtualDiskReconciler {
    private static final Logger log = LoggerFactory.getLogger(VirtualDiskReconciler.class);

    private final VirtualDisks virtualDisks;
    private final StateFiles stateFiles;
    private final CacheSsds ssds;
    private final Pools pools;
    private final DiskClaims claims;
    private final DiskFinder finder;
    private final LoopPlacement placement;
    private final ObjectLocks locks;
    private final BackgroundTasks background;
    private final ApplicationEventPublisher events;
    private final VirtualDiskLoops loops;
    private final Handovers handovers;
    private final Moves moves;
    private final ReplicaMarks replicas;
    private final Passes passes;

    private final Map<UUID, String> whyClosed = new ConcurrentHashMap<>();
    private final Set<UUID> loading = ConcurrentHashMap.newKeySet();
    private final Set<UUID> lostLocks = ConcurrentHashMap.newKeySet();
    private final Set<UUID> unconfirmed = ConcurrentHashMap.newKeySet();
    private final Map<UUID, List<String>> arrivalsAtOpening = new ConcurrentHashMap<>();
    private volatile boolean opensImages;

    VirtualDiskReconciler(
            VirtualDisks virtualDisks,
            StateFiles stateFiles,
            CacheSsds ssds,
            Pools pools,
            DiskClaims claims,
            DiskFinder finder,
            LoopPlacement placement,
            ObjectLocks locks,
            BackgroundTasks background,
            ApplicationEventPublisher events,
            VirtualDiskLoops loops,
            Handovers handovers,
            Moves moves,
            ReplicaMarks replicas) {
        this.virtualDisks = virtualDisks;
        this.stateFiles = stateFiles;
        this.ssds = ssds;
        this.pools = pools;
        this.claims = claims;
        this.finder = finder;
        this.placement = placement;
        this.locks = locks;
        this.background = background;
        this.events = events;
        this.loops = loops;
        this.handovers = handovers;
        this.moves = moves;
        this.replicas = replicas;
        passes = virtualDisks.newPasses();
    }

    /** Starts what is needed, and returns at once. */
    public void reconcile(EngineState engineState) {
        if (!passes.isDue(engineState.revision())) {
            return;
        }
        engineState.virtualDisks().values().forEach(virtualDisks::noteIfStranded);
        for (VirtualDisk disk : virtualDisks.all()) {
            if (virtualDisks.isSound(disk.id(), engineState)) {
                continue;
            }
            passes.again();
            if (virtualDisks.isStranded(disk.id()) && ssds.reclaim(disk)) {
                background.hurry(disk.id());
            }
            if (virtualDisks.isOpen(disk.id()) ? needsReopening(disk, engineState) : canOpen(disk)) {
                schedule(disk.id());
            }
        }
    }

    /** Lets those on RBD images be opened from now on, and starts that. Returns whether there are any. */
    public boolean admitImages() {
        opensImages = true;
        List<VirtualDisk> onImages =
                virtualDisks.all().stream().filter(disk -> disk.rbd() != null).toList();
        onImages.forEach(disk -> schedule(disk.id()));
        return !onImages.isEmpty();
    }

    /** The virtual disk's handle, or an {@code offline} refusal that says why it has none. */
    public VirtualDiskHandle requireOpen(VirtualDisk disk) {
        return virtualDisks
                .attachment(virtualDisks.refresh(disk).id())
                .orElseThrow(() -> Refusal.conflict(
                        "offline", "Virtual disk \"%s\" is offline. %s".formatted(disk.name(), whyClosed(disk))));
    }

    /** As {@link #requireOpen}, and refuses one whose dirty data is out of reach. */
    public void requireServing(VirtualDisk disk) {
        requireOpen(disk);
        if (virtualDisks.isStranded(disk.id())) {
            throw Refusal.conflict(
                    Outcome.DIRTY_DATA_UNREACHABLE.code(),
                    ("Virtual disk \"%s\" is offline, because its cache's dirty data is out of reach. "
                                    + "Put its SSDs back, or accept the loss.")
                            .formatted(disk.name()));
        }
    }

    public void change(VirtualDisk disk, Command command) {
        change(disk, command, Object.class);
    }

    /** Has the engine change an open virtual disk, and records what stands afterwards, even if that fails. */
    public <T> T change(VirtualDisk named, Command command, Class<T> reply) {
        return locks.call(named.id(), () -> {
            VirtualDisk disk = virtualDisks.refresh(named);
            if (command instanceof Command.SetCache && disk.cache() == null && disk.poolId() != null) {
                // It costs least now, with no cache to load.
                handOver(disk, loops.emptiestFor(disk));
            }
            EngineLoop loop = requireOpen(disk).loop();
            if (command instanceof Command.SetCache set && set.settings().writesBack() && disk.cache() != null) {
                // Whatever a crash interrupts, the record never says write-through of a cache that is dirty.
                virtualDisks.save(disk.with(disk.sizeBytes(), disk.cache().inWriteBack()));
            }
            try {
                return loop.control(command, reply);
            } finally {
                VirtualDiskStatus status =
                        placement.stateOf(disk.id()).virtualDisks().get(disk.id());
                if (status != null) {
                    follow(disk, status);
                }
            }
        });
    }

    /** Opens or reopens it at once if that would help, with the SSDs that are there. */
    public void reopenNow(VirtualDisk disk) {
        locks.run(disk.id(), () -> reopenIfNeeded(virtualDisks.refresh(disk), Duration.ZERO));
    }

    public String whyClosed(VirtualDisk disk) {
        return Optional.ofNullable(disk.poolId())
                .filter(id -> !pools.isOpen(id))
                .flatMap(pools::find)
                .map(pool -> pools.offline(pool).detail())
                .orElseGet(() -> whyClosed.getOrDefault(disk.id(), "It is being opened."));
    }

    /** Whether it is closed, but on its way: the engine is at it, or nothing has failed so far. Never blocks. */
    public boolean isOpening(VirtualDisk disk) {
        boolean underWay = loading.contains(disk.id())
                || (!whyClosed.containsKey(disk.id()) && (disk.poolId() == null || !pools.hasFailed(disk.poolId())));
        return underWay && !virtualDisks.isOpen(disk.id());
    }

    /** Returns whether it has gone to that loop. If not, it is where it was, or will be opened anew. */
    boolean handOver(VirtualDisk named, EngineLoop next) {
        return locks.call(named.id(), () -> {
            VirtualDisk disk = virtualDisks.refresh(named);
            boolean hasMoved = handovers.attempt(disk, next, () -> retire(disk));
            virtualDisks.status(disk.id(), placement.stateOf(disk.id())).ifPresent(status -> follow(disk, status));
            return hasMoved;
        });
    }

    void schedule(UUID id) {
        if (!locks.isTaken(id)) {
            background.retry(
                    id,
                    virtualDisks.find(id).map(VirtualDisk::poolId).orElse(null),
                    () -> locks.run(
                            id,
                            () -> virtualDisks
                                    .find(id)
                                    .ifPresent(disk -> reopenIfNeeded(disk, DiskFinder.SSD_PATIENCE))));
        }
    }

    /** Opens it and stores its record. The caller holds its lock. */
    void open(VirtualDisk disk) {
        open(disk, DiskFinder.SSD_PATIENCE, ImageClaim.RESUME, false);
    }

    /** As {@link #open}, for an admin who says that the adopted disk is at {@code path}, whatever that holds. */
    void confirm(VirtualDisk disk, String path) {
        Disk adopted = claims.of(disk.id(), DiskUse.Role.ADOPTED).get(0);
        if (virtualDisks.isOpen(disk.id())) {
            retire(disk);
            close(disk);
        }
        finder.vouchFor(adopted, Objects.requireNonNullElse(path, adopted.path()));
        open(disk, DiskFinder.SSD_PATIENCE, ImageClaim.RESUME, true);
    }

    /** As {@link #open}, for an admin who asks for an RBD image's lock. Does nothing while it has that. */
    void takeLock(VirtualDisk disk, ImageClaim claim) {
        if (virtualDisks.isOpen(disk.id())) {
            if (!needsReopening(disk, placement.state())) {
                return;
            }
            retire(disk);
            close(disk);
        }
        open(disk, DiskFinder.SSD_PATIENCE, claim, false);
    }

    boolean hasLostLock(VirtualDisk disk) {
        return lostLocks.contains(disk.id());
    }

    boolean needsConfirmation(VirtualDisk disk) {
        return unconfirmed.contains(disk.id());
    }

    private void open(VirtualDisk disk, Duration patience, ImageClaim claim, boolean confirmed) {
        if (moves.targetOf(disk.id()).isPresent()) {
            throw moves.busy(disk);
        }
        if (stateFiles.isOutdated(disk)) {
            throw Refusal.conflict("offline", "It has moved into a pool. Bring that online, or import it.");
        }
        if (disk.adoptedDiskId() != null && disk.exclusive()) {
            // If the data folder is an older copy, only an SSD's label knows that it holds this disk's dirty data.
            finder.readUnusedSsds();
        }
        Optional<Refusal> shortage = shortage(disk);
        List<DiskRef> found = shortage.isPresent() ? List.of() : ssds.gather(disk, patience);
        var command = new Command.OpenVirtualDisk(
                disk.id(),
                backing(disk, found, claim, confirmed),
                found,
                stateFiles.pathOfSample(disk.id()).toString());
        loading.add(disk.id());
        try {
            finishOpening(disk, loops.of(disk).control(command, VirtualDiskStatus.class), shortage);
        } finally {
            loading.remove(disk.id());
        }
    }

    private void finishOpening(VirtualDisk disk, VirtualDiskStatus status, Optional<Refusal> shortage) {
        if (shortage.isPresent() && status.isStranded()) {
            // Its SSDs were withheld, not lost, so nobody must get the chance to accept that as a loss.
            close(disk);
            throw Refusal.conflict(
                    shortage.get().code(),
                    shortage.get().detail() + " It holds dirty data, which is safe on its SSDs. Give the machine more "
                            + "memory, or remove another write-back cache.");
        }
        shortage.ifPresent(refusal -> log.warn("{} runs without its cache: {}", disk.name(), refusal.detail()));
        if (status.state() != Health.OFFLINE) {
            stateFiles.endImport(disk.id());
        }
        claims.of(disk.id(), DiskUse.Role.ADOPTED).stream()
                .filter(finder::isInDoubt)
                .forEach(adopted -> finder.vouchFor(adopted, adopted.path()));
        replicas.followAtOpening(disk);
        follow(disk, status);
        claims.rename(disk.id(), disk.name());
        whyClosed.remove(disk.id());
        lostLocks.remove(disk.id());
        unconfirmed.remove(disk.id());
        arrivalsAtOpening.put(disk.id(), arrivals(disk));
        events.publishEvent(new VirtualDiskOpened(disk.id(), disk.name()));
    }

    /** Stops handing out its handle. */
    void retire(VirtualDisk disk) {
        whyClosed.remove(disk.id());
        lostLocks.remove(disk.id());
        unconfirmed.remove(disk.id());
        arrivalsAtOpening.remove(disk.id());
        if (virtualDisks.detach(disk.id())) {
            events.publishEvent(new VirtualDiskClosed(disk.id(), disk.name()));
        }
    }

    private void follow(VirtualDisk disk, VirtualDiskStatus status) {
        if (status.cache() != null) {
            claims.labelledIfOnline(status.cache().disks());
        }
        virtualDisks.save(disk.with(status.sizeBytes(), ssds.record(status)).withLimits(Limits.of(status.limits())));
        virtualDisks.noteIfStranded(status);
        virtualDisks.attach(
                disk.id(), new VirtualDiskHandle(loops.bindingOf(disk), status.handle(), status.sizeBytes()));
    }

    private boolean canOpen(VirtualDisk disk) {
        if (disk.rbd() != null) {
            return opensImages;
        }
        return disk.poolId() == null || pools.isOpen(disk.poolId());
    }

    private boolean needsReopening(VirtualDisk disk, EngineState engineState) {
        VirtualDiskStatus status = engineState.virtualDisks().get(disk.id());
        if (status == null) {
            return true;
        }
        if (disk.poolId() != null) {
            var pool = engineState.pools().get(disk.poolId());
            return status.needsReopening() && pool != null && !pool.needsReopening();
        }
        return status.needsReopening()
                || (status.state() == Health.OFFLINE && !arrivals(disk).equals(arrivalsAtOpening.get(disk.id())));
    }

    /** A stranded one stays open, so that its loss can be seen and accepted, until a disk of its own returns. */
    private boolean gainsByReopening(VirtualDisk disk) {
        EngineState engineState = placement.state();
        VirtualDiskStatus status = engineState.virtualDisks().get(disk.id());
        return needsReopening(disk, engineState)
                && (status == null
                        || !status.isStranded()
                        || ssds.anyReturned(status.cache())
                        || !arrivals(disk).equals(arrivalsAtOpening.get(disk.id())));
    }

    private void reopenIfNeeded(VirtualDisk disk, Duration patience) {
        boolean open = virtualDisks.isOpen(disk.id());
        if (open && !gainsByReopening(disk)) {
            return;
        }
        boolean answers = disk.adoptedDiskId() == null
                || finder.locate(disk.adoptedDiskId()).isPresent();
        if (open && answers) {
            retire(disk);
            close(disk);
        }
        if (!virtualDisks.isOpen(disk.id()) && canOpen(disk)) {
            try {
                open(disk, patience, ImageClaim.RESUME, false);
            } catch (Refusal refusal) {
                if (disk.rbd() != null && refusal.code().equals(Outcome.DISK_IN_USE.code())) {
                    lostLocks.add(disk.id());
                }
                if (refusal.code().equals(Outcome.DISK_CHANGED.code())) {
                    unconfirmed.add(disk.id());
                } else {
                    unconfirmed.remove(disk.id());
                }
                whyClosed.put(disk.id(), refusal.detail());
            }
        }
    }

    void close(VirtualDisk disk) {
        try {
            loops.of(disk).control(new Command.CloseVirtualDisk(disk.id()), Void.class);
        } catch (Refusal refusal) {
            log.debug("{} was not open, or closed without a flush: {}", disk.name(), refusal.detail());
        }
    }

    private Backing backing(VirtualDisk disk, List<DiskRef> found, ImageClaim claim, boolean confirmed) {
        RbdImage at = disk.rbd();
        if (at != null) {
            String stateFile = stateFiles.pathOfImage(disk.id()).toString();
            return new Backing(
                    null,
                    new Command.ImageRef(
                            at.config(),
                            at.user(),
                            at.pool(),
                            at.image(),
                            disk.name(),
                            disk.exclusive(),
                            stateFile,
                            claim),
                    null);
        }
        if (disk.poolId() != null) {
            return new Backing(disk.poolId(), null, null);
        }
        Disk adopted = claims.of(disk.id(), DiskUse.Role.ADOPTED).get(0);
        finder.absence(adopted)
                .filter(absent -> !finder.isInDoubt(adopted))
                .or(() -> finder.hold(adopted))
                .ifPresent(refusal -> {
                    throw refusal;
                });
        String stateFile = stateFiles.pathOf(disk.id()).toString();
        boolean isImporting = stateFiles.isImporting(disk.id());
        // Without its state file it would open uncached, and serve what is older than the dirty data.
        boolean imports = !isImporting && disk.writesBack() && stateFiles.isLost(disk.id());
        if (imports
                && !found.stream()
                        .map(DiskRef::id)
                        .toList()
                        .containsAll(disk.cache().disks())) {
            throw Refusal.conflict(
                    Outcome.DIRTY_DATA_UNREACHABLE.code(),
                    "Its state file " + stateFile + " is lost, and it takes all of its SSDs to rebuild that.");
        }
        imports |= isImporting;
        String hardwareId = finder.hardwareIdAt(adopted.path());
        return new Backing(
                null,
                null,
                new Command.AdoptedRef(
                        adopted.ref(), hardwareId, disk.name(), disk.exclusive(), stateFile, imports, confirmed));
    }

    /** Why its cache cannot be loaded, if that is so. */
    private Optional<Refusal> shortage(VirtualDisk disk) {
        try {
            if (disk.cache() != null) {
                events.publishEvent(new CacheLoading(disk.id(), disk.cache()));
            }
            return Optional.empty();
        } catch (Refusal refusal) {
            return Optional.of(refusal);
        }
    }

    private List<String> arrivals(VirtualDisk disk) {
        return finder.arrivals(claims.of(disk.id(), DiskUse.Role.ADOPTED));
    }
}
