package io.hotblock.storage.pool;

import io.hotblock.engine.EngineState;
import io.hotblock.engine.Reply.Content;
import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.store.ConfigTables;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.DiskClaims;
import io.hotblock.storage.disk.DiskUse;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import org.springframework.stereotype.Component;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.json.JsonMapper;

/** The pools that exist, and which of them are open. Reading never blocks. */
@Component
public class Pools {
    private static final JsonMapper JSON = JsonMapper.shared();

    private final ConfigTables tables;
    private final DiskClaims claims;
    private final Map<UUID, Pool> pools = new ConcurrentHashMap<>();
    private final Set<UUID> open = ConcurrentHashMap.newKeySet();
    private final Map<UUID, Closure> whyClosed = new ConcurrentHashMap<>();

    private record Closure(String reason, boolean waiting, boolean hasOlderCopies) {}

    Pools(ConfigTables tables, DiskClaims claims) {
        this.tables = tables;
        this.claims = claims;
        tables.read("select * from pool").query(Pools::read).list().forEach(pool -> pools.put(pool.id(), pool));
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

    /** The pool that had this name, as it stands after the wait for its lock. */
    Pool require(UUID id, String name) {
        return find(id).orElseThrow(() -> Refusal.notFound("pool", name));
    }

    public boolean isOpen(UUID id) {
        return open.contains(id);
    }

    /** Whether it is closed for a reason, and not just yet to be opened. */
    public boolean hasFailed(UUID id) {
        Closure closure = whyClosed.get(id);
        return closure != null && !closure.waiting();
    }

    boolean hasOlderCopies(UUID id) {
        Closure closure = whyClosed.get(id);
        return closure != null && closure.hasOlderCopies();
    }

    /** Why a pool that is not open cannot be used. */
    public Refusal offline(Pool pool) {
        return Refusal.conflict("offline", "Pool \"%s\" is offline. %s".formatted(pool.name(), whyClosed(pool)));
    }

    /** What the engine says of the pool, or an {@code offline} refusal. */
    public PoolStatus requireStatus(Pool pool, EngineState engineState) {
        return Optional.ofNullable(engineState.pools().get(pool.id())).orElseThrow(() -> offline(pool));
    }

    public List<Disk> disksOf(UUID id) {
        return claims.of(id, DiskUse.Role.POOL);
    }

    List<Disk> sparesOf(UUID id) {
        return claims.of(id, DiskUse.Role.SPARE);
    }

    synchronized void add(Pool pool) {
        tables.write(jdbc -> jdbc.sql(
                        "merge into pool (id, name, capacity_bytes, raid_groups, members, given_up, scrub, leaving_group) "
                                + "key (id) values (?, ?, ?, ?, ?, ?, ?, ?)")
                .params(
                        pool.id(),
                        pool.name(),
                        pool.capacityBytes(),
                        JSON.writeValueAsString(pool.groups()),
                        JSON.writeValueAsString(pool.members()),
                        JSON.writeValueAsString(pool.givenUp()),
                        JSON.writeValueAsString(pool.scrub()),
                        pool.leavingGroup())
                .update());
        pools.put(pool.id(), pool);
    }

    /** Changes the record as it stands now, if there still is one. Scrubs do so without the pool's lock. */
    synchronized void update(UUID id, UnaryOperator<Pool> change) {
        find(id).map(change).filter(pool -> !pool.equals(pools.get(id))).ifPresent(this::add);
    }

    synchronized void delete(UUID id) {
        tables.write(jdbc -> jdbc.sql("delete from pool where id = ?").param(id).update());
        pools.remove(id);
        open.remove(id);
        whyClosed.remove(id);
    }

    void markOpen(UUID id) {
        open.add(id);
        whyClosed.remove(id);
    }

    void markClosed(UUID id, String reason, boolean hasOlderCopies) {
        whyClosed.put(id, new Closure(reason, false, hasOlderCopies));
        open.remove(id);
    }

    /** It is closed, but has not failed. */
    void markWaiting(UUID id, String reason) {
        whyClosed.put(id, new Closure(reason, true, false));
    }

    String whyClosed(Pool pool) {
        return whyClosed
                .getOrDefault(pool.id(), new Closure("It is being opened.", true, false))
                .reason();
    }

    private static Pool read(ResultSet row, int number) throws SQLException {
        return new Pool(
                row.getObject("id", UUID.class),
                row.getString("name"),
                row.getLong("capacity_bytes"),
                List.of(JSON.readValue(row.getString("raid_groups"), Pool.Group[].class)),
                List.of(JSON.readValue(row.getString("members"), Pool.Member[].class)),
                JSON.readValue(row.getString("given_up"), new TypeReference<Map<UUID, Content>>() {}),
                JSON.readValue(row.getString("scrub"), ScrubSchedule.class),
                row.getObject("leaving_group", Integer.class));
    }
}
