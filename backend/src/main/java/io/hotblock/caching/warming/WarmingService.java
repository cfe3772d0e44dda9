package io.hotblock.caching.warming;

import io.hotblock.caching.cache.CacheLimit;
import io.hotblock.caching.cache.CachePlanner;
import io.hotblock.caching.cache.CacheService;
import io.hotblock.caching.cache.CacheViews;
import io.hotblock.engine.Command;
import io.hotblock.engine.Derived;
import io.hotblock.engine.Format.Extent;
import io.hotblock.engine.Reply.CachePlan;
import io.hotblock.engine.Reply.CacheStatus;
import io.hotblock.engine.Reply.Health;
import io.hotblock.engine.Reply.LoadedPin;
import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.Jobs;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskRenaming;
import io.hotblock.storage.virtualdisk.VirtualDiskReconciler;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import io.hotblock.web.etag.Conditions;
import io.hotblock.web.etag.ETags;
import io.hotblock.web.etag.Tagged;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** Checks requests to warm a cache or to pin ranges in it, and starts a job for each that passes. */
@Component
class WarmingService {
    private static final Logger log = LoggerFactory.getLogger(WarmingService.class);
    private static final String WARM = "warm";
    private static final String PIN = "pin";

    private final CachePlanner planner;
    private final VirtualDisks virtualDisks;
    private final VirtualDiskReconciler reconciler;
    private final CacheViews views;
    private final RangeLoader loader;
    private final PinRates rates;
    private final Jobs jobs;
    private final ETags tags;

    /**
     * The pinned ranges, and how much of them is on the SSDs.
     *
     * @param partlyLoaded those that are not wholly there
     */
    record Pins(
            List<Extent> ranges,
            long pinnedBytes,
            long limitBytes,
            long loadedBytes,
            List<LoadedPin> partlyLoaded,
            String etag)
            implements Tagged {}

    record Warmed(long warmedBytes) {}

    private record Room(long capacityBytes, long pinLimitBytes) {}

    WarmingService(
            CachePlanner planner,
            VirtualDisks virtualDisks,
            VirtualDiskReconciler reconciler,
            CacheViews views,
            RangeLoader loader,
            PinRates rates,
            Jobs jobs,
            ETags tags) {
        this.planner = planner;
        this.virtualDisks = virtualDisks;
        this.reconciler = reconciler;
        this.views = views;
        this.loader = loader;
        this.rates = rates;
        this.jobs = jobs;
        this.tags = tags;
    }

    /** Without a length, the range ends where the virtual disk does. */
    Job warm(String name, long offsetBytes, @Nullable Long lengthBytes, @Nullable Long bytesPerSecond) {
        VirtualDisk disk = virtualDisks.require(name);
        CacheStatus cache = requireCache(disk);
        var range = new Extent(offsetBytes, Objects.requireNonNullElse(lengthBytes, disk.sizeBytes() - offsetBytes));
        requireWithin(disk, range, offsetBytes >= disk.sizeBytes() ? "offsetBytes" : "lengthBytes");
        if (cache.state() == Health.OFFLINE) {
            throw Refusal.conflict("offline", "The cache of \"%s\" is offline. Repair it first.".formatted(name));
        }
        synchronized (this) {
            if (jobs.hasJobsAside(WARM, name)) {
                throw Refusal.conflict(
                        "already-warming",
                        "The cache of \"%s\" is being warmed. Wait for that job, or cancel it.".formatted(name));
            }
            var load = new RangeLoader.Load(range, bytesPerSecond);
            return jobs.submitAside(
                    WARM,
                    name,
                    job -> new Warmed(
                            loader.load(disk, List.of(load), room(disk, cache).capacityBytes(), job)));
        }
    }

    Pins pins(String name) {
        return pinsOf(virtualDisks.require(name));
    }

    Job pin(String name, List<Extent> ranges, @Nullable Long bytesPerSecond, Conditions conditions) {
        VirtualDisk disk = virtualDisks.require(name);
        CacheStatus cache = requireCache(disk);
        conditions.require("The list of pins", pinSettings(disk, cache.pins()));
        for (int place = 0; place < ranges.size(); place++) {
            requireWithin(disk, ranges.get(place), "ranges[" + place + "]");
        }
        long takenBytes = planner.pinnedBytes(disk, ranges, cache.geometry());
        long limitBytes = room(disk, cache).pinLimitBytes();
        if (takenBytes > limitBytes) {
            throw CacheLimit.pinsExceeded(takenBytes, limitBytes).onField("ranges");
        }
        boolean wasLoading = jobs.hasJobsAside(PIN, name);
        return jobs.supersede(PIN, name, job -> {
            // The job ahead, though cancelled, may have set its pins by now.
            List<Extent> before = requireCache(disk).pins();
            conditions.require("The list of pins", pinSettings(disk, before));
            List<Extent> after =
                    List.of(reconciler.change(disk, new Command.SetPins(disk.id(), ranges), Extent[].class));
            if (after.equals(before)) {
                // Repeating the list is the way to change its rate.
                rates.forget(disk.id());
            }
            List<RangeLoader.Load> loads = rates.plan(disk.id(), after, bytesPerSecond);
            // Unpinning must not take up a load that was cancelled.
            if (wasLoading || bytesPerSecond != null || !onlyUnpins(before, after)) {
                loader.load(disk, loads, room(disk, cache).capacityBytes(), job);
                rates.forget(disk.id());
            }
            return pinsOf(disk);
        });
    }

    private CacheStatus requireCache(VirtualDisk disk) {
        if (disk.cache() == null) {
            throw CacheService.noCache(disk);
        }
        reconciler.requireServing(disk);
        return views.status(disk).orElseThrow(() -> CacheService.noCache(disk));
    }

    /** A share follows its use, so what counts is how large it may become. */
    private Room room(VirtualDisk disk, CacheStatus cache) {
        if (cache.settings().sharedCache() != null) {
            try {
                CachePlan largest = planner.planLargestShare(disk, cache.settings());
                return new Room(largest.capacityBytes(), largest.pinLimitBytes());
            } catch (Refusal cannotGrow) {
                log.debug("The share of {} stays as it is: {}", disk.name(), cannotGrow.detail());
            }
        }
        return new Room(cache.capacityBytes(), cache.pinLimitBytes());
    }

    private static boolean onlyUnpins(List<Extent> before, List<Extent> after) {
        return !after.equals(before)
                && after.stream()
                        .allMatch(pin -> before.stream()
                                .anyMatch(old ->
                                        old.offsetBytes() <= pin.offsetBytes() && pin.endBytes() <= old.endBytes()));
    }

    private static List<?> pinSettings(VirtualDisk disk, List<Extent> pins) {
        return List.of(disk.id(), pins);
    }

    private Pins pinsOf(VirtualDisk disk) {
        CacheStatus cache = requireCache(disk);
        List<LoadedPin> pins = List.of(
                reconciler.requireOpen(disk).loop().control(new Command.LoadedPins(disk.id()), LoadedPin[].class));
        List<Extent> ranges = pins.stream()
                .map(pin -> new Extent(pin.offsetBytes(), pin.lengthBytes()))
                .toList();
        return new Pins(
                ranges,
                Derived.Extent.totalBytes(ranges),
                room(disk, cache).pinLimitBytes(),
                pins.stream().mapToLong(LoadedPin::loadedBytes).sum(),
                pins.stream()
                        .filter(pin -> pin.loadedBytes() < pin.lengthBytes())
                        .toList(),
                tags.of(pinSettings(disk, ranges)));
    }

    private static void requireWithin(VirtualDisk disk, Extent range, String field) {
        if (range.lengthBytes() <= 0 || range.lengthBytes() > disk.sizeBytes() - range.offsetBytes()) {
            throw Refusal.invalid(
                    field,
                    "The range must lie within the virtual disk, which has %d bytes.".formatted(disk.sizeBytes()));
        }
    }

    /** Its jobs take turns by the virtual disk's name. */
    @EventListener
    void on(VirtualDiskRenaming event) {
        if (jobs.hasJobsAside(WARM, event.name()) || jobs.hasJobsAside(PIN, event.name())) {
            throw Refusal.conflict(
                    "busy",
                    "The cache of \"%s\" is being loaded. Wait for that job, or cancel it.".formatted(event.name()));
        }
    }
}
