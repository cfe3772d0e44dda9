package io.hotblock.caching.shared;

import io.hotblock.engine.Command;
import io.hotblock.engine.Command.DiskRef;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.Health;
import io.hotblock.engine.Reply.SharedCacheStatus;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.store.ConfigTables;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.DiskClaims;
import io.hotblock.storage.disk.DiskFinder;
import io.hotblock.storage.disk.DiskUse;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.sql.ResultSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.stereotype.Component;
import tools.jackson.databind.json.JsonMapper;

/**
 * The own caches that may be half-way to becoming shared ones. Only their SSDs' labels know how far each got. An entry is
 * written before the engine is asked, and stays until its virtual disk serves again, with one cache or the other.
 */
@Component
class Conversions {
    private static final JsonMapper JSON = JsonMapper.shared();

    private final ConfigTables tables;
    private final SharedCaches caches;
    private final VirtualDisks virtualDisks;
    private final DiskClaims claims;
    private final DiskFinder finder;
    private final LoopPlacement placement;
    private final ObjectLocks locks;
    private final BackgroundTasks background;
    private final Map<UUID, SharedCache> byVirtualDisk = new ConcurrentHashMap<>();

    private record Settling(UUID virtualDisk) {}

    Conversions(
            ConfigTables tables,
            SharedCaches caches,
            VirtualDisks virtualDisks,
            DiskClaims claims,
            DiskFinder finder,
            LoopPlacement placement,
            ObjectLocks locks,
            BackgroundTasks background) {
        this.tables = tables;
        this.caches = caches;
        this.virtualDisks = virtualDisks;
        this.claims = claims;
        this.finder = finder;
        this.placement = placement;
        this.locks = locks;
        this.background = background;
        tables.read("select * from cache_conversion").query((ResultSet row) -> {
            byVirtualDisk.put(
                    row.getObject("virtual_disk_id", UUID.class),
                    JSON.readValue(row.getString("content"), SharedCache.class));
        });
    }

    /** The caller holds the virtual disk's lock until it has settled it. */
    void begin(UUID virtualDisk, SharedCache planned) {
        tables.write(jdbc -> jdbc.sql("merge into cache_conversion key (virtual_disk_id) values (?, ?)")
                .params(virtualDisk, JSON.writeValueAsString(planned))
                .update());
        byVirtualDisk.put(virtualDisk, planned);
    }

    boolean isUnsettled(UUID virtualDisk) {
        return byVirtualDisk.containsKey(virtualDisk);
    }

    /** Starts what is needed, and returns at once. */
    void reconcile() {
        for (UUID id : byVirtualDisk.keySet()) {
            if (!locks.isTaken(id)) {
                background.retry(
                        new Settling(id),
                        () -> locks.run(id, () -> {
                            if (virtualDisks.find(id).isPresent() && !virtualDisks.isOpen(id)) {
                                finish(id);
                            }
                            settle(id);
                        }));
            }
        }
    }

    /**
     * If any SSD was converted, has the engine convert the rest, records the shared cache, and returns its id. The caller
     * holds the virtual disk's lock.
     */
    Optional<UUID> finish(UUID virtualDisk) {
        return Optional.ofNullable(byVirtualDisk.get(virtualDisk))
                .filter(planned -> locks.call(planned.id(), () -> takeOver(virtualDisk, planned)))
                .map(SharedCache::id);
    }

    /** Ends the entry if the virtual disk is gone, or serves. The caller holds its lock. */
    void settle(UUID id) {
        SharedCache planned = byVirtualDisk.get(id);
        VirtualDisk disk = virtualDisks.find(id).orElse(null);
        if (planned == null || (disk != null && !serves(id))) {
            return;
        }
        if (disk != null && disk.shares(planned.id()) && finish(id).isEmpty()) {
            return;
        }
        tables.write(jdbc -> jdbc.sql("delete from cache_conversion where virtual_disk_id = ?")
                .param(id)
                .update());
        byVirtualDisk.remove(id);
    }

    /** The record comes before the claims, since SSDs that are claimed without one are freed. */
    private boolean takeOver(UUID virtualDisk, SharedCache planned) {
        UUID id = planned.id();
        List<Disk> ssds = claims.of(virtualDisk, DiskUse.Role.CACHE).stream()
                .filter(ssd -> planned.disks().contains(ssd.id()))
                .toList();
        if (!caches.exists(id)) {
            List<DiskRef> present = ssds.stream()
                    .flatMap(ssd -> finder.locate(ssd.id()).stream())
                    .map(Disk::ref)
                    .toList();
            SharedCacheStatus status =
                    placement.anyLoop().control(new Command.OpenSharedCache(id, present), SharedCacheStatus.class);
            if (!status.hasLabels()) {
                placement.anyLoop().control(new Command.CloseSharedCache(id), Void.class);
                return false;
            }
            caches.save(planned.withName(caches.freeName(planned.name(), id)).following(status));
        }
        DiskUse use = caches.find(id).orElseThrow().use();
        for (Disk ssd : ssds) {
            claims.transfer(ssd.id(), ssd.use(), use);
            // What is recorded of its content is still the label of the own cache.
            finder.locate(ssd.id());
        }
        return true;
    }

    private boolean serves(UUID id) {
        return virtualDisks
                .status(id, placement.state())
                .filter(status -> status.state() != Health.OFFLINE && !status.needsReopening())
                .isPresent();
    }
}
