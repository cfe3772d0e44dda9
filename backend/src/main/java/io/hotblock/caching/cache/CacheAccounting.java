package io.hotblock.caching.cache;

import io.hotblock.caching.shared.SharedCache;
import io.hotblock.caching.shared.SharedCaches;
import io.hotblock.engine.Command;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.platform.job.Jobs;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.Disks;
import io.hotblock.storage.virtualdisk.RecordedCache;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/**
 * What caches take of the system's SSDs and memory. A change reserves its share when it is checked, and until its
 * job ends the virtual disk counts by the largest of the caches that it may turn out to have.
 */
@Component
public class CacheAccounting {
    private final LoopPlacement placement;
    private final VirtualDisks virtualDisks;
    private final Disks disks;
    private final Jobs jobs;
    private final SharedCaches sharedCaches;

    /** In the order in which their jobs run. */
    private final List<Reservation> reservations = new ArrayList<>();

    /** Shared caches that are being made or changed, as they will be. */
    private final Map<UUID, SharedCache> sharedReservations = new HashMap<>();

    /** The cache that a job will leave, null for a removal, and the shared cache that it makes for that, if any. */
    private record Reservation(UUID virtualDisk, UUID job, RecordedCache cache, SharedCache newShared) {}

    CacheAccounting(
            LoopPlacement placement, VirtualDisks virtualDisks, Disks disks, Jobs jobs, SharedCaches sharedCaches) {
        this.placement = placement;
        this.virtualDisks = virtualDisks;
        this.disks = disks;
        this.jobs = jobs;
        this.sharedCaches = sharedCaches;
    }

    /** Runs a check and the reservation that rests on it as one step, which must not wait for a disk. */
    public synchronized <T> T atomically(Supplier<T> step) {
        return step.get();
    }

    public synchronized void reserve(UUID virtualDisk, UUID job, RecordedCache cache, SharedCache newShared) {
        reservations.add(new Reservation(virtualDisk, job, cache, newShared));
    }

    public synchronized void reserve(SharedCache cache) {
        sharedReservations.put(cache.id(), cache);
    }

    public synchronized void release(UUID sharedCache) {
        sharedReservations.remove(sharedCache);
    }

    /** Whether a shared cache has this name, or is about to. */
    public synchronized boolean hasSharedCache(String name) {
        return possibleShared().anyMatch(cache -> cache.name().equals(name));
    }

    synchronized boolean isMakingSharedCache(UUID virtualDisk) {
        return pending(virtualDisk).anyMatch(reservation -> reservation.newShared() != null);
    }

    /** The virtual disks that use the shared cache, or are about to. */
    public synchronized List<VirtualDisk> possibleTenants(UUID sharedCache) {
        return virtualDisks.all().stream()
                .filter(disk -> possible(disk.id()).anyMatch(cache -> sharedCache.equals(cache.sharedCache())))
                .toList();
    }

    /** The sum of the minimum shares in a shared cache. {@code except} may be null. */
    public long minimumsBytes(UUID sharedCache, UUID except) {
        return total(
                except,
                cache -> sharedCache.equals(cache.sharedCache())
                        ? cache.settings().share().leastBytes()
                        : 0);
    }

    /** What the shared cache is sure to hold, however a change to it ends. Empty once it is deleted. */
    synchronized OptionalLong leastCapacityBytes(UUID sharedCache) {
        return possibleShared(sharedCache).mapToLong(SharedCache::capacityBytes).min();
    }

    /** Ends the reservation of the virtual disk's running job. */
    synchronized void finish(UUID virtualDisk) {
        pending(virtualDisk).findFirst().ifPresent(reservations::remove);
    }

    /** Ends the reservations of jobs that never ran, and returns their virtual disks. */
    synchronized List<UUID> sweepCancelled() {
        List<Reservation> cancelled = reservations.stream()
                .filter(reservation -> jobs.hasEnded(reservation.job()))
                .toList();
        reservations.removeAll(cancelled);
        return cancelled.stream().map(Reservation::virtualDisk).distinct().toList();
    }

    /** The cache that the virtual disk has once its jobs have succeeded, or null. */
    synchronized RecordedCache expected(UUID virtualDisk) {
        List<Reservation> pending = pending(virtualDisk).toList();
        return pending.isEmpty()
                ? standing(virtualDisk)
                : pending.get(pending.size() - 1).cache();
    }

    /** Whether the SSD is in the virtual disk's cache, or is about to be. */
    synchronized boolean needs(UUID virtualDisk, UUID ssd) {
        return possible(virtualDisk).anyMatch(cache -> cache.disks().contains(ssd));
    }

    /** A shared cache counts once, whoever uses it. {@code except} may be null. */
    public synchronized long countedGb(UUID except) {
        long sharedGb =
                possibleShared()
                        .collect(Collectors.toMap(SharedCache::id, CacheLimit::countedGb, Math::max))
                        .values()
                        .stream()
                        .mapToLong(Long::longValue)
                        .sum();
        return sharedGb + total(except, this::countedGbOf);
    }

    /** {@code except} may be null. */
    public synchronized long memoryBytes(UUID except) {
        return footprintBytes(largest(except));
    }

    /** What this cache of the virtual disk adds to the memory of all others. */
    public synchronized long addedMemoryBytes(UUID virtualDisk, RecordedCache cache) {
        return addedMemoryBytes(largest(virtualDisk), cache);
    }

    public synchronized long addedMemoryBytes(List<RecordedCache> others, RecordedCache cache) {
        return footprintBytes(Stream.concat(others.stream(), Stream.of(cache)).toList()) - footprintBytes(others);
    }

    /** What the indexes gain if a shared cache becomes {@code wanted}. */
    public synchronized long addedMemoryBytes(SharedCache wanted) {
        return footprintBytes(
                        largest(null), id -> id.equals(wanted.id()) ? wanted.capacityBytes() : mostCapacityBytes(id))
                - memoryBytes(null);
    }

    long countedGbOf(RecordedCache cache) {
        if (cache.sharedCache() != null) {
            return 0;
        }
        return CacheLimit.countedGb(
                ssdSizesBytes(cache),
                cache.settings().sizeBytes(),
                cache.settings().mirror());
    }

    List<Long> ssdSizesBytes(RecordedCache cache) {
        return cache.disks().stream()
                .map(id -> disks.find(id).map(Disk::sizeBytes).orElse(0L))
                .toList();
    }

    private synchronized long total(UUID except, ToLongFunction<RecordedCache> share) {
        return virtualDisks.all().stream()
                .map(VirtualDisk::id)
                .filter(id -> !id.equals(except))
                .mapToLong(id -> possible(id).mapToLong(share).max().orElse(0))
                .sum();
    }

    private long footprintBytes(List<RecordedCache> caches) {
        return footprintBytes(caches, this::mostCapacityBytes);
    }

    private long footprintBytes(List<RecordedCache> caches, ToLongFunction<UUID> sharedCapacityBytes) {
        var indexes = caches.stream()
                .map(cache -> new Command.PlannedIndex(
                        cache.capacityBytes(),
                        cache.memoryBytes(),
                        cache.settings().share(),
                        cache.sharedCache() == null ? 0 : sharedCapacityBytes.applyAsLong(cache.sharedCache())))
                .toList();
        return placement.anyLoop().control(new Command.PlanMemory(indexes), Long.class);
    }

    /** For each virtual disk, the cache with the largest index among those that it may turn out to have. */
    private List<RecordedCache> largest(UUID except) {
        return virtualDisks.all().stream()
                .map(VirtualDisk::id)
                .filter(id -> !id.equals(except))
                .flatMap(id -> possible(id).max(Comparator.comparingLong(RecordedCache::memoryBytes)).stream())
                .toList();
    }

    private long mostCapacityBytes(UUID sharedCache) {
        return possibleShared(sharedCache)
                .mapToLong(SharedCache::capacityBytes)
                .max()
                .orElse(0);
    }

    private Stream<SharedCache> possibleShared(UUID id) {
        return possibleShared().filter(cache -> cache.id().equals(id));
    }

    private Stream<SharedCache> possibleShared() {
        Stream<SharedCache> ofJobs = reservations.stream()
                .filter(reservation -> reservation.newShared() != null && !jobs.hasEnded(reservation.job()))
                .map(Reservation::newShared);
        return Stream.concat(Stream.concat(sharedCaches.all().stream(), sharedReservations.values().stream()), ofJobs);
    }

    private Stream<RecordedCache> possible(UUID virtualDisk) {
        return Stream.concat(
                        Stream.of(standing(virtualDisk)), pending(virtualDisk).map(Reservation::cache))
                .filter(Objects::nonNull);
    }

    private RecordedCache standing(UUID virtualDisk) {
        return virtualDisks.find(virtualDisk).map(VirtualDisk::cache).orElse(null);
    }

    private Stream<Reservation> pending(UUID virtualDisk) {
        return reservations.stream()
                .filter(reservation -> reservation.virtualDisk().equals(virtualDisk))
                .filter(reservation -> !jobs.hasEnded(reservation.job()));
    }
}
