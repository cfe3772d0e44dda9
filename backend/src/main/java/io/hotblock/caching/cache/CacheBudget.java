package io.hotblock.caching.cache;

import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.settings.MachineMemory;
import io.hotblock.storage.virtualdisk.RecordedCache;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.CacheLoading;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskDeleted;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** What all caches together may take, and do. Leaves a cache unloaded if the machine has lost the memory for it. */
@Component
public class CacheBudget {
    /** A start loads all caches within moments, and one pass over them then serves many. */
    private static final long ADMISSIONS_LAST_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final CacheAccounting accounting;
    private final CacheMemory memory;
    private final VirtualDisks virtualDisks;
    private final Map<UUID, Refusal> unloaded = new HashMap<>();
    private final Map<UUID, Admission> admissions = new HashMap<>();
    private long admittedAtNanos;

    private record Admission(RecordedCache cache, long neededBytes, long availableBytes) {
        boolean fits() {
            return neededBytes <= availableBytes;
        }
    }

    public record CacheUsage(
            long usedBytes,
            long limitBytes,
            int maxSsds,
            long memoryUsedBytes,
            long memoryLimitBytes,
            long machineMemoryBytes) {}

    CacheBudget(CacheAccounting accounting, CacheMemory memory, VirtualDisks virtualDisks, MeterRegistry registry) {
        this.accounting = accounting;
        this.memory = memory;
        this.virtualDisks = virtualDisks;
        Gauge.builder("hotblock.system.cache.used.bytes", () -> accounting.countedGb(null) * CacheLimit.GB)
                .description("What all caches count towards the system's limit")
                .register(registry);
        Gauge.builder("hotblock.system.cache.memory.bytes", () -> accounting.memoryBytes(null))
                .description("The most memory that the indexes of all caches can take")
                .register(registry);
    }

    public CacheUsage usage() {
        return new CacheUsage(
                accounting.countedGb(null) * CacheLimit.GB,
                CacheLimit.LIMIT_GB * CacheLimit.GB,
                CacheLimit.MAX_SSDS,
                accounting.memoryBytes(null),
                memory.budgetBytes(),
                MachineMemory.now().totalBytes());
    }

    /** What the system's limit leaves for this virtual disk's cache, or its shared cache if that is more. */
    public long roomBytes(VirtualDisk disk) {
        long sharedBytes = disk.cache() == null
                ? 0
                : accounting.leastCapacityBytes(disk.cache().sharedCache()).orElse(0);
        return Math.max(sharedBytes, (CacheLimit.LIMIT_GB - accounting.countedGb(disk.id())) * CacheLimit.GB);
    }

    synchronized Optional<String> whyUnloaded(VirtualDisk disk) {
        return Optional.ofNullable(unloaded.get(disk.id())).map(Refusal::detail);
    }

    @EventListener
    synchronized void on(CacheLoading event) {
        UUID id = event.virtualDiskId();
        Admission last = admissions.get(id);
        if (last == null
                || !last.fits()
                || !last.cache().equals(event.cache())
                || System.nanoTime() - admittedAtNanos > ADMISSIONS_LAST_NANOS) {
            admitAll(id, event.cache());
        }
        Admission admission = admissions.get(id);
        unloaded.remove(id);
        if (!admission.fits()) {
            Refusal shortage = CacheMemory.shortage(admission.neededBytes(), admission.availableBytes());
            unloaded.put(id, shortage);
            throw Refusal.conflict(
                    shortage.code(), CacheMemory.describeShortage(admission.neededBytes(), admission.availableBytes()));
        }
    }

    /** Caches get memory in a fixed order: first those whose virtual disks may depend on them, then by name. */
    private void admitAll(UUID loading, RecordedCache itsCache) {
        Map<UUID, RecordedCache> queue = new LinkedHashMap<>();
        virtualDisks.all().stream()
                .filter(disk -> disk.cache() != null)
                .sorted(Comparator.comparing(disk -> !disk.writesBack()))
                .forEach(disk -> queue.put(disk.id(), disk.cache()));
        queue.put(loading, itsCache);
        long budgetBytes = memory.budgetBytes();
        MemoryFootprint loaded = accounting.emptyFootprint();
        admissions.clear();
        queue.forEach((id, cache) -> {
            var admission = new Admission(cache, loaded.addedBytes(cache), budgetBytes - loaded.bytes());
            admissions.put(id, admission);
            if (admission.fits()) {
                loaded.add(cache);
            }
        });
        admittedAtNanos = System.nanoTime();
    }

    @EventListener
    synchronized void on(CacheEvents.CacheChanged event) {
        unloaded.remove(event.id());
    }

    @EventListener
    synchronized void on(CacheEvents.CacheRemoved event) {
        unloaded.remove(event.id());
    }

    @EventListener
    synchronized void on(VirtualDiskDeleted event) {
        unloaded.remove(event.id());
    }
}
