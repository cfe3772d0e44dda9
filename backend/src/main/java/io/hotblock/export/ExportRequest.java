package io.hotblock.export;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hotblock.problem.Refusal;
import jakarta.validation.constraints.NotEmpty;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Size;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The body of {@code PUT /virtual-disks/{name}/export}. The last three fields are iSCSI's. */
public record ExportRequest(
        @NotEmpty List<@NotNull Protocol> protocols,
        @NotNull @Size(max = MAX_ENTRIES) List<@NotNull String> allow,
        @Nullable Boolean readOnly,
        @Nullable Boolean requireTls,
        @Nullable List<@NotNull Protocol> durableWrites,
        @Size(max = MAX_ENTRIES) @Nullable List<String> initiators,
        @Nullable Chap chap,
        @Nullable Chap mutualChap) {

    private static final int MAX_ENTRIES = 256;

    /** Hosts ride out a crash of the appliance, and nothing tells them of the unflushed writes that it lost. */
    private static final List<Protocol> DURABLE_BY_DEFAULT = List.of(Protocol.values());

    /** The 96 bits of RFC 7143, 9.2.1. */
    private static final int MIN_SECRET_BYTES = 12;

    /** The longest text value of a login. */
    private static final int MAX_TEXT_BYTES = 255;

    public record Chap(String user, @Nullable String secret) {
        @Override
        public String toString() {
            return "Chap[user=" + user + "]";
        }
    }

    /** Secrets that are left out are taken from {@code stored}. */
    ExportRules rules(Optional<ExportRules> stored) {
        if (mutualChap != null && chap == null) {
            throw Refusal.invalid("mutualChap", "Mutual CHAP needs one-way CHAP as well.")
                    .hint("Send \"chap\" too.");
        }
        List<String> names = initiators == null ? List.of() : initiators;
        return new ExportRules(
                protocols.stream().distinct().toList(),
                allow.stream().map(Network::parse).distinct().toList(),
                Boolean.TRUE.equals(readOnly),
                Boolean.TRUE.equals(requireTls),
                durableWrites == null
                        ? DURABLE_BY_DEFAULT
                        : durableWrites.stream().distinct().toList(),
                names.stream().map(IscsiNames::parseInitiator).distinct().toList(),
                account("chap", chap, stored.map(ExportRules::chap)),
                account("mutualChap", mutualChap, stored.map(ExportRules::mutualChap)));
    }

    ExportRequest durableByDefault() {
        return new ExportRequest(protocols, allow, readOnly, requireTls, null, initiators, chap, mutualChap);
    }

    private static @Nullable ChapAccount account(String field, @Nullable Chap given, Optional<ChapAccount> stored) {
        if (given == null) {
            return null;
        }
        String user = given.user() == null ? "" : given.user().strip();
        requireText(field + ".user", "A CHAP user name", user, 1);
        String secret = Optional.ofNullable(given.secret())
                .or(() -> stored.map(ChapAccount::secret))
                .orElseThrow(() -> Refusal.invalid(field + ".secret", "Give a CHAP secret: none is stored yet."));
        requireText(field + ".secret", "A CHAP secret", secret, MIN_SECRET_BYTES);
        return new ChapAccount(user, secret);
    }

    private static void requireText(String field, String what, String text, int minBytes) {
        int bytes = text.getBytes(UTF_8).length;
        if (bytes < minBytes || bytes > MAX_TEXT_BYTES) {
            throw Refusal.invalid(
                    field, "%s has %d to %d bytes, and this has %d.".formatted(what, minBytes, MAX_TEXT_BYTES, bytes));
        }
        if (text.chars().anyMatch(Character::isISOControl)) {
            throw Refusal.invalid(field, what + " cannot hold line breaks or other control characters.");
        }
    }
}
