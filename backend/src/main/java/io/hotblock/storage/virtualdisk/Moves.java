package io.hotblock.storage.virtualdisk;

import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.store.ConfigTables;
import io.hotblock.storage.pool.MovesUnderWay;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskDeleted;
import java.sql.ResultSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/**
 * The moves of which it is not yet known how they ended. One is stored before the engine hears of it, and until
 * {@link MoveRecovery} has decided it, its virtual disk is not opened. Reading never blocks.
 */
@Component
class Moves implements MovesUnderWay {

    private final ConfigTables tables;
    private final Map<UUID, UUID> targets = new ConcurrentHashMap<>();
    private final Set<UUID> running = ConcurrentHashMap.newKeySet();

    Moves(ConfigTables tables) {
        this.tables = tables;
        tables.read("select * from virtual_disk_move").query((ResultSet row) -> {
            targets.put(row.getObject("virtual_disk_id", UUID.class), row.getObject("pool_id", UUID.class));
        });
    }

    /** The pool that each virtual disk is going to, or was. */
    Map<UUID, UUID> targets() {
        return Map.copyOf(targets);
    }

    Optional<UUID> targetOf(UUID virtualDisk) {
        return Optional.ofNullable(targets.get(virtualDisk));
    }

    @Override
    public boolean isRunning(UUID virtualDisk) {
        return running.contains(virtualDisk);
    }

    /** Refuses a change that cannot be made during a move. */
    void requireNone(VirtualDisk disk) {
        if (targets.containsKey(disk.id())) {
            throw busy(disk);
        }
    }

    Refusal busy(VirtualDisk disk) {
        return Refusal.conflict(
                "busy",
                isRunning(disk.id())
                        ? "Virtual disk \"%s\" is being moved. Wait for that job, or cancel it.".formatted(disk.name())
                        : "The move of virtual disk \"%s\" was cut short. It is settled once both its ends are online."
                                .formatted(disk.name()));
    }

    void record(UUID virtualDisk, UUID pool) {
        if (!pool.equals(targets.get(virtualDisk))) {
            tables.write(jdbc -> jdbc.sql("merge into virtual_disk_move key (virtual_disk_id) values (?, ?)")
                    .params(virtualDisk, pool)
                    .update());
            targets.put(virtualDisk, pool);
        }
    }

    void setRunning(UUID virtualDisk, boolean isRunning) {
        if (isRunning) {
            running.add(virtualDisk);
        } else {
            running.remove(virtualDisk);
        }
    }

    /** Returns whether there was one. */
    boolean end(UUID virtualDisk) {
        if (!targets.containsKey(virtualDisk)) {
            return false;
        }
        tables.write(jdbc -> jdbc.sql("delete from virtual_disk_move where virtual_disk_id = ?")
                .param(virtualDisk)
                .update());
        targets.remove(virtualDisk);
        return true;
    }

    /** Its row went with the virtual disk's. */
    @EventListener
    void on(VirtualDiskDeleted event) {
        targets.remove(event.id());
    }
}
