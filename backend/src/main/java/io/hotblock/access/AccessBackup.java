package io.hotblock.access;

import io.hotblock.backup.BackupPart;
import io.hotblock.backup.Restoration;
import io.hotblock.problem.Refusal;
import io.hotblock.settings.Names;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Pattern;
import jakarta.validation.constraints.Size;
import java.time.Instant;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** Users and tokens, as hashes. A user who exists keeps the present password, so a restore locks nobody out. */
@Component
@Order(20)
class AccessBackup implements BackupPart<AccessBackup.Saved> {
    private final Accounts accounts;
    private final Tokens tokens;

    record Saved(
            @NotNull List<@Valid SavedUser> users, @NotNull List<@Valid SavedToken> tokens) {}

    record SavedUser(
            @NotNull @Pattern(regexp = Names.PATTERN) String name,
            @NotNull Role role,
            @NotNull String passwordHash) {}

    record SavedToken(
            @NotNull @Size(max = 100) String name,
            @NotNull @Pattern(regexp = Names.PATTERN) String owner,
            @NotNull Role role,
            @Nullable Instant expires,
            @NotNull @Pattern(regexp = "[0-9a-f]{64}") String sha256) {}

    AccessBackup(Accounts accounts, Tokens tokens) {
        this.accounts = accounts;
        this.tokens = tokens;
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
                tokens.all().stream()
                        .flatMap(token -> tokens.hashOf(token.id()).stream()
                                .map(hash -> new SavedToken(
                                        token.name(),
                                        token.owner(),
                                        token.role(),
                                        token.expires(),
                                        HexFormat.of().formatHex(hash))))
                        .toList());
    }

    @Override
    public void restore(Saved saved, Restoration restoration) {
        // Admins come first, so that there is one before another is demoted.
        saved.users().stream()
                .sorted(Comparator.comparing(SavedUser::role).reversed())
                .forEach(user -> restoration.attempt("user " + user.name(), () -> restoreUser(user)));
        for (SavedToken token : saved.tokens()) {
            restoration.attempt(
                    "token \"%s\" of %s".formatted(token.name(), token.owner()),
                    () -> tokens.revive(
                            token.name(),
                            accounts.require(token.owner()).name(),
                            token.role(),
                            token.expires(),
                            HexFormat.of().parseHex(token.sha256())));
        }
    }

    private void restoreUser(SavedUser user) {
        if (accounts.find(user.name()).isPresent()) {
            accounts.change(user.name(), user.role(), null);
        } else if (Passwords.isHash(user.passwordHash())) {
            accounts.create(user.name(), user.role(), user.passwordHash());
        } else {
            throw Refusal.invalid("passwordHash", "The hash of the password is damaged.");
        }
    }
}
