package io.hotblock.caching.defaults;

import io.hotblock.caching.shared.SharedCaches;
import io.hotblock.engine.Format.CacheSettings;
import io.hotblock.platform.store.ConfigTables;
import io.hotblock.storage.pool.Pool;
import io.hotblock.storage.pool.PoolEvents.PoolDeleted;
import io.hotblock.storage.pool.Pools;
import io.hotblock.storage.virtualdisk.CacheRequest;
import java.sql.ResultSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;
import tools.jackson.databind.json.JsonMapper;

/** The default cache of each pool that has one. Reading never blocks. */
@Component
public class PoolDefaults {
    private static final JsonMapper JSON = JsonMapper.shared();

    private final ConfigTables tables;
    private final Pools pools;
    private final SharedCaches sharedCaches;
    private final Map<UUID, CacheSettings> byPool = new ConcurrentHashMap<>();

    PoolDefaults(ConfigTables tables, Pools pools, SharedCaches sharedCaches) {
        this.tables = tables;
        this.pools = pools;
        this.sharedCaches = sharedCaches;
        tables.read("select * from default_cache").query((ResultSet row) -> {
            byPool.put(
                    row.getObject("pool_id", UUID.class),
                    JSON.readValue(row.getString("content"), CacheSettings.class));
        });
    }

    public Optional<CacheSettings> of(UUID pool) {
        return Optional.ofNullable(byPool.get(pool));
    }

    /** Write-back without a mirror was accepted when it was set, or when the mirror was given up. */
    Optional<CacheRequest> requestOf(UUID pool) {
        return of(pool).map(settings -> {
            boolean unprotected = settings.writesBack()
                    && sharedCaches
                            .find(settings.sharedCache())
                            .filter(shared -> !shared.mirror())
                            .isPresent();
            return CacheRequest.joining(sharedCaches.nameOf(settings.sharedCache()), settings, unprotected);
        });
    }

    /** The pools whose default names this shared cache. */
    public List<Pool> naming(UUID sharedCache) {
        return pools.all().stream()
                .filter(pool -> of(pool.id()).map(CacheSettings::sharedCache).equals(Optional.of(sharedCache)))
                .toList();
    }

    void save(UUID pool, CacheSettings settings) {
        tables.write(jdbc -> jdbc.sql("merge into default_cache key (pool_id) values (?, ?)")
                .params(pool, JSON.writeValueAsString(settings))
                .update());
        byPool.put(pool, settings);
    }

    void delete(UUID pool) {
        tables.write(jdbc -> jdbc.sql("delete from default_cache where pool_id = ?")
                .param(pool)
                .update());
        byPool.remove(pool);
    }

    /** Its row goes with the pool's. */
    @EventListener
    void on(PoolDeleted event) {
        byPool.remove(event.id());
    }
}
