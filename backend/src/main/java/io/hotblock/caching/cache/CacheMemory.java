package io.hotblock.caching.cache;

import io.hotblock.engine.Command;
import io.hotblock.engine.Format.CacheSettings;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.CachePlan;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.settings.MachineMemory;
import io.hotblock.storage.virtualdisk.RecordedCache;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Component;

/** How much of the machine's memory the indexes of caches may take. */
@Component
public class CacheMemory {
    /** So large that what a cache takes whatever its size does not count. */
    private static final long SAMPLE_BYTES = 1L << 40;

    private final long ceilingBytes;
    private final LoopPlacement placement;
    private final Map<Kind, Double> densities = new ConcurrentHashMap<>();

    private record Kind(String ioType, long blockBytes, long subBlockBytes) {}

    CacheMemory(
            @Value("${hotblock.cache.memory-bytes:" + Long.MAX_VALUE + "}") long ceilingBytes,
            LoopPlacement placement) {
        this.ceilingBytes = ceilingBytes;
        this.placement = placement;
    }

    public long budgetBytes() {
        return Math.max(0, Math.min(ceilingBytes, MachineMemory.now().indexBytes()));
    }

    /** The memory that a cache of this kind takes for each byte that it holds. */
    double indexDensity(RecordedCache cache) {
        CacheSettings settings = cache.settings();
        var kind = new Kind(
                settings.ioType(),
                cache.geometry().blockBytes(),
                cache.geometry().subBlockBytes());
        return densities.computeIfAbsent(kind, unused -> {
            List<Long> ssdsBytes = Collections.nCopies(settings.mirror() ? 2 : 1, SAMPLE_BYTES);
            var command = new Command.PlanCache(settings.withShare(null).withSize(null), ssdsBytes, SAMPLE_BYTES, null);
            CachePlan plan = placement.anyLoop().control(command, CachePlan.class);
            return (double) plan.memoryBytes() / plan.capacityBytes();
        });
    }

    static String describeShortage(long neededBytes, long availableBytes) {
        return "The cache's index needs %d bytes of memory, and %d bytes is available."
                .formatted(neededBytes, availableBytes);
    }

    public static Refusal shortage(long neededBytes, long availableBytes) {
        return Refusal.conflict(
                        "not-enough-memory",
                        describeShortage(neededBytes, availableBytes)
                                + " Choose a smaller size, or an I/O type with larger sub-blocks.")
                .with("neededBytes", neededBytes)
                .with("availableBytes", availableBytes)
                .onField("sizeBytes");
    }
}
