package io.hotblock.cache;

import io.hotblock.engine.Command;
import io.hotblock.engine.Reply.SharedCacheStatus;
import io.hotblock.engine.Reply.Tenant;
import io.hotblock.engine.Snapshot;
import io.hotblock.job.JobContext;
import io.hotblock.problem.Refusal;
import io.hotblock.sharedcache.SharedCache;
import io.hotblock.sharedcache.SharedCacheKeeper;
import io.hotblock.upkeep.Chores;
import io.hotblock.upkeep.Turns;
import io.hotblock.virtualdisk.VirtualDisk;
import io.hotblock.virtualdisk.VirtualDisks;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.springframework.stereotype.Component;

/** Keeps shared caches and their virtual disks in agreement on who has space where. */
@Component
public class Tenants {
    private final VirtualDisks virtualDisks;
    private final SharedCacheKeeper keeper;
    private final Drains drains;
    private final Turns turns;
    private final Chores chores;

    private record Eviction(UUID sharedCache, UUID virtualDisk) {}

    Tenants(VirtualDisks virtualDisks, SharedCacheKeeper keeper, Drains drains, Turns turns, Chores chores) {
        this.virtualDisks = virtualDisks;
        this.keeper = keeper;
        this.drains = drains;
        this.turns = turns;
        this.chores = chores;
    }

    /** Starts to free the space of virtual disks that left during a crash, or while an SSD was away. */
    public void tend(Snapshot snapshot) {
        for (SharedCacheStatus cache : snapshot.sharedCaches().values()) {
            for (Tenant tenant : cache.tenants()) {
                UUID id = tenant.id();
                if (!tenant.isOpen() && hasLeft(id, cache.id()) && !turns.isTaken(id)) {
                    chores.retry(
                            new Eviction(cache.id(), id),
                            () -> turns.run(id, () -> {
                                if (hasLeft(id, cache.id())) {
                                    keeper.evict(cache.id(), id);
                                }
                            }));
                }
            }
        }
    }

    /** Moves the virtual disks onto the shared cache's present SSDs. Those that are offline follow when they return. */
    void follow(SharedCache cache, JobContext job) {
        Refusal first = null;
        for (VirtualDisk listed : virtualDisks.all()) {
            try {
                if (listed.shares(cache.id())) {
                    turns.run(
                            listed.id(),
                            () -> serving(listed.id())
                                    .filter(disk -> disk.shares(cache.id()))
                                    .ifPresent(disk -> drains.run(
                                            disk,
                                            new Command.SetCache(
                                                    disk.id(), disk.cache().settings(), List.of(), false),
                                            job)));
                }
            } catch (Refusal refusal) {
                if (first == null) {
                    first = new Refusal(
                            refusal.status(),
                            refusal.code(),
                            "The SSDs are changed, but \"%s\" has not followed yet. Hotblock keeps trying. %s"
                                    .formatted(listed.name(), refusal.detail()));
                }
            }
        }
        if (first != null) {
            throw first;
        }
    }

    /** Only the record of an open virtual disk is sure to follow its label. */
    private boolean hasLeft(UUID virtualDisk, UUID sharedCache) {
        return serving(virtualDisk).filter(disk -> !disk.shares(sharedCache)).isPresent();
    }

    private Optional<VirtualDisk> serving(UUID id) {
        return virtualDisks.attachment(id).isPresent() && !virtualDisks.isStranded(id)
                ? virtualDisks.find(id)
                : Optional.empty();
    }
}
