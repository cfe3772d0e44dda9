package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Outcome;
import io.hotblock.engine.Reply.VirtualDiskSummary;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskDeleted;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskReadOnlyChanged;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/**
 * Which virtual disks are replicas, by the text that their pool's labels have for that. It is known before a virtual
 * disk's handle is given out. Reading never blocks.
 */
@Component
public class ReplicaMarks {
    private final LoopPlacement placement;
    private final ApplicationEventPublisher events;
    private final Map<UUID, String> texts = new ConcurrentHashMap<>();

    ReplicaMarks(LoopPlacement placement, ApplicationEventPublisher events) {
        this.placement = placement;
        this.events = events;
    }

    /** Empty for an ordinary virtual disk, and while its pool has not been open since the start. */
    public Optional<String> textOf(UUID virtualDisk) {
        return Optional.ofNullable(texts.get(virtualDisk));
    }

    public Set<UUID> ids() {
        return Set.copyOf(texts.keySet());
    }

    public boolean isReplica(UUID virtualDisk) {
        return texts.containsKey(virtualDisk);
    }

    /** Refuses what only its source may do to a replica. */
    public void requireOrdinary(VirtualDisk disk) {
        if (isReplica(disk.id())) {
            throw Refusal.conflict(
                    Outcome.READ_ONLY.code(),
                    "Virtual disk \"%s\" is a replica, which only its source changes. Promote it first, or clone one of its snapshots."
                            .formatted(disk.name()));
        }
    }

    boolean agreesWith(VirtualDiskSummary listed) {
        return listed.replica().equals(texts.getOrDefault(listed.id(), ""));
    }

    /** The caller holds its lock. */
    void follow(VirtualDisk disk, VirtualDiskSummary listed) {
        boolean isReplica = !listed.replica().isEmpty();
        String before = isReplica ? texts.put(disk.id(), listed.replica()) : texts.remove(disk.id());
        if (isReplica != (before != null)) {
            events.publishEvent(new VirtualDiskReadOnlyChanged(disk.id(), disk.name()));
        }
    }

    /** Reads the label's text anew, unless a recent look at it shows nothing new: a start opens many at once. */
    void followAtOpening(VirtualDisk disk) {
        if (disk.poolId() != null
                && disk.listingIn(placement.recentState())
                        .filter(this::agreesWith)
                        .isEmpty()) {
            follow(disk);
        }
    }

    void follow(VirtualDisk disk) {
        disk.listingIn(placement.state()).ifPresent(listed -> follow(disk, listed));
    }

    @EventListener
    void on(VirtualDiskDeleted event) {
        texts.remove(event.id());
    }
}
