package io.hotblock.access.user;

import static java.util.Objects.requireNonNullElse;

import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.settings.NameRules;
import io.hotblock.platform.store.ConfigTables;
import io.hotblock.web.etag.Conditions;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.stereotype.Component;

/**
 * The users. Names ignore case. Changes take turns, so that one admin always remains. They are read
 * from memory, so people can sign in while the store fails.
 */
@Component
class Accounts {
    static final Pattern NAME = Pattern.compile(NameRules.PATTERN);
    static final int MAX_USERS = 200;

    private final ConfigTables tables;
    private final Revocations revocations;
    private final Clock clock;
    private final ApplicationEventPublisher events;
    private final Map<String, Account> byName = new ConcurrentSkipListMap<>(String.CASE_INSENSITIVE_ORDER);

    /** A user as the store holds it. The hash is salted, so it differs after every change of password. */
    record Account(String name, Role role, String passwordHash, Instant created) {}

    record PasswordChanged(String name) {}

    record Deleted(String name) {}

    Accounts(ConfigTables tables, Revocations revocations, Clock clock, ApplicationEventPublisher events) {
        this.tables = tables;
        this.revocations = revocations;
        this.clock = clock;
        this.events = events;
        tables.read("select * from account")
                .query(Accounts::read)
                .list()
                .forEach(account -> byName.put(account.name(), account));
    }

    List<Account> all() {
        return List.copyOf(byName.values());
    }

    Optional<Account> find(String name) {
        // Ignoring case takes a dotless i for an i, which would give a guesser more names for one account.
        if (!NAME.matcher(name).matches()) {
            return Optional.empty();
        }
        return Optional.ofNullable(byName.get(name));
    }

    Account require(String name) {
        return find(name).orElseThrow(() -> Refusal.notFound("user", name));
    }

    synchronized Account create(String name, Role role, String passwordHash) {
        requireForUsers(role);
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
        return save(new Account(name, role, passwordHash, clock.instant().truncatedTo(ChronoUnit.MICROS)));
    }

    /** What is null stays as it is. */
    Account change(String name, @Nullable Role role, @Nullable String passwordHash) {
        return change(name, role, passwordHash, () -> {});
    }

    /** {@code first} runs once the change is known to be allowed. */
    synchronized Account change(String name, @Nullable Role role, @Nullable String passwordHash, Runnable first) {
        var account = require(name);
        requireForUsers(role);
        if (role != null && role != Role.ADMIN && isLastAdmin(account)) {
            throw lastAdmin(account).onField("role");
        }
        first.run();
        var changed = save(new Account(
                account.name(),
                requireNonNullElse(role, account.role()),
                requireNonNullElse(passwordHash, account.passwordHash()),
                account.created()));
        if (passwordHash != null) {
            events.publishEvent(new PasswordChanged(account.name()));
        }
        return changed;
    }

    private static void requireForUsers(@Nullable Role role) {
        if (role == Role.REPLICATION) {
            throw Refusal.invalid("role", "Only a token can have the role replication.");
        }
    }

    /** No other change comes between the check and {@code change}. The ETag covers the whole account. */
    synchronized <T> T ifUnchanged(String name, Conditions conditions, Supplier<T> change) {
        conditions.require("User \"%s\"".formatted(name), require(name));
        return change.get();
    }

    Account requireDeletable(String name) {
        var account = require(name);
        if (isLastAdmin(account)) {
            throw lastAdmin(account);
        }
        return account;
    }

    /** Its tokens must have been revoked. */
    synchronized void delete(String name) {
        var account = requireDeletable(name);
        tables.write(jdbc -> {
            jdbc.sql("delete from account where name = ?").param(name).update();
            revocations.addUser(name);
        });
        byName.remove(name);
        events.publishEvent(new Deleted(account.name()));
    }

    private Account save(Account account) {
        tables.write(jdbc -> jdbc.sql("merge into account (name, role, password_hash, created) values (?, ?, ?, ?)")
                .params(account.name(), account.role().word(), account.passwordHash(), account.created())
                .update());
        byName.put(account.name(), account);
        return account;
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
