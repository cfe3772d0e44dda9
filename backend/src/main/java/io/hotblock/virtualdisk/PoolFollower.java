package io.hotblock.virtualdisk;

import io.hotblock.engine.Reply.VirtualDiskSummary;
import io.hotblock.pool.PoolEvents.PoolClosed;
import io.hotblock.pool.PoolEvents.PoolDeleting;
import io.hotblock.pool.PoolEvents.PoolOpened;
import io.hotblock.problem.Refusal;
import io.hotblock.upkeep.Chores;
import io.hotblock.upkeep.Turns;
import io.hotblock.virtualdisk.VirtualDisks.Leftover;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** Makes the records of a pool's virtual disks agree with its labels, and opens and closes them with it. */
@Component
class PoolFollower {
    private final VirtualDisks virtualDisks;
    private final VirtualDiskKeeper keeper;
    private final Leftovers leftovers;
    private final Turns turns;
    private final Chores chores;
    private final ApplicationEventPublisher events;

    PoolFollower(
            VirtualDisks virtualDisks,
            VirtualDiskKeeper keeper,
            Leftovers leftovers,
            Turns turns,
            Chores chores,
            ApplicationEventPublisher events) {
        this.virtualDisks = virtualDisks;
        this.keeper = keeper;
        this.leftovers = leftovers;
        this.turns = turns;
        this.chores = chores;
        this.events = events;
    }

    @EventListener
    void on(PoolOpened event) {
        UUID pool = event.status().id();
        List<VirtualDiskSummary> labelled = event.status().virtualDisks();
        Set<UUID> ids = labelled.stream().map(VirtualDiskSummary::id).collect(Collectors.toSet());
        for (VirtualDisk disk : carvedFrom(pool)) {
            if (!ids.contains(disk.id())) {
                turns.run(disk.id(), () -> virtualDisks.makeLeftover(disk));
                events.publishEvent(new VirtualDiskDeleted(disk.id(), disk.name()));
            }
        }
        for (VirtualDiskSummary summary : labelled) {
            if (virtualDisks.find(summary.id()).isEmpty() && !virtualDisks.isLeftover(summary.id())) {
                record(pool, summary);
            }
        }
        for (Leftover leftover : virtualDisks.leftovers()) {
            if (pool.equals(leftover.poolId())) {
                chores.hurry(leftover.id());
                leftovers.schedule(leftover);
            }
        }
        for (VirtualDisk disk : carvedFrom(pool)) {
            chores.hurry(disk.id());
            keeper.schedule(disk.id());
        }
    }

    @EventListener
    void on(PoolClosed event) {
        carvedFrom(event.id()).forEach(keeper::retire);
    }

    @EventListener
    void on(PoolDeleting event) {
        List<VirtualDisk> carved = carvedFrom(event.id());
        if (!carved.isEmpty()) {
            throw Refusal.conflict(
                    "not-empty",
                    "Pool \"%s\" still holds virtual disk \"%s\". Delete its virtual disks first."
                            .formatted(event.name(), carved.get(0).name()));
        }
    }

    /** If its name is taken, it goes by its id. */
    private void record(UUID pool, VirtualDiskSummary summary) {
        String name = virtualDisks.find(summary.name()).isEmpty()
                ? summary.name()
                : summary.id().toString();
        virtualDisks.save(new VirtualDisk(summary.id(), name, summary.sizeBytes(), pool, null, false, null));
        events.publishEvent(new VirtualDiskCreated(summary.id(), name));
    }

    private List<VirtualDisk> carvedFrom(UUID pool) {
        return virtualDisks.all().stream()
                .filter(disk -> pool.equals(disk.poolId()))
                .toList();
    }
}
