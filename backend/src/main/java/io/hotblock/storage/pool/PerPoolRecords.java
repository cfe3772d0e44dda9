package io.hotblock.storage.pool;

import io.hotblock.platform.store.ConfigTables;
import io.hotblock.platform.store.WriteBehind;
import java.sql.ResultSet;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import tools.jackson.databind.json.JsonMapper;

/** A small record for each pool, kept over restarts. Nothing waits for the store, or fails with it. */
final class PerPoolRecords<T> implements AutoCloseable {

    private static final JsonMapper JSON = JsonMapper.shared();

    private final String table;
    private final WriteBehind writes;
    private final Map<UUID, T> records = new ConcurrentHashMap<>();

    /** {@code what} completes "Cannot store …". */
    PerPoolRecords(ConfigTables tables, String table, Class<T> type, String what) {
        this.table = table;
        writes = new WriteBehind(what, tables);
        tables.read("select * from " + table).query((ResultSet row) -> {
            records.put(row.getObject("pool_id", UUID.class), JSON.readValue(row.getString("content"), type));
        });
    }

    Optional<T> of(UUID pool) {
        return Optional.ofNullable(records.get(pool));
    }

    void put(UUID pool, T next) {
        if (!next.equals(records.put(pool, next))) {
            writes.put(
                    pool,
                    jdbc -> jdbc.sql("merge into " + table
                                    + " key (pool_id) select id, cast(? as varchar) from pool where id = ?")
                            .params(JSON.writeValueAsString(next), pool)
                            .update());
        }
    }

    /** Its row goes with the pool's. */
    void forget(UUID pool) {
        records.remove(pool);
    }

    @Override
    public void close() {
        writes.close();
    }
}
