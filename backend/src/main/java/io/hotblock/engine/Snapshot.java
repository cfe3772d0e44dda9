package io.hotblock.engine;

import io.hotblock.engine.Reply.DiskStatus;
import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.engine.Reply.Status;
import io.hotblock.engine.Reply.VirtualDiskStatus;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** Everything that the engine has open, by id, and how far the caches of virtual disks that it is opening have loaded. */
public record Snapshot(
        String ioPath,
        Map<UUID, PoolStatus> pools,
        Map<UUID, VirtualDiskStatus> virtualDisks,
        Map<UUID, DiskStatus> disks,
        Map<UUID, Double> loading) {

    static Snapshot of(List<Status> loops) {
        var all =
                new Snapshot(loops.get(0).ioPath(), new HashMap<>(), new HashMap<>(), new HashMap<>(), new HashMap<>());
        for (Status loop : loops) {
            loop.loading().forEach(load -> all.loading.put(load.id(), load.progress()));
            for (PoolStatus pool : loop.pools()) {
                all.pools.put(pool.id(), pool);
                pool.disks().forEach(all::add);
            }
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
        return all;
    }

    private void add(DiskStatus disk) {
        disks.put(disk.id(), disk);
    }
}
