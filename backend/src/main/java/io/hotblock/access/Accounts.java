package io.hotblock.access;

import io.hotblock.etag.Conditions;
import io.hotblock.problem.Refusal;
import io.hotblock.settings.Names;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/** The users. Names ignore case. Changes take turns, so that one admin always remains. */
@Component
class Accounts {
    static final Pattern NAME = Pattern.compile(Names.PATTERN);
    static final int MAX_USERS = 200;

    private final JdbcClient jdbc;
    private final Clock clock;
    private final ApplicationEventPublisher events;

    record PasswordChanged(String name) {}

    record Deleted(String name) {}

    Accounts(JdbcClient jdbc, Clock clock, ApplicationEventPublisher events) {
        this.jdbc = jdbc;
        this.clock = clock;
        this.events = events;
    }

    List<Account> all() {
        return jdbc.sql("select * from account order by name")
                .query(Accounts::read)
                .list();
    }

    Optional<Account> find(String name) {
        // The store would take a dotless i for an i, which would give a guesser more names for one account.
        if (!NAME.matcher(name).matches()) {
            return Optional.empty();
        }
        return jdbc.sql("select * from account where name = ?")
                .param(name)
                .query(Accounts::read)
                .optional();
    }

    Account require(String name) {
        return find(name).orElseThrow(() -> Refusal.notFound("user", name));
    }

    synchronized Account create(String name, Role role, String passwordHash) {
        var taken = find(name);
        if (taken.isPresent()) {
            throw Refusal.conflict(
                            "already-exists",
                            "There is a user \"%s\" already."
                                    .formatted(taken.get().name()))
                    .onField("name");
        }
        if (all().size() >= MAX_USERS) {
            throw Refusal.conflict(
                    "too-many-users", "There can be at most %d users. Delete one first.".formatted(MAX_USERS));
        }
        jdbc.sql("insert into account (name, role, password_hash, created) values (?, ?, ?, ?)")
                .params(name, role.word(), passwordHash, clock.instant())
                .update();
        return require(name);
    }

    /** What is null stays as it is. */
    synchronized Account change(String name, @Nullable Role role, @Nullable String passwordHash) {
        var account = require(name);
        if (role != null && role != Role.ADMIN && isLastAdmin(account)) {
            throw lastAdmin(account).onField("role");
        }
        jdbc.sql("update account set role = ?, password_hash = coalesce(?, password_hash) where name = ?")
                .params((role == null ? account.role() : role).word(), passwordHash, name)
                .update();
        if (passwordHash != null) {
            events.publishEvent(new PasswordChanged(account.name()));
        }
        return require(name);
    }

    /** No other change comes between the check and {@code change}. The ETag covers the whole account. */
    synchronized <T> T ifUnchanged(String name, Conditions conditions, Supplier<T> change) {
        conditions.require("User \"%s\"".formatted(name), require(name));
        return change.get();
    }

    /** Its tokens go with it. */
    synchronized void delete(String name) {
        var account = require(name);
        if (isLastAdmin(account)) {
            throw lastAdmin(account);
        }
        jdbc.sql("delete from account where name = ?").param(name).update();
        events.publishEvent(new Deleted(account.name()));
    }

    private boolean isLastAdmin(Account account) {
        return all().stream()
                .filter(other -> other.role() == Role.ADMIN)
                .toList()
                .equals(List.of(account));
    }

    private static Refusal lastAdmin(Account account) {
        return Refusal.conflict(
                "last-admin", "\"%s\" is the only admin. Make another user an admin first.".formatted(account.name()));
    }

    private static Account read(ResultSet row, int index) throws SQLException {
        return new Account(
                row.getString("name"),
                Role.of(row.getString("role")),
                row.getString("password_hash"),
                row.getObject("created", Instant.class));
    }
}
