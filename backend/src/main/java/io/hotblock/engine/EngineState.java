package io.hotblock.engine;

import io.hotblock.engine.Reply.DiskActivity;
import io.hotblock.engine.Reply.DiskStatus;
import io.hotblock.engine.Reply.MemberState;
import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.engine.Reply.SharedCacheStatus;
import io.hotblock.engine.Reply.VirtualDiskStatus;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * Everything that the engine has open, by id, and how far the caches of virtual disks that it is opening have loaded.
 *
 * @param revision changes with all of it but the pools' own figures and disks
 */
public record EngineState(
        long revision,
        String ioPath,
        Map<UUID, PoolStatus> pools,
        Map<UUID, VirtualDiskStatus> virtualDisks,
        Map<UUID, DiskStatus> disks,
        Map<UUID, DiskActivity> activity,
        Map<UUID, Double> loading,
        Map<UUID, SharedCacheStatus> sharedCaches) {

    static EngineState withoutPools(List<LoopStatus> loops, long revision) {
        var all = new EngineState(
                revision,
                loops.get(0).ioPath(),
                Map.of(),
                new HashMap<>(),
                new HashMap<>(),
                new HashMap<>(),
                new HashMap<>(),
                new HashMap<>());
        for (LoopStatus loop : loops) {
            loop.loading().forEach(load -> all.loading.put(load.id(), load.progress()));
            for (VirtualDiskStatus virtualDisk : loop.virtualDisks()) {
                all.virtualDisks.put(virtualDisk.id(), virtualDisk);
                if (virtualDisk.adoptedDisk() != null) {
                    all.add(virtualDisk.adoptedDisk());
                }
                if (virtualDisk.cache() != null) {
                    virtualDisk.cache().disks().forEach(all::add);
                }
            }
        }
        for (LoopStatus loop : loops) {
            for (SharedCacheStatus cache : loop.sharedCaches()) {
                all.sharedCaches.put(cache.id(), cache);
                cache.members().forEach(all::addShared);
            }
        }
        return all;
    }

    /** It shares the maps that grow with the virtual disks. */
    EngineState withPools(List<LoopStatus> loops) {
        var all = new EngineState(
                revision,
                ioPath,
                new HashMap<>(),
                virtualDisks,
                new HashMap<>(disks),
                new HashMap<>(activity),
                loading,
                sharedCaches);
        for (LoopStatus loop : loops) {
            for (PoolStatus pool : loop.pools()) {
                all.pools.put(pool.id(), pool);
                pool.disks().forEach(all::add);
            }
        }
        return all;
    }

    private void add(DiskStatus disk) {
        activity.merge(disk.id(), disk.activity(), EngineState::sum);
        disks.merge(disk.id(), disk, (first, second) -> first.state() == MemberState.FAILED ? first : second);
    }

    /** One virtual disk's lack of a shared SSD says nothing of that SSD, but the errors that it has met do. */
    private void addShared(DiskStatus ssd) {
        disks.merge(
                ssd.id(),
                ssd,
                (met, own) -> own.state() == MemberState.ONLINE && met.state() == MemberState.FAILED ? met : own);
    }

    private static DiskActivity sum(DiskActivity one, DiskActivity other) {
        return new DiskActivity(
                one.requests() + other.requests(),
                one.bytes() + other.bytes(),
                one.busyMicros() + other.busyMicros(),
                one.waitedMicros() + other.waitedMicros(),
                Math.max(one.stalledMicros(), other.stalledMicros()));
    }
}
