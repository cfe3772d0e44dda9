package io.hotblock.access.user;

import io.hotblock.access.audit.AuditedRequest;
import io.hotblock.access.user.Accounts.Account;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.web.credentials.Credentials;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.security.SecurityRequirements;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotNull;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.security.core.annotation.AuthenticationPrincipal;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/v1/session")
@Tag(name = "Session")
class SessionRoutes {
    private final Sessions sessions;
    private final Accounts accounts;
    private final PasswordCheck check;

    record SessionUser(String name, Role role) {}

    record SessionState(
            @Nullable SessionUser user,

            @Schema(description = "For the header X-CSRF-TOKEN. Empty for a request with a bearer token.")
            String csrfToken) {}

    record SignIn(@NotNull String username, @NotNull String password) {}

    record PasswordChange(
            @NotNull String currentPassword,
            @Schema(description = Passwords.RULE) @NotNull String newPassword) {}

    SessionRoutes(Sessions sessions, Accounts accounts, PasswordCheck check) {
        this.sessions = sessions;
        this.accounts = accounts;
        this.check = check;
    }

    @GetMapping
    @SecurityRequirements
    @Operation(summary = "Say who is signed in, and give the CSRF token")
    SessionState getSession(
            @AuthenticationPrincipal @Nullable Caller caller,
            HttpServletRequest request,
            HttpServletResponse response) {
        var user = caller == null ? null : new SessionUser(caller.name(), caller.role());
        if (Credentials.token(request).isPresent()) {
            return new SessionState(user, "");
        }
        var id = Credentials.sessionId(request).orElse(null);
        if (id == null) {
            id = Sessions.newId();
            Credentials.setSessionId(request, response, id);
        }
        return new SessionState(user, Credentials.csrfToken(id));
    }

    @PostMapping
    @SecurityRequirements
    @Operation(summary = "Sign in")
    SessionState signIn(@Valid @RequestBody SignIn body, HttpServletRequest request, HttpServletResponse response) {
        AuditedRequest.madeBy(
                request,
                accounts.find(body.username().strip()).map(Account::name).orElse(null),
                null);
        var account = check.verify(body.username().strip(), body.password(), request, response)
                .orElseThrow(() -> new Refusal(
                        HttpStatus.UNAUTHORIZED, "wrong-credentials", "The username or the password is wrong."));
        Credentials.sessionId(request).ifPresent(sessions::close);
        var id = sessions.open(account);
        Credentials.setSessionId(request, response, id);
        return new SessionState(new SessionUser(account.name(), account.role()), Credentials.csrfToken(id));
    }

    /** The cookie stays, naming no session, so the CSRF token that open pages hold is good for signing in again. */
    @DeleteMapping
    @SecurityRequirements
    @ResponseStatus(HttpStatus.NO_CONTENT)
    @Operation(summary = "Sign out")
    void signOut(HttpServletRequest request) {
        Credentials.sessionId(request).ifPresent(sessions::close);
    }

    @PutMapping("/password")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    @Operation(summary = "Change your own password, and end your other sessions")
    void changePassword(
            @AuthenticationPrincipal Caller caller,
            @Valid @RequestBody PasswordChange body,
            HttpServletRequest request,
            HttpServletResponse response) {
        if (check.verify(caller.name(), body.currentPassword(), request, response)
                .isEmpty()) {
            // A 401 would say that the session has ended.
            throw new Refusal(HttpStatus.BAD_REQUEST, "wrong-password", "That is not your current password.")
                    .onField("currentPassword");
        }
        var changed = accounts.change(caller.name(), null, Passwords.hashChosen(body.newPassword(), "newPassword"));
        Credentials.sessionId(request).ifPresent(id -> sessions.carryOver(id, changed));
    }
}
