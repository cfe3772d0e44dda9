package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.EngineState;
import io.hotblock.engine.Reply.VirtualDiskStatus;
import io.hotblock.engine.VirtualDiskHandle;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.store.ConfigTables;
import io.hotblock.storage.disk.KnownVirtualDisks;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;
import tools.jackson.databind.json.JsonMapper;

/**
 * The virtual disks that exist, and the handles of those that are open. Reading never blocks.
 *
 * <p>An id is in the store as a virtual disk or as a <em>leftover</em>, never both. It starts as a
 * leftover and ends as one, so whatever a crash interrupts is cleared away afterwards.
 */
@Component
public class VirtualDisks implements KnownVirtualDisks {
    private static final JsonMapper JSON = JsonMapper.shared();

    private final ConfigTables tables;
    private final Map<String, VirtualDisk> byName = new ConcurrentHashMap<>();
    private final Map<String, VirtualDisk> byExportName = new ConcurrentHashMap<>();
    private final Map<UUID, VirtualDisk> byId = new ConcurrentHashMap<>();
    private final Map<UUID, Leftover> leftovers = new ConcurrentHashMap<>();
    private final Map<UUID, VirtualDiskHandle> attachments = new ConcurrentHashMap<>();

    /** The last handle of each virtual disk that was seen stranded. */
    private final Map<UUID, Integer> strandedHandles = new ConcurrentHashMap<>();

    /** Rises after each change of a record, a handle or a stranding. */
    private final AtomicLong revision = new AtomicLong();

    private final AtomicLong recordsRevision = new AtomicLong();
    private volatile Sorted sorted = new Sorted(0, List.of());

    private record Sorted(long recordsRevision, List<VirtualDisk> all) {}

    record Leftover(UUID id, UUID poolId, UUID moveTarget) {}

    VirtualDisks(ConfigTables tables) {
        this.tables = tables;
        tables.read("select * from virtual_disk")
                .query(VirtualDisks::read)
                .list()
                .forEach(this::keep);
        tables.read("select * from virtual_disk_leftover")
                .query(Leftover.class)
                .list()
                .forEach(leftover -> leftovers.put(leftover.id(), leftover));
    }

    /** In the order of their names. */
    public List<VirtualDisk> all() {
        long now = recordsRevision.get();
        Sorted known = sorted;
        if (known.recordsRevision() != now) {
            // By id, so that one that is being renamed is there exactly once.
            known = new Sorted(
                    now,
                    byId.values().stream()
                            .sorted(Comparator.comparing(VirtualDisk::name))
                            .toList());
            sorted = known;
        }
        return known.all();
    }

    public Passes newPasses() {
        return new Passes(this);
    }

    /** Whether it is open, and all is well with it and with its cache. */
    public boolean isSound(UUID id, EngineState engineState) {
        return status(id, engineState).filter(VirtualDiskStatus::isSound).isPresent();
    }

    long revision() {
        return revision.get() + recordsRevision.get();
    }

    int count() {
        return byId.size();
    }

    @Override
    public List<UUID> ids() {
        return Stream.concat(
                        all().stream().map(VirtualDisk::id),
                        leftovers().stream().map(Leftover::id))
                .toList();
    }

    public Optional<VirtualDisk> find(String name) {
        return Optional.ofNullable(byName.get(name));
    }

    public Optional<VirtualDisk> find(UUID id) {
        return Optional.ofNullable(byId.get(id));
    }

    public Optional<VirtualDisk> findByExportName(String exportName) {
        return Optional.ofNullable(byExportName.get(exportName));
    }

    /** The one that has this name, or that hosts know by it. No other can take it. */
    public Optional<VirtualDisk> holderOf(String name) {
        return find(name).or(() -> findByExportName(name));
    }

    public VirtualDisk require(String name) {
        return find(name).orElseThrow(() -> Refusal.notFound("virtual disk", name));
    }

    /** Empty while the virtual disk is not open. */
    public Optional<VirtualDiskHandle> attachment(UUID id) {
        return Optional.ofNullable(attachments.get(id));
    }

    /** The index of its engine loop. Empty while it is not open. */
    Optional<Integer> loopOf(UUID id) {
        return attachment(id).map(open -> open.loop().index());
    }

    public boolean isOpen(UUID id) {
        return attachments.containsKey(id);
    }

    /** Whether it is open, but serves nothing because dirty data is out of reach. */
    public boolean isStranded(UUID id) {
        return attachment(id)
                .filter(open -> Objects.equals(strandedHandles.get(id), open.handle()))
                .isPresent();
    }

    /** Empty while it is not open. What the engine says of one that is still being opened is not for show. */
    public Optional<VirtualDiskStatus> status(UUID id, EngineState engineState) {
        return attachment(id).map(open -> engineState.virtualDisks().get(id));
    }

    /** Handles only grow, so a status that is out of date does no harm. */
    void noteIfStranded(VirtualDiskStatus status) {
        if (status.isStranded()) {
            strandedHandles.merge(status.id(), status.handle(), Math::max);
            revision.incrementAndGet();
        }
    }

    /** The record as it is now, for a caller that has waited for its lock. */
    VirtualDisk refresh(VirtualDisk disk) {
        return find(disk.id()).orElseThrow(() -> Refusal.notFound("virtual disk", disk.name()));
    }

    void attach(UUID id, VirtualDiskHandle attachment) {
        attachments.put(id, attachment);
        revision.incrementAndGet();
    }

    /** Returns whether it was open before. */
    boolean detach(UUID id) {
        boolean wasOpen = attachments.remove(id) != null;
        revision.incrementAndGet();
        return wasOpen;
    }

    void save(VirtualDisk disk) {
        if (disk.equals(byId.get(disk.id()))) {
            return;
        }
        tables.write(jdbc -> {
            jdbc.sql("merge into virtual_disk (id, name, size_bytes, pool_id, adopted_disk_id, exclusive, cache, rbd, "
                            + "export_name, thin, limit_iops, limit_bytes_per_second) "
                            + "key (id) values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")
                    .params(
                            disk.id(),
                            disk.name(),
                            disk.sizeBytes(),
                            disk.poolId(),
                            disk.adoptedDiskId(),
                            disk.exclusive(),
                            disk.cache() == null ? null : JSON.writeValueAsString(disk.cache()),
                            disk.rbd() == null ? null : JSON.writeValueAsString(disk.rbd()),
                            disk.exportName(),
                            disk.thin(),
                            disk.limits().iops(),
                            disk.limits().bytesPerSecond())
                    .update();
            jdbc.sql("delete from virtual_disk_leftover where id = ?")
                    .param(disk.id())
                    .update();
        });
        keep(disk);
        leftovers.remove(disk.id());
    }

    /** {@code moveTarget} is another pool that may hold it, or null. */
    Leftover makeLeftover(VirtualDisk disk, UUID moveTarget) {
        tables.write(jdbc -> {
            jdbc.sql("delete from virtual_disk where id = ?").param(disk.id()).update();
            jdbc.sql("merge into virtual_disk_leftover key (id) values (?, ?, ?)")
                    .params(disk.id(), disk.poolId(), moveTarget)
                    .update();
        });
        Leftover leftover = new Leftover(disk.id(), disk.poolId(), moveTarget);
        leftovers.put(disk.id(), leftover);
        drop(disk.id());
        return leftover;
    }

    /** Without a leftover, so that nothing of it is cleared from any disk. */
    void forget(UUID id) {
        tables.write(jdbc ->
                jdbc.sql("delete from virtual_disk where id = ?").param(id).update());
        drop(id);
    }

    private void drop(UUID id) {
        strandedHandles.remove(id);
        VirtualDisk gone = byId.remove(id);
        recordsRevision.incrementAndGet();
        if (gone != null) {
            byName.remove(gone.name());
            byExportName.remove(gone.exportName());
        }
    }

    List<Leftover> leftovers() {
        return List.copyOf(leftovers.values());
    }

    boolean isLeftover(UUID id) {
        return leftovers.containsKey(id);
    }

    void forgetLeftover(UUID id) {
        tables.write(jdbc -> jdbc.sql("delete from virtual_disk_leftover where id = ?")
                .param(id)
                .update());
        leftovers.remove(id);
    }

    private void keep(VirtualDisk disk) {
        VirtualDisk before = byId.put(disk.id(), disk);
        recordsRevision.incrementAndGet();
        byName.put(disk.name(), disk);
        byExportName.put(disk.exportName(), disk);
        if (before != null && !before.name().equals(disk.name())) {
            byName.remove(before.name());
        }
        if (before != null && !before.exportName().equals(disk.exportName())) {
            byExportName.remove(before.exportName());
        }
    }

    private static VirtualDisk read(ResultSet row, int number) throws SQLException {
        String cache = row.getString("cache");
        String rbd = row.getString("rbd");
        return new VirtualDisk(
                row.getObject("id", UUID.class),
                row.getString("name"),
                row.getString("export_name"),
                row.getLong("size_bytes"),
                row.getObject("pool_id", UUID.class),
                row.getObject("adopted_disk_id", UUID.class),
                rbd == null ? null : JSON.readValue(rbd, RbdImage.class),
                row.getBoolean("exclusive"),
                row.getBoolean("thin"),
                cache == null ? null : JSON.readValue(cache, RecordedCache.class),
                new Limits(
                        row.getObject("limit_iops", Long.class), row.getObject("limit_bytes_per_second", Long.class)));
    }
}
