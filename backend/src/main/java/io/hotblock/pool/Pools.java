package io.hotblock.pool;

import io.hotblock.disk.Disk;
import io.hotblock.disk.DiskClaims;
import io.hotblock.disk.DiskUse;
import io.hotblock.engine.Health;
import io.hotblock.engine.MemberState;
import io.hotblock.engine.Reply.DiskStatus;
import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.engine.Snapshot;
import io.hotblock.problem.Refusal;
import io.hotblock.upkeep.Records;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.stereotype.Component;

/** The pools that exist, and which of them are open. Reading never blocks. */
@Component
public class Pools {
    private final Records records;
    private final DiskClaims claims;
    private final Map<UUID, Pool> pools = new ConcurrentHashMap<>();
    private final Set<UUID> open = ConcurrentHashMap.newKeySet();
    private final Map<UUID, String> whyClosed = new ConcurrentHashMap<>();

    Pools(Records records, DiskClaims claims) {
        this.records = records;
        this.claims = claims;
        records.read("select * from pool").query(Pool.class).list().forEach(pool -> pools.put(pool.id(), pool));
    }

    /** In the order of their names. */
    public List<Pool> all() {
        return pools.values().stream().sorted(Comparator.comparing(Pool::name)).toList();
    }

    public Optional<Pool> find(UUID id) {
        return Optional.ofNullable(pools.get(id));
    }

    public Optional<Pool> find(String name) {
        return pools.values().stream().filter(pool -> pool.name().equals(name)).findAny();
    }

    public Pool require(String name) {
        return find(name).orElseThrow(() -> Refusal.notFound("pool", name));
    }

    public boolean isOpen(UUID id) {
        return open.contains(id);
    }

    /** Whether it is closed for a reason, and not just yet to be opened. */
    public boolean hasFailed(UUID id) {
        return whyClosed.containsKey(id);
    }

    /** Why a pool that is not open cannot be used. */
    public Refusal offline(Pool pool) {
        return Refusal.conflict("offline", "Pool \"%s\" is offline. %s".formatted(pool.name(), whyClosed(pool)));
    }

    public List<Disk> disksOf(UUID id) {
        return claims.of(id, DiskUse.Role.POOL);
    }

    public PoolView view(Pool pool, Snapshot snapshot) {
        PoolStatus status = snapshot.pools().get(pool.id());
        List<Disk> disks = disksOf(pool.id());
        return new PoolView(
                pool.id(),
                pool.name(),
                pool.raid(),
                status == null ? Health.OFFLINE : status.state(),
                status == null ? whyClosed(pool) : firstError(status),
                pool.capacityBytes(),
                status == null ? null : status.freeBytes(),
                disks.stream().map(Disk::id).toList(),
                disks.stream().anyMatch(Disk::simulated));
    }

    void save(PoolStatus status) {
        save(new Pool(status.id(), status.name(), status.raid(), status.capacityBytes()));
    }

    void save(Pool pool) {
        if (!pool.equals(pools.get(pool.id()))) {
            records.write(jdbc -> jdbc.sql("merge into pool key (id) values (:id, :name, :raid, :capacityBytes)")
                    .paramSource(pool)
                    .update());
            pools.put(pool.id(), pool);
        }
    }

    void delete(UUID id) {
        records.write(
                jdbc -> jdbc.sql("delete from pool where id = ?").param(id).update());
        pools.remove(id);
        open.remove(id);
        whyClosed.remove(id);
    }

    void markOpen(UUID id) {
        open.add(id);
        whyClosed.remove(id);
    }

    void markClosed(UUID id, String reason) {
        whyClosed.put(id, reason);
        open.remove(id);
    }

    private String whyClosed(Pool pool) {
        return whyClosed.getOrDefault(pool.id(), "It is being opened.");
    }

    private static String firstError(PoolStatus status) {
        return status.disks().stream()
                .filter(disk -> disk.state() != MemberState.ONLINE)
                .map(DiskStatus::error)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }
}
