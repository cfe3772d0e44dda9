package io.hotblock.storage.disk;

import io.hotblock.engine.Reply.Content;
import io.hotblock.platform.store.ConfigTables;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/** The disk table and its copy in memory, with where each disk was last seen. Reading never blocks. */
@Component
class DiskStore {
    private final ConfigTables tables;
    private final Map<UUID, Disk> disks = new ConcurrentHashMap<>();
    private final Map<UUID, Presence> presences = new ConcurrentHashMap<>();
    private volatile List<Disk> byPath;

    DiskStore(ConfigTables tables) {
        this.tables = tables;
        tables.read("select * from disk").query(DiskStore::read).list().forEach(disk -> disks.put(disk.id(), disk));
        sort();
    }

    List<Disk> all() {
        return byPath;
    }

    Optional<Disk> find(UUID id) {
        return Optional.ofNullable(id).map(disks::get);
    }

    Presence presence(UUID id) {
        return presences.getOrDefault(id, Presence.UNKNOWN);
    }

    /** The registered disk that is online at this device, by whatever path. */
    Optional<Disk> occupant(Device device) {
        return presences.entrySet().stream()
                .filter(entry -> entry.getValue().isOnline()
                        && entry.getValue().device().place().equals(device.place()))
                .flatMap(entry -> find(entry.getKey()).stream())
                .findAny();
    }

    /** Runs a check and the change that rests on it as one step, which must not wait for a disk. */
    synchronized <T> T atomically(Supplier<T> step) {
        return step.get();
    }

    synchronized void save(Collection<Disk> changes) {
        List<Disk> changed = changes.stream()
                .filter(disk -> !disk.equals(disks.get(disk.id())))
                .toList();
        if (!changed.isEmpty()) {
            tables.write(jdbc -> changed.forEach(disk -> write(jdbc, disk)));
            changed.forEach(disk -> disks.put(disk.id(), disk));
            sort();
        }
    }

    synchronized void save(Disk disk, Presence presence) {
        save(List.of(disk));
        presences.put(disk.id(), presence);
    }

    synchronized void delete(UUID id) {
        tables.write(jdbc -> jdbc.sql("delete from disk where id = ?").param(id).update());
        disks.remove(id);
        sort();
        presences.remove(id);
    }

    private void sort() {
        byPath = disks.values().stream()
                .sorted(Comparator.comparing(Disk::path).thenComparing(Disk::id))
                .toList();
    }

    private static void write(JdbcClient jdbc, Disk disk) {
        DiskUse use = disk.use();
        jdbc.sql("merge into disk key (id) values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")
                .params(
                        disk.id(),
                        disk.path(),
                        disk.hardware().kind().name(),
                        disk.media().name(),
                        disk.sizeBytes(),
                        disk.sectorBytes(),
                        disk.hardware().model(),
                        disk.hardware().serial(),
                        disk.hardware().id(),
                        disk.simulated(),
                        disk.content().kind(),
                        disk.content().description(),
                        disk.content().diskId(),
                        disk.content().owner(),
                        disk.content().ownerName(),
                        use == null ? null : use.role().name(),
                        use == null ? null : use.id(),
                        use == null ? null : use.name())
                .update();
    }

    private static Disk read(ResultSet row, int number) throws SQLException {
        String role = row.getString("use_role");
        return new Disk(
                row.getObject("id", UUID.class),
                row.getString("path"),
                Media.valueOf(row.getString("media")),
                row.getLong("size_bytes"),
                row.getInt("sector_bytes"),
                new Disk.Hardware(
                        DiskKind.valueOf(row.getString("kind")),
                        row.getString("model"),
                        row.getString("serial"),
                        row.getString("hardware_id")),
                row.getBoolean("simulated"),
                new Content(
                        row.getString("content_kind"),
                        row.getString("content_description"),
                        row.getObject("content_disk_id", UUID.class),
                        row.getObject("content_owner", UUID.class),
                        row.getString("content_owner_name")),
                role == null
                        ? null
                        : new DiskUse(
                                DiskUse.Role.valueOf(role),
                                row.getObject("use_owner", UUID.class),
                                row.getString("use_name")));
    }
}
