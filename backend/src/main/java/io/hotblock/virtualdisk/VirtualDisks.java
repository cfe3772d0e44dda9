package io.hotblock.virtualdisk;

import io.hotblock.engine.Attachment;
import io.hotblock.engine.Reply.VirtualDiskStatus;
import io.hotblock.engine.Snapshot;
import io.hotblock.problem.Refusal;
import io.hotblock.upkeep.Records;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.springframework.stereotype.Component;
import tools.jackson.databind.json.JsonMapper;

/**
 * The virtual disks that exist, and the handles of those that are open. Reading never blocks.
 *
 * <p>An id is in the store as a virtual disk or as a <em>leftover</em>, never both. It starts as a
 * leftover and ends as one, so whatever a crash interrupts is cleared away afterwards.
 */
@Component
public class VirtualDisks {
    private static final JsonMapper JSON = JsonMapper.shared();

    private final Records records;
    private final Map<String, VirtualDisk> byName = new ConcurrentSkipListMap<>();
    private final Map<UUID, VirtualDisk> byId = new ConcurrentHashMap<>();
    private final Map<UUID, Leftover> leftovers = new ConcurrentHashMap<>();
    private final Map<UUID, Attachment> attachments = new ConcurrentHashMap<>();

    /** The last handle of each virtual disk that was seen stranded. */
    private final Map<UUID, Integer> strandedHandles = new ConcurrentHashMap<>();

    record Leftover(UUID id, UUID poolId) {}

    VirtualDisks(Records records) {
        this.records = records;
        records.read("select * from virtual_disk")
                .query(VirtualDisks::read)
                .list()
                .forEach(this::keep);
        records.read("select * from virtual_disk_leftover")
                .query(Leftover.class)
                .list()
                .forEach(leftover -> leftovers.put(leftover.id(), leftover));
    }

    /** In the order of their names. */
    public List<VirtualDisk> all() {
        return List.copyOf(byName.values());
    }

    public Optional<VirtualDisk> find(String name) {
        return Optional.ofNullable(byName.get(name));
    }

    public Optional<VirtualDisk> find(UUID id) {
        return Optional.ofNullable(byId.get(id));
    }

    public VirtualDisk require(String name) {
        return find(name).orElseThrow(() -> Refusal.notFound("virtual disk", name));
    }

    /** Empty while the virtual disk is not open. */
    public Optional<Attachment> attachment(UUID id) {
        return Optional.ofNullable(attachments.get(id));
    }

    /** Whether it is open, but serves nothing because dirty data is out of reach. */
    public boolean isStranded(UUID id) {
        return attachment(id)
                .filter(open -> Objects.equals(strandedHandles.get(id), open.handle()))
                .isPresent();
    }

    /** Empty while it is not open. What the engine says of one that is still being opened is not for show. */
    public Optional<VirtualDiskStatus> status(UUID id, Snapshot snapshot) {
        return attachment(id).map(open -> snapshot.virtualDisks().get(id));
    }

    /** Handles only grow, so a status that is out of date does no harm. */
    void noteIfStranded(VirtualDiskStatus status) {
        if (status.isStranded()) {
            strandedHandles.merge(status.id(), status.handle(), Math::max);
        }
    }

    /** The record as it is now, for a caller that has waited for its turn. */
    VirtualDisk refresh(VirtualDisk disk) {
        return find(disk.id()).orElseThrow(() -> Refusal.notFound("virtual disk", disk.name()));
    }

    void attach(UUID id, Attachment attachment) {
        attachments.put(id, attachment);
    }

    /** Returns whether it was open before. */
    boolean detach(UUID id) {
        return attachments.remove(id) != null;
    }

    void save(VirtualDisk disk) {
        if (disk.equals(byId.get(disk.id()))) {
            return;
        }
        records.write(jdbc -> {
            jdbc.sql("merge into virtual_disk (id, name, size_bytes, pool_id, adopted_disk_id, exclusive, cache, rbd) "
                            + "key (id) values (?, ?, ?, ?, ?, ?, ?, ?)")
                    .params(
                            disk.id(),
                            disk.name(),
                            disk.sizeBytes(),
                            disk.poolId(),
                            disk.adoptedDiskId(),
                            disk.exclusive(),
                            disk.cache() == null ? null : JSON.writeValueAsString(disk.cache()),
                            disk.rbd() == null ? null : JSON.writeValueAsString(disk.rbd()))
                    .update();
            jdbc.sql("delete from virtual_disk_leftover where id = ?")
                    .param(disk.id())
                    .update();
        });
        keep(disk);
        leftovers.remove(disk.id());
    }

    Leftover makeLeftover(VirtualDisk disk) {
        records.write(jdbc -> {
            jdbc.sql("delete from virtual_disk where id = ?").param(disk.id()).update();
            jdbc.sql("merge into virtual_disk_leftover key (id) values (?, ?)")
                    .params(disk.id(), disk.poolId())
                    .update();
        });
        Leftover leftover = new Leftover(disk.id(), disk.poolId());
        leftovers.put(disk.id(), leftover);
        strandedHandles.remove(disk.id());
        if (byId.remove(disk.id()) != null) {
            byName.remove(disk.name());
        }
        return leftover;
    }

    List<Leftover> leftovers() {
        return List.copyOf(leftovers.values());
    }

    boolean isLeftover(UUID id) {
        return leftovers.containsKey(id);
    }

    void forgetLeftover(UUID id) {
        records.write(jdbc -> jdbc.sql("delete from virtual_disk_leftover where id = ?")
                .param(id)
                .update());
        leftovers.remove(id);
    }

    private void keep(VirtualDisk disk) {
        byId.put(disk.id(), disk);
        byName.put(disk.name(), disk);
    }

    private static VirtualDisk read(ResultSet row, int number) throws SQLException {
        String cache = row.getString("cache");
        String rbd = row.getString("rbd");
        return new VirtualDisk(
                row.getObject("id", UUID.class),
                row.getString("name"),
                row.getLong("size_bytes"),
                row.getObject("pool_id", UUID.class),
                row.getObject("adopted_disk_id", UUID.class),
                rbd == null ? null : JSON.readValue(rbd, RbdImage.class),
                row.getBoolean("exclusive"),
                cache == null ? null : JSON.readValue(cache, RecordedCache.class));
    }
}
