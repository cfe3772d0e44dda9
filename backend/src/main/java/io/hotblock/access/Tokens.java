package io.hotblock.access;

import io.hotblock.problem.Refusal;
import jakarta.annotation.PreDestroy;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.event.EventListener;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/**
 * API tokens. The store holds only their hashes. The time of last use is kept in memory, and stored once a day and at
 * a stop, so that polling writes nothing.
 */
@Component
class Tokens {
    static final int MAX_PER_USER = 100;

    private static final Logger log = LoggerFactory.getLogger(Tokens.class);
    private static final Duration SAVE_USE_EVERY = Duration.ofDays(1);
    private static final String SELECT =
            "select t.*, a.role as owner_role from api_token t join account a on a.name = t.account ";

    private final JdbcClient jdbc;
    private final Clock clock;
    private final ApplicationEventPublisher events;
    private final Map<UUID, Use> uses = new ConcurrentHashMap<>();

    record Revoked(UUID id) {}

    private record Use(Instant last, Instant saved) {}

    Tokens(JdbcClient jdbc, Clock clock, ApplicationEventPublisher events) {
        this.jdbc = jdbc;
        this.clock = clock;
        this.events = events;
    }

    static String newSecret() {
        return "hb_" + Secrets.randomHex(32);
    }

    List<Token> all() {
        return jdbc.sql(SELECT + "order by t.created, t.id").query(this::read).list();
    }

    Optional<Token> find(UUID id) {
        return jdbc.sql(SELECT + "where t.id = ?").param(id).query(this::read).optional();
    }

    Optional<Caller> use(String secret) {
        var now = clock.instant();
        var token = jdbc.sql(SELECT + "where secret_sha256 = ? and (expires is null or expires > ?)")
                .params(Secrets.sha256(secret), now)
                .query(this::read)
                .optional();
        token.ifPresent(used -> noteUse(used.id(), now));
        return token.map(used -> new Caller(used.owner(), used.role(), used.expires(), used.name()));
    }

    Optional<byte[]> hashOf(UUID id) {
        return jdbc.sql("select secret_sha256 from api_token where id = ?")
                .param(id)
                .query((row, index) -> row.getBytes(1))
                .optional();
    }

    /** Makes the secret with this hash work, unless it does. */
    synchronized void revive(String name, String owner, Role role, @Nullable Instant expires, byte[] sha256) {
        if (jdbc.sql("select id from api_token where secret_sha256 = ?")
                .param(sha256)
                .query()
                .listOfRows()
                .isEmpty()) {
            add(name, owner, role, expires, sha256);
        }
    }

    Token create(String name, String owner, Role role, @Nullable Instant expires, String secret) {
        return add(name, owner, role, expires, Secrets.sha256(secret));
    }

    private synchronized Token add(String name, String owner, Role role, @Nullable Instant expires, byte[] sha256) {
        var owned = jdbc.sql("select count(*) from api_token where account = ?")
                .param(owner)
                .query(Integer.class)
                .single();
        if (owned >= MAX_PER_USER) {
            throw Refusal.conflict(
                    "too-many-tokens",
                    "A user can have at most %d tokens, expired ones included. Revoke one first."
                            .formatted(MAX_PER_USER));
        }
        var id = UUID.randomUUID();
        put(id, name, owner, role, expires, sha256);
        return find(id).orElseThrow(() -> Refusal.notFound("user", owner));
    }

    /** Makes the token with this id, in place of any that has it. */
    void put(UUID id, String name, String owner, Role role, @Nullable Instant expires, byte[] sha256) {
        jdbc.sql("merge into api_token (id, name, account, role, secret_sha256, created, expires, last_used)"
                        + " values (?, ?, ?, ?, ?, ?, ?, null)")
                .params(id, name, owner, role.word(), sha256, clock.instant(), expires)
                .update();
    }

    void revoke(UUID id) {
        jdbc.sql("delete from api_token where id = ?").param(id).update();
        uses.remove(id);
        events.publishEvent(new Revoked(id));
    }

    @EventListener(Accounts.Deleted.class)
    void forgetUsesOfDeletedTokens() {
        uses.keySet().removeIf(id -> find(id).isEmpty());
    }

    @PreDestroy
    void saveUses() {
        uses.forEach((id, use) -> save(id, use.last()));
    }

    private void noteUse(UUID id, Instant now) {
        var before = uses.get(id);
        var due = before == null || now.isAfter(before.saved().plus(SAVE_USE_EVERY));
        uses.put(id, new Use(now, due ? now : before.saved()));
        if (due) {
            save(id, now);
        }
    }

    private void save(UUID id, Instant lastUsed) {
        try {
            jdbc.sql("update api_token set last_used = ? where id = ?")
                    .params(lastUsed, id)
                    .update();
        } catch (DataAccessException e) {
            log.warn("Cannot record when the token {} was last used", id, e);
        }
    }

    private Token read(ResultSet row, int index) throws SQLException {
        var id = row.getObject("id", UUID.class);
        var use = uses.get(id);
        return new Token(
                id,
                row.getString("name"),
                row.getString("account"),
                Role.of(row.getString("role")).atMost(Role.of(row.getString("owner_role"))),
                row.getObject("created", Instant.class),
                row.getObject("expires", Instant.class),
                use == null ? row.getObject("last_used", Instant.class) : use.last());
    }
}
