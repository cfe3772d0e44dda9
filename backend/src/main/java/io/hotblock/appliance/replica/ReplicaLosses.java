package io.hotblock.appliance.replica;

import io.hotblock.platform.store.ConfigTables;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/**
 * The replicas whose labels may claim more than they hold, since flushed data was given up with their cache. The store
 * has this, because a label cannot be changed until that loss has been accepted.
 */
@Component
class ReplicaLosses {
    private final ConfigTables tables;
    private final Set<UUID> ids = ConcurrentHashMap.newKeySet();

    ReplicaLosses(ConfigTables tables) {
        this.tables = tables;
        ids.addAll(tables.read("select virtual_disk_id from replica_loss")
                .query(UUID.class)
                .list());
    }

    boolean has(UUID replica) {
        return ids.contains(replica);
    }

    void add(UUID replica) {
        tables.write(jdbc -> jdbc.sql("merge into replica_loss key (virtual_disk_id) values (?)")
                .param(replica)
                .update());
        ids.add(replica);
    }

    void remove(UUID replica) {
        if (has(replica)) {
            tables.write(jdbc -> jdbc.sql("delete from replica_loss where virtual_disk_id = ?")
                    .param(replica)
                    .update());
            ids.remove(replica);
        }
    }

    @EventListener
    void on(VirtualDiskEvents.VirtualDiskDeleted event) {
        remove(event.id());
    }
}
