package io.hotblock.caching.warming;

import io.hotblock.caching.cache.CacheEvents;
import io.hotblock.caching.warming.RangeLoader.Load;
import io.hotblock.engine.Format.Extent;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskDeleted;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** The limits on the rate of pins whose load has not finished. They outlast a request that changes other ranges. */
@Component
class PinRates {
    private static final Comparator<@Nullable Long> SLOWEST_FIRST = Comparator.nullsLast(Comparator.naturalOrder());

    private final Map<UUID, List<Load>> unfinished = new ConcurrentHashMap<>();

    /** Divides pins into loads, the fastest first. Each has the lower of its earlier limit and the given one. */
    List<Load> plan(UUID virtualDisk, List<Extent> pins, @Nullable Long bytesPerSecond) {
        List<Load> earlier = unfinished.getOrDefault(virtualDisk, List.of());
        List<Load> loads = new ArrayList<>();
        for (Extent pin : pins) {
            long start = pin.offsetBytes();
            for (Load limited : earlier) {
                long from = Math.max(start, limited.range().offsetBytes());
                long to = Math.min(pin.endBytes(), limited.range().endBytes());
                if (from < to && SLOWEST_FIRST.compare(limited.bytesPerSecond(), bytesPerSecond) < 0) {
                    loads.add(new Load(new Extent(start, from - start), bytesPerSecond));
                    loads.add(new Load(new Extent(from, to - from), limited.bytesPerSecond()));
                    start = to;
                }
            }
            loads.add(new Load(new Extent(start, pin.endBytes() - start), bytesPerSecond));
        }
        loads.removeIf(load -> load.range().lengthBytes() == 0);
        unfinished.put(virtualDisk, loads);
        return loads.stream()
                .sorted(Comparator.comparing(Load::bytesPerSecond, SLOWEST_FIRST.reversed()))
                .toList();
    }

    void forget(UUID virtualDisk) {
        unfinished.remove(virtualDisk);
    }

    @EventListener
    void on(CacheEvents.CacheRemoved event) {
        forget(event.id());
    }

    @EventListener
    void on(VirtualDiskDeleted event) {
        forget(event.id());
    }
}
