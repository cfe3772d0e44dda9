package io.hotblock.caching.cache;

import io.hotblock.caching.shared.SharedCache;
import io.hotblock.caching.shared.SharedCaches;
import io.hotblock.platform.job.Jobs;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.Disks;
import io.hotblock.storage.virtualdisk.RecordedCache;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDisks;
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
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.util.MultiValueMap;

/**
 * What caches take of the system's SSDs and memory. A change reserves its share when it is checked, and until its
 * job ends the virtual disk counts by the largest of the caches that it may turn out to have.
 */
@Component
public class CacheAccounting {
    private final VirtualDisks virtualDisks;
    private final Disks disks;
    private final Jobs jobs;
    private final SharedCaches sharedCaches;
    private final CacheMemory memory;

    /** By virtual disk, in the order in which their jobs run. */
    private final MultiValueMap<UUID, Reservation> reservations = new LinkedMultiValueMap<>();

    /** Shared caches that are being made or changed, as they will be. */
    private final Map<UUID, SharedCache> sharedReservations = new HashMap<>();

    /** The cache that a job will leave, null for a removal, and the shared cache that it makes for that, if any. */
    private record Reservation(UUID virtualDisk, UUID job, RecordedCache cache, SharedCache newShared) {}

    CacheAccounting(VirtualDisks virtualDisks, Disks disks, Jobs jobs, SharedCaches sharedCaches, CacheMemory memory) {
        this.virtualDisks = virtualDisks;
        this.disks = disks;
        this.jobs = jobs;
        this.sharedCaches = sharedCaches;
        this.memory = memory;
    }

    /** Runs a check and the reservation that rests on it as one step, which must not wait for a disk. */
    public synchronized <T> T atomically(Supplier<T> step) {
        return step.get();
    }

    public synchronized void reserve(UUID virtualDisk, UUID job, RecordedCache cache, SharedCache newShared) {
        reservations.add(virtualDisk, new Reservation(virtualDisk, job, cache, newShared));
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

    /** Those among them that write back, or are about to. */
    public synchronized List<VirtualDisk> possibleWriteBackTenants(UUID sharedCache) {
        return virtualDisks.all().stream()
                .filter(disk -> possible(disk.id())
                        .anyMatch(cache -> sharedCache.equals(cache.sharedCache())
                                && cache.settings().writesBack()))
                .toList();
    }

    /** Whether the shared cache is a mirror, however a change to it ends. */
    public synchronized boolean staysMirrored(UUID sharedCache) {
        return possibleShared(sharedCache).allMatch(SharedCache::mirror);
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
        pending(virtualDisk).findFirst().ifPresent(this::end);
    }

    /** Ends the reservations of jobs that never ran, and returns their virtual disks. */
    synchronized List<UUID> sweepCancelled() {
        List<Reservation> cancelled = allReservations()
                .filter(reservation -> jobs.hasEnded(reservation.job()))
                .toList();
        cancelled.forEach(this::end);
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
    public long memoryBytes(UUID except) {
        return footprint(except).bytes();
    }

    /** The memory of all caches but that of {@code except}, which may be null. */
    synchronized MemoryFootprint footprint(UUID except) {
        return footprint(except, this::mostCapacityBytes);
    }

    /** Of no cache yet. */
    MemoryFootprint emptyFootprint() {
        return new MemoryFootprint(memory::indexDensity, this::mostCapacityBytes);
    }

    /** What the indexes gain if a shared cache becomes {@code wanted}. */
    public synchronized long addedMemoryBytes(SharedCache wanted) {
        return footprint(null, id -> id.equals(wanted.id()) ? wanted.capacityBytes() : mostCapacityBytes(id))
                        .bytes()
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

    /** Each virtual disk counts by the largest index among the caches that it may turn out to have. */
    private MemoryFootprint footprint(UUID except, ToLongFunction<UUID> sharedCapacityBytes) {
        var footprint = new MemoryFootprint(memory::indexDensity, sharedCapacityBytes);
        for (VirtualDisk disk : virtualDisks.all()) {
            if (!disk.id().equals(except)) {
                possible(disk.id())
                        .max(Comparator.comparingLong(RecordedCache::memoryBytes))
                        .ifPresent(footprint::add);
            }
        }
        return footprint;
    }

    private synchronized long mostCapacityBytes(UUID sharedCache) {
        return possibleShared(sharedCache)
                .mapToLong(SharedCache::capacityBytes)
                .max()
                .orElse(0);
    }

    private Stream<SharedCache> possibleShared(UUID id) {
        return possibleShared().filter(cache -> cache.id().equals(id));
    }

    private Stream<SharedCache> possibleShared() {
        Stream<SharedCache> ofJobs = allReservations()
                .filter(reservation -> reservation.newShared() != null && !jobs.hasEnded(reservation.job()))
                .map(Reservation::newShared);
        return Stream.concat(Stream.concat(sharedCaches.all().stream(), sharedReservations.values().stream()), ofJobs);
    }

    private Stream<RecordedCache> possible(UUID virtualDisk) {
        if (!reservations.containsKey(virtualDisk)) {
            return Stream.ofNullable(standing(virtualDisk));
        }
        return Stream.concat(
                        Stream.of(standing(virtualDisk)), pending(virtualDisk).map(Reservation::cache))
                .filter(Objects::nonNull);
    }

    private RecordedCache standing(UUID virtualDisk) {
        return virtualDisks.find(virtualDisk).map(VirtualDisk::cache).orElse(null);
    }

    private Stream<Reservation> pending(UUID virtualDisk) {
        return reservations.getOrDefault(virtualDisk, List.of()).stream()
                .filter(reservation -> !jobs.hasEnded(reservation.job()));
    }

    private Stream<Reservation> allReservations() {
        return reservations.values().stream().flatMap(List::stream);
    }

    private void end(Reservation reservation) {
        List<Reservation> ofDisk = reservations.get(reservation.virtualDisk());
        ofDisk.remove(reservation);
        if (ofDisk.isEmpty()) {
            reservations.remove(reservation.virtualDisk());
        }
    }
}
