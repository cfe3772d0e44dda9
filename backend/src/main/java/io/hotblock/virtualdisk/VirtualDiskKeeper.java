package io.hotblock.virtualdisk;

import io.hotblock.disk.Disk;
import io.hotblock.disk.DiskClaims;
import io.hotblock.disk.DiskFinder;
import io.hotblock.disk.DiskUse;
import io.hotblock.engine.Attachment;
import io.hotblock.engine.Command;
import io.hotblock.engine.Command.Backing;
import io.hotblock.engine.Command.DiskRef;
import io.hotblock.engine.DiskState;
import io.hotblock.engine.EngineLoop;
import io.hotblock.engine.Health;
import io.hotblock.engine.Placement;
import io.hotblock.engine.Reply.DiskStatus;
import io.hotblock.engine.Reply.VirtualDiskStatus;
import io.hotblock.engine.Snapshot;
import io.hotblock.pool.Pools;
import io.hotblock.problem.Refusal;
import io.hotblock.upkeep.Chores;
import io.hotblock.upkeep.Turns;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.stereotype.Component;

/** Keeps every virtual disk open that can be, and its record in step with its label. */
@Component
public class VirtualDiskKeeper {
    private static final Logger log = LoggerFactory.getLogger(VirtualDiskKeeper.class);

    private final VirtualDisks virtualDisks;
    private final StateFiles stateFiles;
    private final Pools pools;
    private final DiskClaims claims;
    private final DiskFinder finder;
    private final Placement placement;
    private final Turns turns;
    private final Chores chores;
    private final ApplicationEventPublisher events;

    private final Map<UUID, String> whyClosed = new ConcurrentHashMap<>();
    private final Map<UUID, List<String>> arrivalsAtOpening = new ConcurrentHashMap<>();

    VirtualDiskKeeper(
            VirtualDisks virtualDisks,
            StateFiles stateFiles,
            Pools pools,
            DiskClaims claims,
            DiskFinder finder,
            Placement placement,
            Turns turns,
            Chores chores,
            ApplicationEventPublisher events) {
        this.virtualDisks = virtualDisks;
        this.stateFiles = stateFiles;
        this.pools = pools;
        this.claims = claims;
        this.finder = finder;
        this.placement = placement;
        this.turns = turns;
        this.chores = chores;
        this.events = events;
    }

    /** Starts what is needed, and returns at once. */
    public void tend(Snapshot snapshot) {
        for (VirtualDisk disk : virtualDisks.all()) {
            boolean closed = virtualDisks.attachment(disk.id()).isEmpty();
            if (closed ? canOpen(disk) : needsReopening(disk, snapshot)) {
                schedule(disk.id());
            }
        }
    }

    /** The virtual disk's handle, or an {@code offline} refusal that says why it has none. */
    public Attachment requireOpen(VirtualDisk disk) {
        return virtualDisks
                .attachment(virtualDisks.refresh(disk).id())
                .orElseThrow(() -> Refusal.conflict(
                        "offline", "Virtual disk \"%s\" is offline. %s".formatted(disk.name(), whyClosed(disk))));
    }

    /** Has the engine change an open virtual disk, and records what stands afterwards, even if that fails. */
    public void change(VirtualDisk disk, Command command) {
        turns.run(disk.id(), () -> {
            EngineLoop loop = requireOpen(disk).loop();
            try {
                loop.control(command, Object.class);
            } finally {
                VirtualDiskStatus status = placement.snapshot().virtualDisks().get(disk.id());
                if (status != null) {
                    follow(disk, status);
                }
            }
        });
    }

    String whyClosed(VirtualDisk disk) {
        return Optional.ofNullable(disk.poolId())
                .filter(id -> !pools.isOpen(id))
                .flatMap(pools::find)
                .map(pool -> pools.offline(pool).detail())
                .orElseGet(() -> whyClosed.getOrDefault(disk.id(), "It is being opened."));
    }

    void schedule(UUID id) {
        if (!turns.isTaken(id)) {
            chores.retry(id, () -> turns.run(id, () -> virtualDisks.find(id).ifPresent(this::mend)));
        }
    }

    /** Opens it and stores its record. The caller has its turn. */
    void open(VirtualDisk disk) {
        var command = new Command.OpenVirtualDisk(disk.id(), backing(disk), ssds(disk));
        follow(disk, loopOf(disk).control(command, VirtualDiskStatus.class));
        whyClosed.remove(disk.id());
        arrivalsAtOpening.put(disk.id(), arrivals(disk));
        events.publishEvent(new VirtualDiskOpened(disk.id(), disk.name()));
    }

    /** Stops handing out its handle. */
    void retire(VirtualDisk disk) {
        whyClosed.remove(disk.id());
        arrivalsAtOpening.remove(disk.id());
        if (virtualDisks.detach(disk.id())) {
            events.publishEvent(new VirtualDiskClosed(disk.id(), disk.name()));
        }
    }

    private void follow(VirtualDisk disk, VirtualDiskStatus status) {
        if (status.cache() != null) {
            claims.labelled(status.cache().disks().stream()
                    .filter(ssd -> ssd.state() == DiskState.ONLINE)
                    .map(DiskStatus::id)
                    .toList());
        }
        virtualDisks.save(disk.with(status.sizeBytes(), RecordedCache.of(status.cache())));
        virtualDisks.attach(disk.id(), new Attachment(loopOf(disk), status.handle(), status.sizeBytes()));
    }

    private boolean canOpen(VirtualDisk disk) {
        return disk.poolId() == null || pools.isOpen(disk.poolId());
    }

    private boolean needsReopening(VirtualDisk disk, Snapshot snapshot) {
        VirtualDiskStatus status = snapshot.virtualDisks().get(disk.id());
        if (status == null) {
            return true;
        }
        if (disk.poolId() != null) {
            var pool = snapshot.pools().get(disk.poolId());
            return status.needsReopening() && pool != null && !pool.needsReopening();
        }
        return status.needsReopening()
                || (status.state() == Health.OFFLINE && !arrivals(disk).equals(arrivalsAtOpening.get(disk.id())));
    }

    private void mend(VirtualDisk disk) {
        boolean open = virtualDisks.attachment(disk.id()).isPresent();
        if (open && !needsReopening(disk, placement.snapshot())) {
            return;
        }
        boolean answers =
                disk.poolId() != null || finder.locate(disk.adoptedDiskId()).isPresent();
        if (open && answers) {
            retire(disk);
            close(disk);
        }
        if (virtualDisks.attachment(disk.id()).isEmpty() && canOpen(disk)) {
            try {
                open(disk);
            } catch (Refusal refusal) {
                whyClosed.put(disk.id(), refusal.detail());
            }
        }
    }

    private void close(VirtualDisk disk) {
        try {
            loopOf(disk).control(new Command.CloseVirtualDisk(disk.id()), Void.class);
        } catch (Refusal refusal) {
            log.debug("{} was not open, or closed without a flush: {}", disk.name(), refusal.detail());
        }
    }

    private Backing backing(VirtualDisk disk) {
        if (disk.poolId() != null) {
            return new Backing(disk.poolId(), null);
        }
        Disk adopted = claims.of(disk.id(), DiskUse.Role.ADOPTED).get(0);
        finder.absence(adopted).ifPresent(refusal -> {
            throw refusal;
        });
        String stateFile = stateFiles.pathOf(disk.id()).toString();
        return new Backing(null, new Command.Adopted(adopted.ref(), disk.name(), disk.exclusive(), stateFile));
    }

    private List<DiskRef> ssds(VirtualDisk disk) {
        if (disk.cache() != null) {
            try {
                events.publishEvent(new CacheLoading(disk.id(), disk.cache().memoryBytes()));
            } catch (Refusal refusal) {
                log.warn("{} runs without its cache: {}", disk.name(), refusal.detail());
                return List.of();
            }
        }
        return claims.of(disk.id(), DiskUse.Role.CACHE).stream()
                .flatMap(ssd -> finder.locate(ssd.id()).stream())
                .map(Disk::ref)
                .toList();
    }

    private List<String> arrivals(VirtualDisk disk) {
        return finder.arrivals(claims.of(disk.id(), DiskUse.Role.ADOPTED));
    }

    private EngineLoop loopOf(VirtualDisk disk) {
        return placement.loopOf(Objects.requireNonNullElse(disk.poolId(), disk.id()));
    }
}
