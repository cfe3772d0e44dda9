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
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** What all caches together may take, and do. Leaves a cache unloaded if the machine has lost the memory for it. */
@Component
public class CacheBudget {
    private final CacheAccounting accounting;
    private final CacheMemory memory;
    private final VirtualDisks virtualDisks;
    private final Map<UUID, Refusal> unloaded = new HashMap<>();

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

    /** Caches get memory in a fixed order: first those whose virtual disks may depend on them, then by name. */
    @EventListener
    synchronized void on(CacheLoading event) {
        long availableBytes = memory.budgetBytes();
        List<VirtualDisk> queue = virtualDisks.all().stream()
                .sorted(Comparator.comparing(disk -> !disk.writesBack()))
                .toList();
        List<RecordedCache> loaded = new ArrayList<>();
        for (VirtualDisk other : queue) {
            if (other.id().equals(event.virtualDiskId())) {
                break;
            }
            if (other.cache() != null) {
                long otherBytes = accounting.addedMemoryBytes(loaded, other.cache());
                if (otherBytes <= availableBytes) {
                    availableBytes -= otherBytes;
                    loaded.add(other.cache());
                }
            }
        }
        long neededBytes = accounting.addedMemoryBytes(loaded, event.cache());
        unloaded.remove(event.virtualDiskId());
        if (neededBytes > availableBytes) {
            Refusal shortage = CacheMemory.shortage(neededBytes, availableBytes);
            unloaded.put(event.virtualDiskId(), shortage);
            throw Refusal.conflict(shortage.code(), CacheMemory.describeShortage(neededBytes, availableBytes));
        }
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
