package io.hotblock.monitoring.health;

import io.hotblock.engine.EngineState;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.CacheStatus;
import io.hotblock.engine.Reply.VirtualDiskStatus;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.Disks;
import io.hotblock.storage.disk.Drive;
import io.hotblock.storage.disk.Drives;
import io.hotblock.storage.virtualdisk.RecordedCache;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.springframework.stereotype.Component;

/** What a cache may write in a day, if each of its rated SSDs is to last five years. */
@Component
class RatedBudgets {
    private static final double DAYS = 365.0 * SsdRating.USUAL_YEARS;

    /** So much of a shared cache's budget is divided evenly, since a tenant that holds nothing must be able to begin. */
    private static final double EVEN_PART = 0.25;

    /** One pass over all tenants serves a whole round of them. */
    private static final long SHARES_LAST_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private final Disks disks;
    private final Drives drives;
    private final DiskHealth health;
    private final LoopPlacement placement;
    private Map<UUID, Double> shares = Map.of();
    private long sharesAtNanos;

    RatedBudgets(Disks disks, Drives drives, DiskHealth health, LoopPlacement placement) {
        this.disks = disks;
        this.drives = drives;
        this.health = health;
        this.placement = placement;
    }

    /** Empty if it has no cache, or no SSD of that has a rating. */
    Optional<Long> bytesPerDay(VirtualDisk disk) {
        RecordedCache cache = disk.cache();
        if (cache == null) {
            return Optional.empty();
        }
        List<Disk> ssds = cache.disks().stream()
                .map(disks::find)
                .flatMap(Optional::stream)
                .toList();
        long[] weights = weights(cache, ssds);
        double whole =
                IntStream.range(0, ssds.size()).mapToLong(i -> weights[i]).sum();
        return IntStream.range(0, ssds.size())
                .mapToObj(i -> bytesPerDay(ssds.get(i)).map(bytes -> bytes * whole / weights[i]))
                .flatMap(Optional::stream)
                .min(Double::compare)
                .map(bytes -> Math.max(1, Math.round(cache.sharedCache() == null ? bytes : bytes * share(disk))));
    }

    /** Writes spread as the capacity does. */
    private static long[] weights(RecordedCache cache, List<Disk> ssds) {
        boolean even = cache.sharedCache() != null || cache.settings().sizeBytes() != null;
        int otherSide = cache.settings().mirror() && ssds.size() % 2 == 0 ? 1 : 0;
        return IntStream.range(0, ssds.size())
                .mapToLong(i -> even
                        ? 1
                        : Math.min(
                                ssds.get(i).sizeBytes(), ssds.get(i ^ otherSide).sizeBytes()))
                .toArray();
    }

    /** Partitions that are caches divide their drive's rating by their sizes. */
    private Optional<Double> bytesPerDay(Disk ssd) {
        return Optional.ofNullable(health.of(ssd).endurance())
                .map(Endurance::ratedBytes)
                .map(rated -> {
                    Optional<String> drive = drives.of(ssd).map(Drive::path);
                    long besideBytes = disks.all().stream()
                            .filter(other -> other.use() != null && other.use().needsSsd())
                            .filter(other -> drive.isPresent() && !other.id().equals(ssd.id()))
                            .filter(other -> drives.of(other).map(Drive::path).equals(drive))
                            .mapToLong(Disk::sizeBytes)
                            .sum();
                    return rated / DAYS * ssd.sizeBytes() / (ssd.sizeBytes() + besideBytes);
                });
    }

    /** A tenant's part of its shared cache's budget is mostly its part of the space that the tenants have. */
    private synchronized double share(VirtualDisk tenant) {
        if (System.nanoTime() - sharesAtNanos > SHARES_LAST_NANOS || !shares.containsKey(tenant.id())) {
            shares = sharesOf(placement.recentState());
            sharesAtNanos = System.nanoTime();
        }
        return shares.getOrDefault(tenant.id(), 1.0);
    }

    private static Map<UUID, Double> sharesOf(EngineState engineState) {
        List<VirtualDiskStatus> tenants = engineState.virtualDisks().values().stream()
                .filter(status ->
                        status.cache() != null && status.cache().settings().sharedCache() != null)
                .toList();
        Map<UUID, LongSummaryStatistics> spaces = tenants.stream()
                .map(VirtualDiskStatus::cache)
                .collect(Collectors.groupingBy(
                        cache -> cache.settings().sharedCache(),
                        Collectors.summarizingLong(CacheStatus::capacityBytes)));
        return tenants.stream().collect(Collectors.toMap(VirtualDiskStatus::id, status -> {
            LongSummaryStatistics all = spaces.get(status.cache().settings().sharedCache());
            double even = 1.0 / all.getCount();
            double bySpace = all.getSum() == 0 ? even : (double) status.cache().capacityBytes() / all.getSum();
            return EVEN_PART * even + (1 - EVEN_PART) * bySpace;
        }));
    }
}
