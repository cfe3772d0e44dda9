package io.hotblock.cache;

import io.hotblock.disk.Disk;
import io.hotblock.disk.Disks;
import io.hotblock.job.Jobs;
import io.hotblock.virtualdisk.RecordedCache;
import io.hotblock.virtualdisk.VirtualDisk;
import io.hotblock.virtualdisk.VirtualDisks;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/**
 * What caches take of the system's SSDs and memory. A change reserves its share when it is checked, and until its
 * job ends the virtual disk counts by the largest of the caches that it may turn out to have.
 */
@Component
class Ledger {
    private final VirtualDisks virtualDisks;
    private final Disks disks;
    private final Jobs jobs;

    /** In the order in which their jobs run. */
    private final List<Reservation> reservations = new ArrayList<>();

    /** The cache that a job will leave, null for a removal. */
    private record Reservation(UUID virtualDisk, UUID job, RecordedCache cache) {}

    Ledger(VirtualDisks virtualDisks, Disks disks, Jobs jobs) {
        this.virtualDisks = virtualDisks;
        this.disks = disks;
        this.jobs = jobs;
    }

    /** Runs a check and the reservation that rests on it as one step, which must not wait for a disk. */
    synchronized <T> T atomically(Supplier<T> step) {
        return step.get();
    }

    synchronized void reserve(UUID virtualDisk, UUID job, RecordedCache cache) {
        reservations.add(new Reservation(virtualDisk, job, cache));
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

    /** {@code except} may be null. */
    long countedGb(UUID except) {
        return total(except, this::countedGbOf);
    }

    /** {@code except} may be null. */
    long memoryBytes(UUID except) {
        return total(except, RecordedCache::memoryBytes);
    }

    long countedGbOf(RecordedCache cache) {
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
