package io.hotblock.access.user;

import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.text.Wording;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotBlank;
import jakarta.validation.constraints.Size;
import java.time.Clock;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.security.core.annotation.AuthenticationPrincipal;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/v1/tokens")
@Tag(name = "Tokens")
class TokenRoutes {
    private static final Instant LATEST = Instant.parse("9999-12-31T23:59:59Z");

    private final Tokens tokens;
    private final Clock clock;

    record NewToken(
            @NotBlank @Size(max = 100, message = "must be at most {max} characters")
            String name,

            @Schema(description = "By default the caller's.") @Nullable
            Role role,

            @Schema(
                    description =
                            "A time with its offset, or a last day in UTC. By default never, or when the calling token does.")
            @Nullable
            String expires) {}

    record CreatedToken(
            UUID id,
            String name,
            String owner,
            Role role,
            Instant created,
            @Nullable Instant expires,
            @Schema(description = "Shown this once.") String secret) {}

    TokenRoutes(Tokens tokens, Clock clock) {
        this.tokens = tokens;
        this.clock = clock;
    }

    @GetMapping
    @Operation(summary = "List the API tokens; a viewer sees only their own")
    List<Token> listTokens(@AuthenticationPrincipal Caller caller) {
        return tokens.all().stream().filter(token -> sees(caller, token)).toList();
    }

    @PostMapping
    @ResponseStatus(HttpStatus.CREATED)
    @Operation(summary = "Make an API token of your own")
    CreatedToken createToken(@AuthenticationPrincipal Caller caller, @Valid @RequestBody NewToken body) {
        var role = body.role() == null ? caller.role() : body.role();
        if (!caller.role().covers(role)) {
            throw forbidden("A token cannot have a role above your own, which is %s."
                            .formatted(caller.role().word()))
                    .onField("role");
        }
        var secret = Tokens.newSecret();
        var token = tokens.create(caller, body.name().strip(), role, expiry(caller, body.expires()), secret);
        return new CreatedToken(
                token.id(), token.name(), token.owner(), token.role(), token.created(), token.expires(), secret);
    }

    @GetMapping("/{id}")
    @Operation(summary = "Show an API token")
    Token getToken(@AuthenticationPrincipal Caller caller, @PathVariable UUID id) {
        return tokens.find(id).filter(token -> sees(caller, token)).orElseThrow(() -> Refusal.notFound("token", id));
    }

    @DeleteMapping("/{id}")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    @Operation(summary = "Revoke an API token; all that it made end too, and the header Revoked-Tokens lists them")
    void revokeToken(@AuthenticationPrincipal Caller caller, @PathVariable UUID id, HttpServletResponse response) {
        var token = getToken(caller, id);
        var own = token.owner().equals(caller.name()) && caller.role().covers(token.role());
        if (!own && caller.role() != Role.ADMIN) {
            throw forbidden("Only an admin can revoke another user's token, or one with a role above the caller's.");
        }
        Tokens.announce(tokens.revoke(id), response);
    }

    private static boolean sees(Caller caller, Token token) {
        return caller.role().covers(Role.SUPPORT) || token.owner().equals(caller.name());
    }

    private @Nullable Instant expiry(Caller caller, @Nullable String asked) {
        if (asked == null) {
            return caller.tokenExpires();
        }
        var expires = parse(asked.strip());
        if (!expires.isAfter(clock.instant()) || expires.isAfter(LATEST)) {
            throw Refusal.invalid("expires", "The expiry must be in the future, and before the year 10000.");
        }
        if (caller.tokenExpires() != null && expires.isAfter(caller.tokenExpires())) {
            throw forbidden("A token cannot outlive the one that makes it, which expires at %s."
                            .formatted(Wording.time(caller.tokenExpires())))
                    .onField("expires");
        }
        return expires;
    }

    private static Instant parse(String text) {
        try {
            return text.length() > "2030-12-31".length()
                    ? OffsetDateTime.parse(text).toInstant()
                    : LocalDate.parse(text).atTime(23, 59, 59).toInstant(ZoneOffset.UTC);
        } catch (DateTimeParseException e) {
            throw Refusal.invalid(
                    "expires", "The expiry must be a date such as 2030-12-31, or a time such as 2030-12-31T18:00:00Z.");
        }
    }

    private static Refusal forbidden(String detail) {
        return new Refusal(HttpStatus.FORBIDDEN, "forbidden", detail);
    }
}
