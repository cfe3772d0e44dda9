package io.hotblock.access.user;

import io.hotblock.access.user.Accounts.Account;
import io.hotblock.web.credentials.Secrets;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/**
 * Who is signed in; in memory only. A session holds no role, and is good only for the password that opened it, so
 * every change to its user shows at the next request.
 */
@Component
class Sessions {
    static final int MAX_PER_USER = 100;

    private static final Duration IDLE = Duration.ofHours(1);
    private static final Duration LIFETIME = Duration.ofHours(12);

    private final Accounts accounts;
    private final Clock clock;
    private final Map<String, Session> byId = new ConcurrentHashMap<>();

    private record Session(String user, String passwordHash, Instant opened, Instant used) {
        boolean endedBy(Instant now) {
            return now.isAfter(used.plus(IDLE)) || now.isAfter(opened.plus(LIFETIME));
        }
    }

    Sessions(Accounts accounts, Clock clock) {
        this.accounts = accounts;
        this.clock = clock;
    }

    static String newId() {
        return Secrets.randomHex(32);
    }

    /** Returns the id. At the limit, the user's least recently used session makes room. */
    synchronized String open(Account account) {
        var now = clock.instant();
        byId.values().removeIf(session -> session.endedBy(now));
        byId.entrySet().stream()
                .filter(entry -> entry.getValue().user().equals(account.name()))
                .sorted(Map.Entry.comparingByValue(
                        Comparator.comparing(Session::used).reversed()))
                .skip(MAX_PER_USER - 1)
                .forEach(entry -> close(entry.getKey()));
        var id = newId();
        byId.put(id, new Session(account.name(), account.passwordHash(), now, now));
        return id;
    }

    Optional<Caller> use(String id) {
        var now = clock.instant();
        var session = byId.computeIfPresent(
                id,
                (unused, old) ->
                        old.endedBy(now) ? null : new Session(old.user(), old.passwordHash(), old.opened(), now));
        return Optional.ofNullable(session)
                .flatMap(open -> accounts.find(open.user()))
                .filter(account -> account.passwordHash().equals(session.passwordHash()))
                .map(account -> new Caller(account.role(), null, account));
    }

    /** Keeps the session from which a user has changed their own password. */
    void carryOver(String id, Account changed) {
        byId.computeIfPresent(
                id,
                (unused, old) -> old.user().equals(changed.name())
                        ? new Session(old.user(), changed.passwordHash(), old.opened(), old.used())
                        : old);
    }

    void close(String id) {
        byId.remove(id);
    }

    @EventListener
    void on(Accounts.Deleted deleted) {
        byId.values().removeIf(session -> session.user().equals(deleted.name()));
    }
}
