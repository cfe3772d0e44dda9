package io.hotblock.monitoring.alert;

import io.hotblock.platform.store.ConfigTables;
import io.hotblock.platform.store.WriteBehind;
import jakarta.annotation.PreDestroy;
import java.util.List;
import org.springframework.stereotype.Component;
import tools.jackson.databind.json.JsonMapper;

/** Carries alerts, and notifications that are still to be sent, over a restart. It is read only at the start. */
@Component
class AlertStore {
    private final ConfigTables tables;
    private final WriteBehind writes;
    private final JsonMapper json = JsonMapper.shared();

    /** @param source the name of the {@link AlertSource} that may clear it */
    record Kept(String source, Alert alert, Severity worst) {}

    AlertStore(ConfigTables tables) {
        this.tables = tables;
        writes = new WriteBehind("the alerts", tables);
    }

    List<Kept> alerts() {
        return tables.read("select content from alert order by id")
                .query((row, unused) -> json.readValue(row.getString(1), Kept.class))
                .list();
    }

    void save(Kept kept) {
        long id = kept.alert().id();
        writes.put(
                id,
                jdbc -> jdbc.sql("merge into alert key (id) values (?, ?)")
                        .params(id, json.writeValueAsString(kept))
                        .update());
    }

    void forget(long id) {
        writes.put(
                id, jdbc -> jdbc.sql("delete from alert where id = ?").param(id).update());
    }

    List<Notification> unsent(String channel) {
        return tables.read("select notices from alert_outbox where channel = ?")
                .param(channel)
                .query((row, unused) -> List.of(json.readValue(row.getString(1), Notification[].class)))
                .optional()
                .orElse(List.of());
    }

    void saveUnsent(String channel, List<Notification> notifications) {
        writes.put(
                channel,
                jdbc -> jdbc.sql("merge into alert_outbox key (channel) values (?, ?)")
                        .params(channel, json.writeValueAsString(notifications))
                        .update());
    }

    @PreDestroy
    void close() {
        writes.close();
    }
}
