package io.hotblock.storage.virtualdisk;

import io.hotblock.storage.disk.DiskOwners;
import io.hotblock.storage.pool.Pools;
import java.nio.file.Path;
import java.util.UUID;
import org.springframework.stereotype.Component;

@Component
class KnownOwners implements DiskOwners {
    private final Pools pools;
    private final VirtualDisks virtualDisks;
    private final SharedCacheDirectory sharedCaches;
    private final StateFiles stateFiles;

    KnownOwners(Pools pools, VirtualDisks virtualDisks, SharedCacheDirectory sharedCaches, StateFiles stateFiles) {
        this.pools = pools;
        this.virtualDisks = virtualDisks;
        this.sharedCaches = sharedCaches;
        this.stateFiles = stateFiles;
    }

    @Override
    public boolean exists(UUID owner) {
        return pools.find(owner).isPresent()
                || virtualDisks.find(owner).isPresent()
                || virtualDisks.isLeftover(owner)
                || sharedCaches.exists(owner);
    }

    @Override
    public Path stateFileOf(UUID adoptedVirtualDisk) {
        return stateFiles.pathOf(adoptedVirtualDisk);
    }
}
