package io.hotblock.caching.cache;

import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.settings.MachineMemory;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Component;

/** How much of the machine's memory the indexes of caches may take. */
@Component
public class CacheMemory {
    private final long ceilingBytes;

    CacheMemory(@Value("${hotblock.cache.memory-bytes:" + Long.MAX_VALUE + "}") long ceilingBytes) {
        this.ceilingBytes = ceilingBytes;
    }

    public long budgetBytes() {
        return Math.max(0, Math.min(ceilingBytes, MachineMemory.now().indexBytes()));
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
