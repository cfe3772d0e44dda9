package io.hotblock.caching.shared;

import io.hotblock.engine.Format.CacheRecord;
import io.hotblock.engine.Format.SharedRecord;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.Jobs;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.disk.DiskUse;
import io.hotblock.storage.disk.UnusedDisks;
import io.hotblock.storage.disk.UnusedDisks.Absent;
import io.hotblock.storage.imports.LabelScan;
import io.hotblock.storage.imports.LabelScanResult;
import io.hotblock.storage.imports.SharedCacheImporter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.springframework.stereotype.Component;

@Component
class SharedCacheImports implements SharedCacheImporter {
    private static final long LEAST_BYTES_PER_SSD = 32L << 20;

    private final LabelScan scan;
    private final UnusedDisks unusedDisks;
    private final SharedCaches caches;
    private final SharedCacheReconciler reconciler;
    private final ObjectLocks locks;
    private final Jobs jobs;
    private final SharedCacheSizing sizing;

    /** A job's result. */
    record ImportedSharedCache(String sharedCache) {}

    SharedCacheImports(
            LabelScan scan,
            UnusedDisks unusedDisks,
            SharedCaches caches,
            SharedCacheReconciler reconciler,
            ObjectLocks locks,
            Jobs jobs,
            SharedCacheSizing sizing) {
        this.scan = scan;
        this.unusedDisks = unusedDisks;
        this.caches = caches;
        this.reconciler = reconciler;
        this.locks = locks;
        this.jobs = jobs;
        this.sizing = sizing;
    }

    @Override
    public Job start(UUID id) {
        return jobs.submit("import", require(id).cache().name(), job -> {
            locks.run(id, () -> takeIn(require(id)));
            return new ImportedSharedCache(caches.nameOf(id));
        });
    }

    @Override
    public void bringAlong(CacheRecord tenant) {
        UUID id = tenant.settings().sharedCache();
        locks.run(id, () -> {
            if (caches.find(id).isEmpty()) {
                find(id).ifPresentOrElse(this::takeIn, () -> takeIn(standIn(tenant), Map.of()));
            }
        });
    }

    private LabelScanResult.Shared require(UUID id) {
        return find(id).orElseThrow(
                        () -> Refusal.notFound("shared cache to import", id).onField("sharedCache"));
    }

    private Optional<LabelScanResult.Shared> find(UUID id) {
        Optional<LabelScanResult.Shared> found = scan.take().sharedCaches().stream()
                .filter(shared -> shared.cache().id().equals(id))
                .findAny();
        if (found.isPresent() && found.get().obstacle() != null) {
            throw found.get().obstacle();
        }
        return found;
    }

    private void takeIn(LabelScanResult.Shared found) {
        SharedRecord label = found.cache();
        String name = caches.freeName(label.name(), label.id());
        long bytes = label.bytesPerSsd();
        takeIn(
                new SharedCache(label.id(), name, label.mirror(), null, bytes, bytes, label.disks(), false),
                found.paths());
        // No label says whether its size was stated. If it leaves room on its SSDs, it is taken to be.
        caches.find(label.id())
                .filter(cache -> sizing.whole(cache).isPresent())
                .ifPresent(cache -> caches.save(cache.withSize(cache.capacityBytes())));
    }

    private void takeIn(SharedCache cache, Map<UUID, String> paths) {
        DiskUse use = cache.use();
        Map<UUID, DiskUse> uses = new LinkedHashMap<>();
        paths.forEach((ssd, path) -> {
            unusedDisks.register(path, ssd, use);
            uses.put(ssd, use);
        });
        List<Absent> absent = new ArrayList<>();
        cache.disks().stream()
                .filter(ssd -> !paths.containsKey(ssd))
                .forEach(ssd -> absent.add(new Absent(ssd, cache.bytesPerSsd(), use)));
        unusedDisks.claim(uses, absent, () -> caches.save(cache));
        reconciler.gather(cache.id());
    }

    /** A tenant does not know how large its shared cache is. That shows when an SSD is back, or it grows onto new ones. */
    private static SharedCache standIn(CacheRecord tenant) {
        UUID id = tenant.settings().sharedCache();
        return new SharedCache(
                id,
                id.toString(),
                tenant.settings().mirror(),
                null,
                LEAST_BYTES_PER_SSD,
                LEAST_BYTES_PER_SSD,
                tenant.disks(),
                false);
    }
}
