package io.hotblock.monitoring.health;

import io.hotblock.platform.store.ConfigTables;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.jdbc.core.simple.JdbcClient;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.json.JsonMapper;

/** One record of a kind for each disk, stored, and read from memory. */
final class PerDiskRecords<T> {
    private static final Logger log = LoggerFactory.getLogger(PerDiskRecords.class);

    private final ConfigTables tables;
    private final String kind;
    private volatile Map<UUID, T> records = new ConcurrentHashMap<>();

    private record Row(UUID disk, String body) {}

    PerDiskRecords(ConfigTables tables, String kind, Class<T> type) {
        this.tables = tables;
        this.kind = kind;
        var rows = tables.read("select disk_id, body from disk_note where kind = ?")
                .param(kind)
                .query((row, number) -> new Row(row.getObject(1, UUID.class), row.getString(2)));
        for (Row row : rows.list()) {
            try {
                records.put(row.disk(), JsonMapper.shared().readValue(row.body(), type));
            } catch (JacksonException e) {
                log.warn("The stored {} of disk {} is unreadable, and is left out.", kind, row.disk());
            }
        }
    }

    Optional<T> of(UUID disk) {
        return Optional.ofNullable(records.get(disk));
    }

    Map<UUID, T> all() {
        return Map.copyOf(records);
    }

    /** For what an admin states: it is stored, or fails. */
    synchronized void put(UUID disk, T value) {
        tables.write(jdbc -> write(jdbc, disk, value));
        records.put(disk, value);
    }

    /** For what was measured: it holds until the next restart even if the data folder is full. */
    synchronized void keep(UUID disk, T value) {
        records.put(disk, value);
        try {
            put(disk, value);
        } catch (RuntimeException e) {
            log.warn("The {} of disk {} cannot be stored: {}", kind, disk, e.getMessage());
        }
    }

    /** For what is not worth a write: after a restart, the record that was last stored is back. */
    synchronized void hold(UUID disk, T value) {
        records.put(disk, value);
    }

    synchronized void remove(UUID disk) {
        if (records.containsKey(disk)) {
            tables.write(jdbc -> jdbc.sql("delete from disk_note where disk_id = ? and kind = ?")
                    .params(disk, kind)
                    .update());
            records.remove(disk);
        }
    }

    private void write(JdbcClient jdbc, UUID disk, T value) {
        jdbc.sql("merge into disk_note key (disk_id, kind) values (?, ?, ?)")
                .params(disk, kind, JsonMapper.shared().writeValueAsString(value))
                .update();
    }
}
