package io.hotblock.appliance.replication;

import io.hotblock.appliance.peer.PeerUsers;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.store.ConfigTables;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;
import tools.jackson.databind.json.JsonMapper;

/** Which virtual disks are replicated. Reading never blocks. */
@Component
class Replications implements PeerUsers {
    private final ConfigTables tables;
    private final VirtualDisks virtualDisks;
    private final Map<UUID, Replication> byDisk = new ConcurrentHashMap<>();

    Replications(ConfigTables tables, VirtualDisks virtualDisks) {
        this.tables = tables;
        this.virtualDisks = virtualDisks;
        tables.read("select content from replication")
                .query((row, unused) -> JsonMapper.shared().readValue(row.getString(1), Replication.class))
                .list()
                .forEach(replication -> byDisk.put(replication.virtualDisk(), replication));
    }

    /** In the order of the virtual disks' names. */
    Map<VirtualDisk, Replication> all() {
        Map<VirtualDisk, Replication> all = new LinkedHashMap<>();
        byDisk.keySet().stream()
                .flatMap(id -> virtualDisks.find(id).stream())
                .sorted(Comparator.comparing(VirtualDisk::name))
                .forEach(disk -> find(disk.id()).ifPresent(replication -> all.put(disk, replication)));
        return all;
    }

    Optional<Replication> find(UUID virtualDisk) {
        return Optional.ofNullable(byDisk.get(virtualDisk));
    }

    Replication require(VirtualDisk disk) {
        return find(disk.id()).orElseThrow(() -> Refusal.notFound("replication of virtual disk", disk.name()));
    }

    @Override
    public List<String> virtualDisksOf(String peer) {
        return all().entrySet().stream()
                .filter(entry -> entry.getValue().settings().peer().equals(peer))
                .map(entry -> entry.getKey().name())
                .toList();
    }

    /** With the same peer, only its settings change. */
    synchronized void set(Replication fresh) {
        save(find(fresh.virtualDisk())
                .filter(old -> old.settings().peer().equals(fresh.settings().peer()))
                .map(old -> old.with(fresh.settings()))
                .orElse(fresh));
    }

    /** The present state of {@code earlier}, unless that has been deleted or given another peer. */
    Optional<Replication> refresh(Replication earlier) {
        return find(earlier.virtualDisk()).filter(now -> now.since().equals(earlier.since()));
    }

    synchronized void update(Replication earlier, UnaryOperator<Replication> change) {
        refresh(earlier).map(change).ifPresent(this::save);
    }

    synchronized void delete(UUID virtualDisk) {
        if (byDisk.containsKey(virtualDisk)) {
            tables.write(jdbc -> jdbc.sql("delete from replication where virtual_disk_id = ?")
                    .param(virtualDisk)
                    .update());
            byDisk.remove(virtualDisk);
        }
    }

    @EventListener
    void on(VirtualDiskEvents.VirtualDiskDeleted event) {
        delete(event.id());
    }

    private void save(Replication replication) {
        if (!replication.equals(byDisk.get(replication.virtualDisk()))) {
            tables.write(jdbc -> jdbc.sql("merge into replication key (virtual_disk_id) values (?, ?)")
                    .params(replication.virtualDisk(), JsonMapper.shared().writeValueAsString(replication))
                    .update());
            byDisk.put(replication.virtualDisk(), replication);
        }
    }
}
