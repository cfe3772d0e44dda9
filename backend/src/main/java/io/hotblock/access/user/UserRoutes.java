package io.hotblock.access.user;

import io.hotblock.access.user.Accounts.Account;
import io.hotblock.platform.settings.NameRules;
import io.hotblock.web.etag.Conditions;
import io.hotblock.web.etag.ETags;
import io.hotblock.web.etag.Tagged;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Pattern;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.security.core.annotation.AuthenticationPrincipal;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PatchMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/v1/users")
@Tag(name = "Users")
class UserRoutes {
    private final Accounts accounts;
    private final Tokens tokens;
    private final ETags tags;

    record User(String name, Role role, Instant created, String etag) implements Tagged {}

    record NewUser(
            @NotNull @Pattern(regexp = NameRules.PATTERN, message = NameRules.MESSAGE)
            String name,

            @NotNull Role role,
            @Schema(description = Passwords.RULE) @NotNull String password) {}

    record UserChange(
            @Nullable Role role,
            @Schema(description = Passwords.RULE) @Nullable String password) {}

    UserRoutes(Accounts accounts, Tokens tokens, ETags tags) {
        this.accounts = accounts;
        this.tokens = tokens;
        this.tags = tags;
    }

    @GetMapping
    @Operation(summary = "List the users")
    List<User> listUsers() {
        return accounts.all().stream().map(this::view).toList();
    }

    @PostMapping
    @ResponseStatus(HttpStatus.CREATED)
    @Operation(summary = "Add a user")
    User createUser(@Valid @RequestBody NewUser body) {
        return view(accounts.create(body.name(), body.role(), Passwords.hashChosen(body.password(), "password")));
    }

    @GetMapping("/{name}")
    @Operation(summary = "Show a user")
    User getUser(@PathVariable String name) {
        return view(accounts.require(name));
    }

    @PatchMapping("/{name}")
    @Operation(summary = "Change a user's role or password; a new password ends their sessions and tokens")
    User changeUser(
            @AuthenticationPrincipal Caller caller,
            @PathVariable String name,
            @RequestBody UserChange body,
            Conditions conditions,
            HttpServletResponse response) {
        var hash = body.password() == null ? null : Passwords.hashChosen(body.password(), "password");
        // Tools that keep a machine as configured set the same password again and again.
        boolean resets = body.password() != null
                && !Passwords.matches(body.password(), accounts.require(name).passwordHash());
        Runnable endTokens = () -> {
            if (resets) {
                Tokens.announce(tokens.revokeAfterReset(accounts.require(name).name(), caller.token()), response);
            }
        };
        var account = accounts.ifUnchanged(
                name,
                conditions,
                () -> tokens.whileNoneIsMade(() -> accounts.change(name, body.role(), hash, endTokens)));
        return view(account);
    }

    @DeleteMapping("/{name}")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    @Operation(summary = "Delete a user, with their sessions and tokens")
    void deleteUser(@PathVariable String name, Conditions conditions, HttpServletResponse response) {
        accounts.ifUnchanged(name, conditions, () -> {
            String user = accounts.requireDeletable(name).name();
            Tokens.announce(tokens.revokeBefore(user, () -> accounts.delete(user)), response);
            return null;
        });
    }

    private User view(Account account) {
        return new User(account.name(), account.role(), account.created(), tags.of(account));
    }
}
