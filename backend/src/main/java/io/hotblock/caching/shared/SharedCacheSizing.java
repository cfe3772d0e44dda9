package io.hotblock.caching.shared;

import io.hotblock.caching.cache.CacheAccounting;
import io.hotblock.caching.cache.CacheLimit;
import io.hotblock.caching.cache.CacheMemory;
import io.hotblock.caching.cache.CachePlanner;
import io.hotblock.caching.license.Licenses;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.text.Wording;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.Disks;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Works out how large a shared cache is after a change, and how far it may grow. Waits for no disk. */
@Component
class SharedCacheSizing {
    /** Drives that are sold as one size differ a little. Taking that would only rule out the next replacement. */
    private static final double LEAST_GROWTH = 1.01;

    private final CachePlanner planner;
    private final CacheAccounting accounting;
    private final CacheMemory memory;
    private final Licenses licenses;
    private final Disks disks;

    /** {@code grown} is null if it cannot grow at all, and {@code limit} if nothing but its SSDs limits it. */
    record Growth(@Nullable SharedCache grown, @Nullable String limit) {}

    SharedCacheSizing(
            CachePlanner planner, CacheAccounting accounting, CacheMemory memory, Licenses licenses, Disks disks) {
        this.planner = planner;
        this.accounting = accounting;
        this.memory = memory;
        this.licenses = licenses;
        this.disks = disks;
    }

    /**
     * Growth that no size asks for is left pending, so that nothing that limits it can refuse a repair.
     *
     * @param sizeBytes null to keep what each SSD gives, and 0 for all of the SSDs
     */
    SharedCache changed(SharedCache standing, List<Disk> ssds, boolean mirror, @Nullable Long sizeBytes) {
        SharedCache kept = standing.withDisks(ssds.stream().map(Disk::id).toList(), mirror);
        if (sizeBytes == null) {
            ssds.stream()
                    .filter(ssd -> !standing.disks().contains(ssd.id()))
                    .forEach(ssd -> requireRoom(ssd, standing));
            return kept.withGrowthPending(kept.sizeBytes() == null);
        }
        if (sizeBytes == 0) {
            SharedCache whole = planner.planShared(standing.name(), ssds, mirror, null);
            SharedCache unsized = kept.withSize(null).withGrowthPending(true);
            return whole.bytesPerSsd() < standing.bytesPerSsd() ? unsized.laidOutAs(whole) : unsized;
        }
        SharedCache sized = kept.withSize(sizeBytes).withGrowthPending(false);
        return sized.laidOutAs(planner.planShared(standing.name(), ssds, mirror, sizeBytes));
    }

    /** What it would be on the whole of its SSDs. Empty unless that is larger. */
    Optional<SharedCache> whole(SharedCache cache) {
        return plan(cache, null).filter(whole -> isLarger(whole, cache));
    }

    /** How far it may take its SSDs just now. To act on that, the caller holds the lock of the accounting. */
    Growth growth(SharedCache cache) {
        SharedCache whole = whole(cache).orElse(null);
        if (whole == null) {
            return new Growth(null, null);
        }
        if (!licenses.permitsCaching()) {
            return new Growth(null, "It grows once there is a valid licence.");
        }
        long roomGb = CacheLimit.LIMIT_GB - accounting.countedGb(null) + CacheLimit.countedGb(cache);
        Optional<SharedCache> grown = Optional.of(whole);
        String limit = null;
        if (CacheLimit.countedGb(whole) > roomGb) {
            grown = plan(cache, CacheLimit.sizeWithinBytes(roomGb, cache.disks().size(), cache.mirror()));
            limit = "All caches together may take %s.".formatted(Wording.size(CacheLimit.LIMIT_GB * CacheLimit.GB));
        }
        long availableBytes = Math.max(0, memory.budgetBytes() - accounting.memoryBytes(null));
        while (grown.filter(it -> isLarger(it, cache) && accounting.addedMemoryBytes(it) > availableBytes)
                .isPresent()) {
            grown = plan(cache, (cache.capacityBytes() + grown.get().capacityBytes()) / 2);
            limit = "The machine lacks the memory for a larger index.";
        }
        return new Growth(grown.filter(it -> isLarger(it, cache)).orElse(null), limit);
    }

    /** Empty if its SSDs cannot give that. */
    private Optional<SharedCache> plan(SharedCache cache, @Nullable Long sizeBytes) {
        try {
            return Optional.of(cache.laidOutAs(
                    planner.planShared(cache.name(), disks.named("disks", cache.disks()), cache.mirror(), sizeBytes)));
        } catch (Refusal cannotBeLaidOut) {
            return Optional.empty();
        }
    }

    private static boolean isLarger(SharedCache cache, SharedCache than) {
        return cache.bytesPerSsd() > LEAST_GROWTH * than.bytesPerSsd();
    }

    private static void requireRoom(Disk ssd, SharedCache cache) {
        if (ssd.sizeBytes() < cache.bytesPerSsd()) {
            String reason =
                    "is too small: each SSD of this shared cache gives %d bytes. Choose a larger one, or give the cache a smaller size.";
            throw ssd.refusal("disk-too-small", reason.formatted(cache.bytesPerSsd()))
                    .hint("Send \"sizeBytes\" with it, or 0 for all of the SSDs.")
                    .onField("disks");
        }
    }
}
