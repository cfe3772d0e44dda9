package io.hotblock.access.user;

import io.hotblock.platform.backup.BackupPart;
import io.hotblock.platform.backup.Restoration;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.settings.NameRules;
import io.hotblock.platform.store.ConfigTables;
import io.hotblock.web.credentials.Secrets;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Pattern;
import jakarta.validation.constraints.Size;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/**
 * Users and tokens, as hashes. A user who exists keeps the present password, so a restore locks nobody out. It gives
 * nobody back what was taken away since: a token, a role, or being a user.
 */
@Component
@Order(20)
class AccessBackup implements BackupPart<AccessBackup.Saved> {
    private static final int MAX_REVOKED = 1000;

    private final Accounts accounts;
    private final Tokens tokens;
    private final TokenTable table;
    private final Revocations revocations;
    private final ConfigTables tables;

    /** {@code revoked} is null in a backup from the time when no revocation was recorded. */
    record Saved(
            @NotNull List<@Valid SavedUser> users,
            @NotNull List<@Valid SavedToken> tokens,
            @Nullable @Size(max = MAX_REVOKED) List<Revocations.@Valid Revoked> revoked) {}

    record SavedUser(
            @NotNull @Pattern(regexp = NameRules.PATTERN) String name,
            @NotNull Role role,
            @NotNull String passwordHash) {}

    record SavedToken(
            @NotNull @Size(max = 100) String name,
            @NotNull @Pattern(regexp = NameRules.PATTERN) String owner,
            @NotNull Role role,
            @Nullable Instant expires,

            @NotNull @Pattern(regexp = Secrets.SHA256_PATTERN)
            String sha256,

            @Nullable @Pattern(regexp = Secrets.SHA256_PATTERN)
            String madeBy) {}

    AccessBackup(Accounts accounts, Tokens tokens, TokenTable table, Revocations revocations, ConfigTables tables) {
        this.accounts = accounts;
        this.tokens = tokens;
        this.table = table;
        this.revocations = revocations;
        this.tables = tables;
    }

    @Override
    public String name() {
        return "access";
    }

    @Override
    public Class<Saved> type() {
        return Saved.class;
    }

    @Override
    public Saved save() {
        return new Saved(
                accounts.all().stream()
                        .map(user -> new SavedUser(user.name(), user.role(), user.passwordHash()))
                        .toList(),
                table.all().stream()
                        .map(row -> new SavedToken(
                                row.name(), row.owner(), row.role(), row.expires(), row.sha256(), row.madeBy()))
                        .toList(),
                revocations.newestTokens(MAX_REVOKED));
    }

    @Override
    public void check(Saved saved) {
        for (SavedUser user : saved.users()) {
            if (!Passwords.isHash(user.passwordHash())) {
                throw Refusal.invalid("passwordHash", "The password's hash of %s is damaged.".formatted(user.name()));
            }
        }
    }

    @Override
    public void restore(Saved saved, Restoration restoration) {
        takeOn(saved.revoked() == null ? List.of() : saved.revoked());
        if (saved.revoked() == null && isOfThisStore(saved)) {
            recordWhatIsGone(saved);
        }
        // Admins come first, so that there is one before another is demoted.
        saved.users().stream()
                .sorted(Comparator.comparing(SavedUser::role).reversed())
                .forEach(user -> restoration.attempt("user " + user.name(), () -> restoreUser(user)));
        for (SavedToken token : saved.tokens()) {
            restoration.attempt("token \"%s\" of %s".formatted(token.name(), token.owner()), () -> restoreToken(token));
        }
    }

    /** Whether one of its tokens has been here since the time when no revocation was recorded. */
    private boolean isOfThisStore(Saved saved) {
        return saved.tokens().stream()
                .flatMap(token -> table.withHash(token.sha256()).stream())
                .anyMatch(row -> !row.traced());
    }

    /** All that is in this store's own backup was here, so what is missing now was revoked or deleted. */
    private void recordWhatIsGone(Saved saved) {
        tables.write(jdbc -> {
            saved.users().stream()
                    .filter(user -> accounts.find(user.name()).isEmpty())
                    .forEach(user -> revocations.addUser(user.name()));
            saved.tokens().stream()
                    .filter(token -> table.withHash(token.sha256()).isEmpty())
                    .forEach(token -> revocations.addToken(new Revocations.Revoked(token.owner(), token.sha256())));
        });
    }

    /** An older backup may have brought some of them back already. */
    private void takeOn(List<Revocations.Revoked> revoked) {
        tables.write(jdbc -> revoked.forEach(revocations::addToken));
        revoked.forEach(token -> table.withHash(token.sha256()).ifPresent(row -> tokens.revoke(row.id())));
    }

    private void restoreUser(SavedUser user) {
        var present = accounts.find(user.name());
        if (present.isPresent() && !present.get().role().covers(user.role())) {
            throw takenAway("The backup has the role %s, and a restore raises none. Change the role yourself."
                    .formatted(user.role().word()));
        } else if (present.isPresent()) {
            accounts.change(user.name(), user.role(), null);
        } else if (revocations.hasUser(user.name())) {
            throw takenAway("This user was deleted. Add the user again if that was a mistake.");
        } else {
            accounts.create(user.name(), user.role(), user.passwordHash());
        }
    }

    /** A backup lists a token after its maker. */
    private void restoreToken(SavedToken token) {
        if (table.withHash(token.sha256()).isPresent()) {
            return;
        } else if (token.madeBy() != null && revocations.hasToken(token.madeBy())) {
            revocations.addToken(new Revocations.Revoked(token.owner(), token.sha256()));
        }
        if (revocations.hasToken(token.sha256())) {
            throw takenAway("This token was revoked, and stays so.");
        }
        String owner = accounts.require(token.owner()).name();
        tokens.add(token.name(), owner, token.role(), token.expires(), token.sha256(), token.madeBy());
    }

    private static Refusal takenAway(String detail) {
        return Refusal.conflict("revoked", detail);
    }
}
