package io.hotblock.caching.shared;

import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.settings.NameRules;
import io.hotblock.platform.store.ConfigTables;
import io.hotblock.storage.virtualdisk.SharedCacheDirectory;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** The shared caches that exist. Reading never blocks. */
@Component
public class SharedCaches implements SharedCacheDirectory {
    private final ConfigTables tables;
    private final Map<UUID, SharedCache> byId = new ConcurrentHashMap<>();

    SharedCaches(ConfigTables tables) {
        this.tables = tables;
        tables.read("select * from shared_cache")
                .query(SharedCaches::read)
                .list()
                .forEach(cache -> byId.put(cache.id(), cache));
    }

    /** In the order of their names. */
    public List<SharedCache> all() {
        return byId.values().stream()
                .sorted(Comparator.comparing(SharedCache::name))
                .toList();
    }

    /** {@code id} may be null. */
    public Optional<SharedCache> find(UUID id) {
        return Optional.ofNullable(id).map(byId::get);
    }

    public Optional<SharedCache> find(String name) {
        return byId.values().stream().filter(cache -> cache.name().equals(name)).findAny();
    }

    @Override
    public boolean exists(UUID id) {
        return byId.containsKey(id);
    }

    @Override
    public String nameOf(UUID id) {
        return id == null ? null : find(id).map(SharedCache::name).orElse(id.toString());
    }

    /** If its name is taken, a shared cache that labels bring goes by its id: no host or script depends on that name. */
    String freeName(String name, UUID id) {
        return name.matches(NameRules.PATTERN) && find(name).isEmpty() ? name : id.toString();
    }

    public SharedCache require(String name) {
        return find(name).orElseThrow(() -> Refusal.notFound("shared cache", name));
    }

    public void save(SharedCache cache) {
        if (cache.equals(byId.get(cache.id()))) {
            return;
        }
        tables.write(jdbc -> jdbc.sql("merge into shared_cache key (id) values (?, ?, ?, ?, ?, ?, ?, ?)")
                .params(
                        cache.id(),
                        cache.name(),
                        cache.mirror(),
                        cache.sizeBytes(),
                        cache.bytesPerSsd(),
                        cache.countedBytesPerSsd(),
                        cache.disks().toArray(UUID[]::new),
                        cache.growthPending())
                .update());
        byId.put(cache.id(), cache);
    }

    public void delete(UUID id) {
        tables.write(jdbc ->
                jdbc.sql("delete from shared_cache where id = ?").param(id).update());
        byId.remove(id);
    }

    private static SharedCache read(ResultSet row, int number) throws SQLException {
        return new SharedCache(
                row.getObject("id", UUID.class),
                row.getString("name"),
                row.getBoolean("mirror"),
                row.getObject("size_bytes", Long.class),
                row.getLong("bytes_per_ssd"),
                row.getLong("counted_bytes_per_ssd"),
                Stream.of((Object[]) row.getArray("disks").getArray())
                        .map(UUID.class::cast)
                        .toList(),
                row.getBoolean("growth_pending"));
    }
}
