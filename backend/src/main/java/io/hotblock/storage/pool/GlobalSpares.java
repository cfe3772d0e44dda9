package io.hotblock.storage.pool;

import io.hotblock.engine.Reply.Content;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.store.ConfigTables;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.DiskClaims;
import io.hotblock.storage.disk.DiskFinder;
import io.hotblock.storage.disk.DiskUse;
import io.hotblock.storage.disk.Disks;
import io.hotblock.web.etag.Conditions;
import java.sql.ResultSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.stereotype.Component;
import tools.jackson.databind.json.JsonMapper;

/**
 * Hot spares that serve any pool. One becomes a pool's own spare just before it takes a member's place, so no two
 * pools can take it, and a crash leaves it with the pool whose labels may list it.
 */
@Component
public class GlobalSpares {

    private static final String FIELD = "disks";
    private static final JsonMapper JSON = JsonMapper.shared();

    private final ConfigTables tables;
    private final Pools pools;
    private final Disks disks;
    private final DiskClaims claims;
    private final DiskFinder finder;
    private final ObjectLocks locks;

    /** For each that was named with {@code wipe}, what was on it then. */
    private final Map<UUID, Content> givenUp = new ConcurrentHashMap<>();

    GlobalSpares(
            ConfigTables tables, Pools pools, Disks disks, DiskClaims claims, DiskFinder finder, ObjectLocks locks) {
        this.tables = tables;
        this.pools = pools;
        this.disks = disks;
        this.claims = claims;
        this.finder = finder;
        this.locks = locks;
        tables.read("select * from global_spare").query((ResultSet row) -> {
            givenUp.put(row.getObject("disk_id", UUID.class), JSON.readValue(row.getString("given_up"), Content.class));
        });
    }

    /** Never blocks. */
    public List<Disk> all() {
        return claims.of(DiskUse.ANY_POOL.id(), DiskUse.Role.GLOBAL_SPARE);
    }

    List<UUID> ids() {
        return all().stream().map(Disk::id).toList();
    }

    /** What their ETag covers. */
    static List<?> settings(List<UUID> ids) {
        return List.of(DiskUse.ANY_POOL.id(), new TreeSet<>(ids));
    }

    /** Makes these the spares, or changes nothing. */
    void name(List<UUID> ids, boolean wipe, Conditions conditions) {
        locks.run(DiskUse.ANY_POOL, () -> {
            List<UUID> before = ids();
            conditions.require("The list of spares for any pool", settings(before));
            claims.examine(disks.named(FIELD, ids));
            disks.named(FIELD, ids).stream()
                    .filter(disk -> wipe && before.contains(disk.id()))
                    .forEach(disk -> finder.locate(disk.id()));
            Map<UUID, Content> agreed = new HashMap<>();
            for (Disk disk : disks.named(FIELD, ids)) {
                boolean stays = before.contains(disk.id());
                if (!stays) {
                    claims.obstacle(disk, DiskUse.ANY_POOL, ids)
                            .or(() -> disk.refusalToOverwrite(DiskUse.ANY_POOL.id(), wipe))
                            .ifPresent(refusal -> {
                                throw refusal.onField(FIELD);
                            });
                }
                if (wipe || (stays && mayWipe(disk))) {
                    agreed.put(disk.id(), disk.content());
                }
            }
            claims.claim(FIELD, ids, DiskUse.ANY_POOL);
            all().stream().filter(disk -> !ids.contains(disk.id())).forEach(claims::drop);
            record(agreed);
        });
    }

    /**
     * Makes the disk the pool's own spare, and returns true, if it is one of these. The caller holds the pool's lock.
     */
    boolean lend(UUID id, Pool pool) {
        Disk spare =
                all().stream().filter(disk -> disk.id().equals(id)).findAny().orElse(null);
        if (spare == null) {
            return false;
        }
        pools.update(pool.id(), now -> {
            Map<UUID, Content> agreed = new HashMap<>(now.givenUp());
            agreed.compute(id, (unused, earlier) -> givenUp.get(id));
            return now.withGivenUp(agreed);
        });
        return claims.transfer(id, DiskUse.ANY_POOL, pool.use(DiskUse.Role.SPARE));
    }

    /** For one that the pool could not take in. It stays with the pool if it has got that pool's label. */
    void takeBack(UUID id, Pool pool) {
        if (finder.locate(id).filter(disk -> disk.isLabelledFor(pool.id())).isEmpty()) {
            claims.transfer(id, pool.use(DiskUse.Role.SPARE), DiskUse.ANY_POOL);
        }
    }

    private boolean mayWipe(Disk spare) {
        return spare.content().equals(givenUp.get(spare.id()));
    }

    private void record(Map<UUID, Content> agreed) {
        tables.write(jdbc -> {
            jdbc.sql("delete from global_spare").update();
            agreed.forEach((id, content) -> jdbc.sql("insert into global_spare values (?, ?)")
                    .params(id, JSON.writeValueAsString(content))
                    .update());
        });
        givenUp.keySet().retainAll(agreed.keySet());
        givenUp.putAll(agreed);
    }
}
