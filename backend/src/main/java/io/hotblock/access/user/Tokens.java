package io.hotblock.access.user;

import io.hotblock.access.audit.AuditLog;
import io.hotblock.access.audit.NameSource;
import io.hotblock.access.audit.NameSource.Name;
import io.hotblock.access.user.TokenTable.Row;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.web.credentials.Secrets;
import jakarta.servlet.http.HttpServletResponse;
import java.time.Clock;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;

/**
 * API tokens. Whoever has a token or a password can make more, so ending one ends all that came from it. Those all
 * belong to one user. Changes take turns, so that no token is made by one that is being revoked.
 */
@Component
class Tokens implements NameSource {
    static final int MAX_PER_USER = 100;
    /** That of the file admin.token. */
    static final UUID FILE_TOKEN_ID = new UUID(0, 1);
    /** The reply's header that lists the ids of the tokens that a request has ended. */
    private static final String ENDED_HEADER = "Revoked-Tokens";

    private final TokenTable table;
    private final Accounts accounts;
    private final AuditLog audit;
    private final Clock clock;
    private final ApplicationEventPublisher events;

    record Revoked(UUID id) {}

    Tokens(TokenTable table, Accounts accounts, AuditLog audit, Clock clock, ApplicationEventPublisher events) {
        this.table = table;
        this.accounts = accounts;
        this.audit = audit;
        this.clock = clock;
        this.events = events;
    }

    static String newSecret() {
        return "hb_" + Secrets.randomHex(32);
    }

    /** Sets {@link #ENDED_HEADER}, unless there are none. */
    static void announce(List<Row> ended, HttpServletResponse response) {
        if (!ended.isEmpty()) {
            response.setHeader(
                    ENDED_HEADER, ended.stream().map(row -> row.id().toString()).collect(Collectors.joining(", ")));
        }
    }

    List<Token> all() {
        return table.all().stream().flatMap(row -> view(row).stream()).toList();
    }

    Optional<Token> find(UUID id) {
        return table.withId(id).flatMap(this::view);
    }

    @Override
    public Optional<Name> nameOf(UUID id) {
        return find(id).map(token -> new Name("token", token.name()));
    }

    Optional<Caller> use(String secret) {
        var now = clock.instant();
        var row = table.withHash(Secrets.sha256Hex(secret))
                .filter(found -> found.expires() == null || found.expires().isAfter(now));
        row.ifPresent(used -> table.noteUse(used, now));
        return row.flatMap(this::view)
                .flatMap(token -> accounts.find(token.owner())
                        .filter(owner -> owner.role().covers(token.role()))
                        .map(owner -> new Caller(token.role(), token, owner)));
    }

    synchronized Token create(Caller caller, String name, Role role, @Nullable Instant expires, String secret) {
        String password = caller.account().passwordHash();
        if (caller.token() == null
                && !accounts.require(caller.name()).passwordHash().equals(password)) {
            throw ended();
        }
        String madeBy = caller.token() == null
                ? null
                : table.withId(caller.token().id()).orElseThrow(Tokens::ended).sha256();
        return add(name, caller.name(), role, expires, Secrets.sha256Hex(secret), madeBy);
    }

    /** Makes the secret with this hash work, unless it does. {@code madeBy} is a hash too. */
    synchronized Token add(
            String name, String owner, Role role, @Nullable Instant expires, String sha256, @Nullable String madeBy) {
        Row row = table.withHash(sha256).orElse(null);
        if (row == null) {
            if (table.ownedBy(owner).size() >= MAX_PER_USER) {
                throw Refusal.conflict(
                        "too-many-tokens",
                        "A user can have at most %d tokens, expired ones included. Revoke one first."
                                .formatted(MAX_PER_USER));
            }
            row = new Row(
                    UUID.randomUUID(),
                    name,
                    accounts.require(owner).name(),
                    role,
                    sha256,
                    now(),
                    expires,
                    madeBy,
                    true);
            table.change(List.of(), List.of(row));
        }
        return view(row).orElseThrow(() -> Refusal.notFound("user", owner));
    }

    /** A lost file is no revocation, so the new token stands as the maker of what the old one made. */
    synchronized void replaceFileToken(String owner, String secret) {
        String sha256 = Secrets.sha256Hex(secret);
        List<Row> old = table.withId(FILE_TOKEN_ID).stream().toList();
        List<Row> made = new ArrayList<>();
        made.add(new Row(FILE_TOKEN_ID, "admin.token", owner, Role.ADMIN, sha256, now(), null, null, true));
        old.forEach(row -> madeBy(row).forEach(child -> made.add(child.withMaker(sha256))));
        table.change(old, made);
    }

    /** Returns all that have ended. */
    synchronized List<Row> revoke(UUID id) {
        List<Row> token = table.withId(id).stream().toList();
        return end(
                token,
                token.isEmpty()
                        ? ""
                        : "\"%s\" was revoked".formatted(token.get(0).name()));
    }

    /**
     * Ends what may have come from a user's old password, and returns that. The file admin.token has not, nor has what
     * it made. The caller's own token stays too, with its makers.
     */
    synchronized List<Row> revokeAfterReset(String owner, @Nullable Token callers) {
        Set<UUID> spared = new HashSet<>(Set.of(FILE_TOKEN_ID));
        table.withId(FILE_TOKEN_ID)
                .ifPresent(file -> withOffspring(List.of(file)).forEach(row -> spared.add(row.id())));
        Optional<Row> link = callers == null ? Optional.empty() : table.withId(callers.id());
        while (link.isPresent() && spared.add(link.get().id())) {
            link = table.withHash(link.get().madeBy());
        }
        return end(
                table.ownedBy(owner).stream()
                        .filter(row -> !spared.contains(row.id()))
                        .toList(),
                "the password was reset");
    }

    /** For a change of password, so that no token is made between the end of the old ones and that of the sessions. */
    synchronized <T> T whileNoneIsMade(Supplier<T> change) {
        return change.get();
    }

    /** No token of the user is made between the end of those that it returns and {@code deletion}. */
    synchronized List<Row> revokeBefore(String owner, Runnable deletion) {
        List<Row> ended = end(table.ownedBy(owner), "the user was deleted");
        deletion.run();
        return ended;
    }

    private List<Row> end(List<Row> tokens, String cause) {
        List<Row> ended = withOffspring(tokens);
        if (!ended.isEmpty()) {
            table.change(ended, List.of());
            String names = ended.stream().map(row -> '"' + row.name() + '"').collect(Collectors.joining(", "));
            audit.note(
                    "End tokens",
                    "%d of \"%s\", since %s: %s."
                            .formatted(ended.size(), ended.get(0).owner(), cause, names));
            ended.forEach(row -> events.publishEvent(new Revoked(row.id())));
        }
        return ended;
    }

    private List<Row> withOffspring(List<Row> tokens) {
        List<Row> found = new ArrayList<>(tokens);
        for (int next = 0; next < found.size(); next++) {
            madeBy(found.get(next)).stream().filter(row -> !found.contains(row)).forEach(found::add);
        }
        return found;
    }

    private List<Row> madeBy(Row maker) {
        return table.ownedBy(maker.owner()).stream()
                .filter(row -> maker.sha256().equals(row.madeBy()))
                .toList();
    }

    private Optional<Token> view(Row row) {
        return accounts.find(row.owner())
                .map(owner -> new Token(
                        row.id(),
                        row.name(),
                        row.owner(),
                        row.role().atMost(owner.role()),
                        row.created(),
                        row.expires(),
                        table.lastUsed(row),
                        table.withHash(row.madeBy()).map(Row::id).orElse(null)));
    }

    /** As exact as the store keeps it. */
    private Instant now() {
        return clock.instant().truncatedTo(ChronoUnit.MICROS);
    }

    static Refusal ended() {
        return new Refusal(
                HttpStatus.UNAUTHORIZED,
                "unauthorized",
                "The token or the session has just ended, or lost its role. Nothing was done.");
    }
}
