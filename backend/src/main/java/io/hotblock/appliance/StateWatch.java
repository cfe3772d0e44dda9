package io.hotblock.appliance;

import io.hotblock.caching.shared.SharedCache;
import io.hotblock.caching.shared.SharedCacheHealth;
import io.hotblock.caching.shared.SharedCacheHealth.Condition;
import io.hotblock.caching.shared.SharedCaches;
import io.hotblock.engine.EngineState;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.DiskView;
import io.hotblock.storage.disk.Disks;
import io.hotblock.storage.pool.Pool;
import io.hotblock.storage.pool.PoolView;
import io.hotblock.storage.pool.PoolViews;
import io.hotblock.storage.pool.Pools;
import io.hotblock.storage.virtualdisk.Passes;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDiskView;
import io.hotblock.storage.virtualdisk.VirtualDiskViews;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Logs and counts what stops or starts being online. */
@Component
class StateWatch {
    private static final Logger log = LoggerFactory.getLogger(StateWatch.class);
    private static final String ONLINE = "online";
    private static final int MOST_LINES = 20;

    private final Disks disks;
    private final Pools pools;
    private final PoolViews poolViews;
    private final VirtualDisks virtualDisks;
    private final VirtualDiskViews views;
    private final SharedCaches sharedCaches;
    private final SharedCacheHealth health;

    private final Passes passes;

    private volatile Map<Key, String> ofStorage = Map.of();
    private volatile Map<Key, String> ofVirtualDisks = Map.of();

    private enum Subject {
        DISK,
        POOL,
        VIRTUAL_DISK,
        CACHE,
        SHARED_CACHE
    }

    /** A cache goes by its virtual disk's id and name. {@code state} is the word that the API shows. */
    private record Sighting(Subject subject, UUID id, String name, String state, String reason) {}

    private record Key(Subject subject, UUID id) {}

    StateWatch(
            Disks disks,
            Pools pools,
            PoolViews poolViews,
            VirtualDisks virtualDisks,
            VirtualDiskViews views,
            MeterRegistry registry,
            SharedCaches sharedCaches,
            SharedCacheHealth health) {
        this.disks = disks;
        this.pools = pools;
        this.poolViews = poolViews;
        this.virtualDisks = virtualDisks;
        this.views = views;
        this.sharedCaches = sharedCaches;
        this.health = health;
        passes = virtualDisks.newPasses();
        for (Subject subject : Subject.values()) {
            Gauge.builder("hotblock.not.online", () -> countNotOnline(subject))
                    .description("How many of this kind are not online.")
                    .tag("subject", word(subject))
                    .register(registry);
        }
    }

    void compare(EngineState engineState) {
        ofStorage = compare(ofStorage, observeStorage(engineState));
        if (passes.isDue(engineState.revision())) {
            ofVirtualDisks = compare(ofVirtualDisks, observeVirtualDisks(engineState));
        }
    }

    /** Something that is new since the last round is judged in the next: the snapshot may predate it. */
    private static Map<Key, String> compare(Map<Key, String> states, List<Sighting> sightings) {
        Map<Key, String> next = new HashMap<>();
        int changes = 0;
        for (Sighting now : sightings) {
            Key key = new Key(now.subject(), now.id());
            String before = states.get(key);
            next.put(key, before == null ? ONLINE : now.state());
            if (before != null && !before.equals(now.state()) && ++changes <= MOST_LINES) {
                log.warn(
                        "The {} {} is {}. {}",
                        word(now.subject()).replace('_', ' '),
                        now.name(),
                        now.state(),
                        Objects.requireNonNullElse(now.reason(), ""));
            }
        }
        if (changes > MOST_LINES) {
            log.warn("{} more have changed their state.", changes - MOST_LINES);
        }
        return next;
    }

    private List<Sighting> observeStorage(EngineState engineState) {
        List<Sighting> all = new ArrayList<>();
        for (Disk disk : disks.all()) {
            DiskView view = disks.view(disk, engineState);
            all.add(new Sighting(Subject.DISK, view.id(), view.path(), word(view.state()), view.error()));
        }
        for (Pool pool : pools.all()) {
            PoolView view = poolViews.of(pool, engineState);
            all.add(new Sighting(Subject.POOL, view.id(), view.name(), word(view.state()), view.error()));
        }
        for (SharedCache cache : sharedCaches.all()) {
            Condition now = health.of(cache, engineState);
            all.add(new Sighting(Subject.SHARED_CACHE, cache.id(), cache.name(), word(now.state()), now.error()));
        }
        return all;
    }

    private List<Sighting> observeVirtualDisks(EngineState engineState) {
        List<Sighting> all = new ArrayList<>();
        List<VirtualDisk> troubled = new ArrayList<>();
        for (VirtualDisk disk : virtualDisks.all()) {
            if (!virtualDisks.isSound(disk.id(), engineState)) {
                troubled.add(disk);
                continue;
            }
            all.add(new Sighting(Subject.VIRTUAL_DISK, disk.id(), disk.name(), ONLINE, null));
            if (disk.cache() != null) {
                all.add(new Sighting(Subject.CACHE, disk.id(), disk.name(), ONLINE, null));
            }
        }
        for (VirtualDiskView view : views.of(troubled, engineState)) {
            passes.again();
            all.add(new Sighting(Subject.VIRTUAL_DISK, view.id(), view.name(), word(view.state()), view.error()));
            if (view.cache() != null) {
                all.add(new Sighting(
                        Subject.CACHE, view.id(), view.name(), word(view.cache().state()), null));
            }
        }
        return all;
    }

    private long countNotOnline(Subject subject) {
        return Stream.concat(ofStorage.entrySet().stream(), ofVirtualDisks.entrySet().stream())
                .filter(entry ->
                        entry.getKey().subject() == subject && !entry.getValue().equals(ONLINE))
                .count();
    }

    private static String word(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }
}
