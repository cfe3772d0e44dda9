package io.hotblock.access;

import io.hotblock.etag.Conditions;
import io.hotblock.settings.Names;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Pattern;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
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

    record User(String name, Role role, Instant created) {
        static User of(Account account) {
            return new User(account.name(), account.role(), account.created());
        }
    }

    record NewUser(
            @NotNull @Pattern(regexp = Names.PATTERN, message = Names.MESSAGE)
            String name,

            @NotNull Role role,
            @Schema(description = Passwords.RULE) @NotNull String password) {}

    record UserChange(
            @Nullable Role role,
            @Schema(description = Passwords.RULE) @Nullable String password) {}

    UserRoutes(Accounts accounts) {
        this.accounts = accounts;
    }

    @GetMapping
    @Operation(summary = "List the users")
    List<User> listUsers() {
        return accounts.all().stream().map(User::of).toList();
    }

    @PostMapping
    @ResponseStatus(HttpStatus.CREATED)
    @Operation(summary = "Add a user")
    User createUser(@Valid @RequestBody NewUser body) {
        return User.of(accounts.create(body.name(), body.role(), Passwords.hashChosen(body.password(), "password")));
    }

    @GetMapping("/{name}")
    @Operation(summary = "Show a user")
    User getUser(@PathVariable String name, Conditions conditions) {
        var account = accounts.require(name);
        conditions.announce(account);
        return User.of(account);
    }

    @PatchMapping("/{name}")
    @Operation(summary = "Change a user's role or password; a new password ends their sessions")
    User changeUser(@PathVariable String name, @RequestBody UserChange body, Conditions conditions) {
        var hash = body.password() == null ? null : Passwords.hashChosen(body.password(), "password");
        var account = accounts.ifUnchanged(name, conditions, () -> accounts.change(name, body.role(), hash));
        conditions.announce(account);
        return User.of(account);
    }

    @DeleteMapping("/{name}")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    @Operation(summary = "Delete a user, with their sessions and tokens")
    void deleteUser(@PathVariable String name, Conditions conditions) {
        accounts.ifUnchanged(name, conditions, () -> {
            accounts.delete(name);
            return null;
        });
    }
}
