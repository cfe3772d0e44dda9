package io.hotblock.access.user;

import io.hotblock.platform.store.ConfigTables;
import io.hotblock.platform.store.WriteBehind;
import jakarta.annotation.PreDestroy;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/**
 * The stored tokens, by the hashes of their secrets. They are read from memory, so they work while the store does not.
 * The time of last use is stored once a day and at a stop, so that polling writes nothing. Changes must take turns.
 */
@Component
class TokenTable {
    private static final Duration SAVE_USE_EVERY = Duration.ofDays(1);

    private final ConfigTables tables;
    private final Revocations revocations;
    private final WriteBehind writes;
    private final Map<String, Row> byHash = new ConcurrentHashMap<>();
    private final Map<String, Use> uses = new ConcurrentHashMap<>();

    /**
     * @param madeBy the hash of the token that made it
     * @param traced false if it dates from the time when no revocation was recorded
     */
    record Row(
            UUID id,
            String name,
            String owner,
            Role role,
            String sha256,
            Instant created,
            @Nullable Instant expires,
            @Nullable String madeBy,
            boolean traced) {
        Row withMaker(String maker) {
            return new Row(id, name, owner, role, sha256, created, expires, maker, traced);
        }
    }

    /** {@code saved} is null until its first use in this run. */
    private record Use(Instant last, @Nullable Instant saved) {}

    TokenTable(ConfigTables tables, Revocations revocations) {
        this.tables = tables;
        this.revocations = revocations;
        writes = new WriteBehind("the tokens' last use", tables);
        tables.read("select * from api_token").query((ResultSet stored) -> {
            Row row = read(stored);
            byHash.put(row.sha256(), row);
            Instant lastUsed = stored.getObject("last_used", Instant.class);
            if (lastUsed != null) {
                uses.put(row.sha256(), new Use(lastUsed, null));
            }
        });
    }

    /** Oldest first. */
    List<Row> all() {
        return byHash.values().stream()
                .sorted(Comparator.comparing(Row::created).thenComparing(Row::id))
                .toList();
    }

    List<Row> ownedBy(String owner) {
        return byHash.values().stream()
                .filter(row -> row.owner().equals(owner))
                .sorted(Comparator.comparing(Row::created))
                .toList();
    }

    Optional<Row> withId(UUID id) {
        return byHash.values().stream().filter(row -> row.id().equals(id)).findAny();
    }

    Optional<Row> withHash(@Nullable String sha256) {
        return Optional.ofNullable(sha256).map(byHash::get);
    }

    /** Revokes {@code ended} and stores {@code made}, all or none. */
    void change(List<Row> ended, List<Row> made) {
        tables.write(jdbc -> {
            for (Row row : ended) {
                jdbc.sql("delete from api_token where id = ?").param(row.id()).update();
                revocations.addToken(new Revocations.Revoked(row.owner(), row.sha256()));
            }
            ended.stream().map(Row::owner).distinct().forEach(revocations::trim);
            for (Row row : made) {
                jdbc.sql("merge into api_token (id, name, account, role, secret_sha256, created, expires, made_by,"
                                + " traced) values (?, ?, ?, ?, ?, ?, ?, ?, ?)")
                        .params(row.id(), row.name(), row.owner(), row.role().word(), bytes(row.sha256()))
                        .params(row.created(), row.expires(), bytes(row.madeBy()), row.traced())
                        .update();
            }
        });
        for (Row row : ended) {
            byHash.remove(row.sha256());
            uses.remove(row.sha256());
        }
        made.forEach(row -> byHash.put(row.sha256(), row));
    }

    void noteUse(Row row, Instant now) {
        Use before = uses.get(row.sha256());
        Instant saved = before == null ? null : before.saved();
        boolean due = saved == null || now.isAfter(saved.plus(SAVE_USE_EVERY));
        uses.put(row.sha256(), new Use(now, due ? now : saved));
        if (due) {
            saveUse(row.sha256(), now);
        }
    }

    @Nullable
    Instant lastUsed(Row row) {
        Use use = uses.get(row.sha256());
        return use == null ? null : use.last();
    }

    @PreDestroy
    void close() {
        uses.forEach((sha256, use) -> {
            if (use.saved() != null) {
                saveUse(sha256, use.last());
            }
        });
        writes.close();
    }

    private void saveUse(String sha256, Instant lastUsed) {
        writes.put(
                sha256,
                jdbc -> jdbc.sql("update api_token set last_used = ? where secret_sha256 = ?")
                        .params(lastUsed, bytes(sha256))
                        .update());
    }

    private static Row read(ResultSet row) throws SQLException {
        byte[] madeBy = row.getBytes("made_by");
        return new Row(
                row.getObject("id", UUID.class),
                row.getString("name"),
                row.getString("account"),
                Role.of(row.getString("role")),
                HexFormat.of().formatHex(row.getBytes("secret_sha256")),
                row.getObject("created", Instant.class),
                row.getObject("expires", Instant.class),
                madeBy == null ? null : HexFormat.of().formatHex(madeBy),
                row.getBoolean("traced"));
    }

    private static byte @Nullable [] bytes(@Nullable String hex) {
        return hex == null ? null : HexFormat.of().parseHex(hex);
    }
}
