package io.hotblock.cache;

import io.hotblock.engine.Command;
import io.hotblock.engine.Extent;
import io.hotblock.engine.Health;
import io.hotblock.engine.Reply.CacheStatus;
import io.hotblock.etag.Conditions;
import io.hotblock.etag.ETags;
import io.hotblock.etag.Tagged;
import io.hotblock.job.Job;
import io.hotblock.job.Jobs;
import io.hotblock.problem.Refusal;
import io.hotblock.virtualdisk.VirtualDisk;
import io.hotblock.virtualdisk.VirtualDiskKeeper;
import io.hotblock.virtualdisk.VirtualDisks;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Checks requests to warm a cache or to pin ranges in it, and starts a job for each that passes. */
@Component
class Warming {
    private static final String WARM = "warm";
    private static final String PIN = "pin";

    private final VirtualDisks virtualDisks;
    private final VirtualDiskKeeper keeper;
    private final CacheViews views;
    private final RangeLoader loader;
    private final Jobs jobs;
    private final ETags tags;

    record Pins(List<Extent> ranges, long pinnedBytes, long limitBytes, String etag) implements Tagged {}

    record Warmed(long warmedBytes) {}

    Warming(
            VirtualDisks virtualDisks,
            VirtualDiskKeeper keeper,
            CacheViews views,
            RangeLoader loader,
            Jobs jobs,
            ETags tags) {
        this.virtualDisks = virtualDisks;
        this.keeper = keeper;
        this.views = views;
        this.loader = loader;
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
            return jobs.submitAside(
                    WARM, name, job -> new Warmed(loader.load(disk, List.of(range), bytesPerSecond, job)));
        }
    }

    Pins pins(String name) {
        return pinsOf(virtualDisks.require(name));
    }

    Job pin(String name, List<Extent> ranges, @Nullable Long bytesPerSecond, Conditions conditions) {
        VirtualDisk disk = virtualDisks.require(name);
        CacheStatus cache = requireCache(disk);
        conditions.require("The list of pins", pinSettings(disk, cache));
        for (int place = 0; place < ranges.size(); place++) {
            requireWithin(disk, ranges.get(place), "ranges[" + place + "]");
        }
        long takenBytes = PinLimit.takenBytes(ranges, cache.geometry().blockBytes(), disk.sizeBytes());
        if (takenBytes > cache.pinLimitBytes()) {
            throw PinLimit.exceeded(takenBytes, cache.pinLimitBytes()).onField("ranges");
        }
        return jobs.supersede(PIN, name, job -> {
            // The job ahead, though cancelled, may have set its pins by now.
            conditions.require("The list of pins", pinSettings(disk, requireCache(disk)));
            keeper.change(disk, new Command.SetPins(disk.id(), ranges));
            Pins pins = pinsOf(disk);
            loader.load(disk, pins.ranges(), bytesPerSecond, job);
            return pins;
        });
    }

    private CacheStatus requireCache(VirtualDisk disk) {
        if (disk.cache() == null) {
            throw CacheAdmin.noCache(disk);
        }
        keeper.requireServing(disk);
        return views.status(disk).orElseThrow(() -> CacheAdmin.noCache(disk));
    }

    private static List<?> pinSettings(VirtualDisk disk, CacheStatus cache) {
        return List.of(disk.id(), cache.pins());
    }

    private Pins pinsOf(VirtualDisk disk) {
        CacheStatus cache = requireCache(disk);
        return new Pins(
                cache.pins(),
                Extent.totalBytes(cache.pins()),
                cache.pinLimitBytes(),
                tags.of(pinSettings(disk, cache)));
    }

    private static void requireWithin(VirtualDisk disk, Extent range, String field) {
        if (range.lengthBytes() <= 0 || range.lengthBytes() > disk.sizeBytes() - range.offsetBytes()) {
            throw Refusal.invalid(
                    field, "The range must lie within the virtual disk's %d bytes.".formatted(disk.sizeBytes()));
        }
    }
}
