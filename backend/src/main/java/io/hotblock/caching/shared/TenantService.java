package io.hotblock.caching.shared;

import io.hotblock.engine.Command.DiskRef;
import io.hotblock.engine.Format.CacheSettings;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.virtualdisk.RecordedCache;
import io.hotblock.storage.virtualdisk.Tenancies;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.springframework.stereotype.Component;

@Component
class TenantService implements Tenancies {
    private final SharedCaches caches;
    private final SharedCacheReconciler reconciler;
    private final ShareCeilings ceilings;
    private final Conversions conversions;

    TenantService(
            SharedCaches caches, SharedCacheReconciler reconciler, ShareCeilings ceilings, Conversions conversions) {
        this.caches = caches;
        this.reconciler = reconciler;
        this.ceilings = ceilings;
        this.conversions = conversions;
    }

    @Override
    public List<DiskRef> gatherSsds(VirtualDisk tenant) {
        Optional<UUID> converted = conversions.finish(tenant.id());
        // After a crash while it joined, only the shared cache knows of it.
        return caches.all().stream()
                .map(SharedCache::id)
                .filter(id -> tenant.shares(id)
                        || converted.equals(Optional.of(id))
                        || reconciler
                                .status(id)
                                .filter(status -> status.hasTenant(tenant.id()))
                                .isPresent())
                .flatMap(id -> reconciler.gather(id).stream())
                .toList();
    }

    @Override
    public Optional<RecordedCache> record(CacheSettings settings, List<UUID> disks, long virtualDiskBytes) {
        try {
            return caches.find(settings.sharedCache())
                    .map(shared -> RecordedCache.planned(
                            settings.withSize(null), disks, ceilings.of(shared, settings, virtualDiskBytes)));
        } catch (Refusal cannotBeMadeAnew) {
            return Optional.empty();
        }
    }

    @Override
    public boolean evictEverywhere(UUID virtualDisk) {
        return reconciler.evictEverywhere(virtualDisk);
    }
}
