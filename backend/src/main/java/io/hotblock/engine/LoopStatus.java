package io.hotblock.engine;

import io.hotblock.engine.Reply.Loading;
import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.engine.Reply.SharedCacheStatus;
import io.hotblock.engine.Reply.StatusChanges;
import io.hotblock.engine.Reply.Unlisted;
import io.hotblock.engine.Reply.VirtualDiskStatus;
import io.hotblock.engine.Reply.VirtualDiskSummary;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.springframework.beans.BeanUtils;
import org.springframework.util.ReflectionUtils;

/** One loop's status, kept whole from the differences that the loop reports. For one thread at a time. */
final class LoopStatus {
    private static final RecordComponent[] POOL_FIELDS = PoolStatus.class.getRecordComponents();

    private final EngineLoop loop;
    private final Map<UUID, VirtualDiskStatus> virtualDisks = new HashMap<>();
    private final Map<UUID, SharedCacheStatus> sharedCaches = new HashMap<>();
    private Map<UUID, PoolStatus> pools = Map.of();
    private List<Loading> loading = List.of();
    private String ioPath = "";
    private long serial;

    LoopStatus(EngineLoop loop) {
        this.loop = loop;
    }

    /** Returns whether anything has changed besides the pools' own figures. */
    boolean refresh(boolean thorough, List<UUID> named) {
        StatusChanges changes = loop.control(new Command.StatusChanges(serial, thorough, named), StatusChanges.class);
        if (changes.isWhole()) {
            virtualDisks.clear();
            pools = Map.of();
        }
        boolean hasChanged = changes.isWhole()
                || !changes.closed().isEmpty()
                || !changes.status().virtualDisks().isEmpty()
                || !changes.status().sharedCaches().isEmpty()
                || !changes.status().loading().equals(loading);
        changes.closed().forEach(virtualDisks::remove);
        changes.status().virtualDisks().forEach(disk -> virtualDisks.put(disk.id(), disk));
        changes.status().sharedCaches().forEach(cache -> sharedCaches.put(cache.id(), cache));
        hasChanged |= sharedCaches.keySet().retainAll(changes.sharedCaches());
        hasChanged |= followPools(changes);
        loading = changes.status().loading();
        ioPath = changes.status().ioPath();
        serial = changes.serial();
        return hasChanged;
    }

    private boolean followPools(StatusChanges changes) {
        Map<UUID, PoolStatus> next = new HashMap<>();
        boolean hasChanged = false;
        for (PoolStatus pool : changes.status().pools()) {
            PoolStatus before = pools.get(pool.id());
            Collection<VirtualDiskSummary> listed = before == null ? List.of() : before.virtualDisks();
            List<UUID> gone = changes.unlisted().stream()
                    .filter(it -> it.pool().equals(pool.id()))
                    .map(Unlisted::virtualDisk)
                    .toList();
            if (!gone.isEmpty() || !pool.virtualDisks().isEmpty()) {
                Map<UUID, VirtualDiskSummary> byId = new LinkedHashMap<>();
                listed.forEach(disk -> byId.put(disk.id(), disk));
                gone.forEach(byId::remove);
                pool.virtualDisks().forEach(disk -> byId.put(disk.id(), disk));
                listed = byId.values();
                hasChanged = true;
            }
            next.put(pool.id(), with(pool, PoolListing.of(listed)));
        }
        hasChanged |= !next.keySet().equals(pools.keySet());
        pools = next;
        return hasChanged;
    }

    /** The record is generated, and gains fields. */
    private static PoolStatus with(PoolStatus pool, PoolListing listing) {
        Object[] fields = Arrays.stream(POOL_FIELDS)
                .map(field -> field.getName().equals("virtualDisks")
                        ? listing
                        : ReflectionUtils.invokeMethod(field.getAccessor(), pool))
                .toArray();
        return BeanUtils.instantiateClass(BeanUtils.getResolvableConstructor(PoolStatus.class), fields);
    }

    String ioPath() {
        return ioPath;
    }

    Collection<PoolStatus> pools() {
        return pools.values();
    }

    Collection<VirtualDiskStatus> virtualDisks() {
        return virtualDisks.values();
    }

    Collection<SharedCacheStatus> sharedCaches() {
        return sharedCaches.values();
    }

    List<Loading> loading() {
        return loading;
    }
}
