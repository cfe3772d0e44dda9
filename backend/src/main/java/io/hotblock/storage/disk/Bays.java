package io.hotblock.storage.disk;

import io.hotblock.engine.DiskState;
import io.hotblock.platform.store.ConfigTables;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessException;
import org.springframework.stereotype.Component;
import org.springframework.transaction.TransactionException;

/** The bay in which each disk was last seen. It is stored, as the drive to pull is often one that no longer answers. */
@Component
class Bays {
    private static final Logger log = LoggerFactory.getLogger(Bays.class);

    private final ConfigTables tables;
    private final DiskStore store;
    private final Map<UUID, Bay> bays = new ConcurrentHashMap<>();

    Bays(ConfigTables tables, DiskStore store) {
        this.tables = tables;
        this.store = store;
        tables.read("select * from disk_bay")
                .query((row, number) -> Map.entry(
                        row.getObject("disk_id", UUID.class),
                        new Bay(row.getString("enclosure"), row.getString("component"), row.getString("label"))))
                .list()
                .forEach(entry -> bays.put(entry.getKey(), entry.getValue()));
    }

    /** A missing disk's bay is its own only until another disk is there: that one must not be pulled. */
    Optional<Bay> of(UUID id) {
        return Optional.ofNullable(bays.get(id))
                .filter(bay -> store.presence(id).state() != DiskState.MISSING
                        || bays.entrySet().stream()
                                .noneMatch(other -> other.getValue().equals(bay)
                                        && store.presence(other.getKey()).isOnline()));
    }

    void note(UUID id, @Nullable Bay bay) {
        if (Objects.equals(bay, bay == null ? bays.remove(id) : bays.put(id, bay))) {
            return;
        }
        try {
            tables.write(jdbc -> {
                jdbc.sql("delete from disk_bay where disk_id = ?").param(id).update();
                if (bay != null) {
                    jdbc.sql("insert into disk_bay values (?, ?, ?, ?)")
                            .params(id, bay.enclosure(), bay.component(), bay.label())
                            .update();
                }
            });
        } catch (DataAccessException | TransactionException e) {
            log.warn("The bay of disk {} cannot be stored: {}", id, e.getMessage());
        }
    }
}
