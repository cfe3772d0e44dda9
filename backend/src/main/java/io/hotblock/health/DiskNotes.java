package io.hotblock.health;

import io.hotblock.upkeep.Records;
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
final class DiskNotes<T> {
    private static final Logger log = LoggerFactory.getLogger(DiskNotes.class);

    private final Records records;
    private final String kind;
    private volatile Map<UUID, T> notes = new ConcurrentHashMap<>();

    private record Row(UUID disk, String body) {}

    DiskNotes(Records records, String kind, Class<T> type) {
        this.records = records;
        this.kind = kind;
        var rows = records.read("select disk_id, body from disk_note where kind = ?")
                .param(kind)
                .query((row, number) -> new Row(row.getObject(1, UUID.class), row.getString(2)));
        for (Row row : rows.list()) {
            try {
                notes.put(row.disk(), JsonMapper.shared().readValue(row.body(), type));
            } catch (JacksonException e) {
                log.warn("The stored {} of disk {} is unreadable, and is left out.", kind, row.disk());
            }
        }
    }

    Optional<T> of(UUID disk) {
        return Optional.ofNullable(notes.get(disk));
    }

    Map<UUID, T> all() {
        return Map.copyOf(notes);
    }

    /** For what an admin states: it is stored, or fails. */
    synchronized void put(UUID disk, T note) {
        records.write(jdbc -> write(jdbc, disk, note));
        notes.put(disk, note);
    }

    /** For what was measured: it holds until the next restart even if the data folder is full. */
    synchronized void keep(UUID disk, T note) {
        notes.put(disk, note);
        try {
            put(disk, note);
        } catch (RuntimeException e) {
            log.warn("The {} of disk {} cannot be stored: {}", kind, disk, e.getMessage());
        }
    }

    /** For what is not worth a write: after a restart, the note that was last stored is back. */
    synchronized void hold(UUID disk, T note) {
        notes.put(disk, note);
    }

    synchronized void remove(UUID disk) {
        if (notes.containsKey(disk)) {
            records.write(jdbc -> jdbc.sql("delete from disk_note where disk_id = ? and kind = ?")
                    .params(disk, kind)
                    .update());
            notes.remove(disk);
        }
    }

    private void write(JdbcClient jdbc, UUID disk, T note) {
        jdbc.sql("merge into disk_note key (disk_id, kind) values (?, ?, ?)")
                .params(disk, kind, JsonMapper.shared().writeValueAsString(note))
                .update();
    }
}
