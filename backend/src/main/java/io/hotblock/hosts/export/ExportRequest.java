package io.hotblock.hosts.export;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hotblock.platform.problem.Refusal;
import jakarta.validation.constraints.NotEmpty;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Size;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The body of {@code PUT /virtual-disks/{name}/export}. The last three fields are iSCSI's. */
record ExportRequest(
        @NotEmpty List<@NotNull Protocol> protocols,
        @NotNull @Size(max = MAX_ENTRIES) List<@NotNull String> allow,
        @Nullable Boolean readOnly,
        @Nullable Boolean requireTls,
        @Nullable List<@NotNull Protocol> durableWrites,
        @Size(max = MAX_ENTRIES) @Nullable List<@NotNull String> initiators,
        @Nullable Chap chap,
        @Nullable Chap mutualChap) {

    private static final int MAX_ENTRIES = 256;

    /** Hosts ride out a crash of the appliance, and nothing tells them of the unflushed writes that it lost. */
    private static final List<Protocol> DURABLE_BY_DEFAULT = List.of(Protocol.values());

    /** The 96 bits of RFC 7143, 9.2.1. */
    private static final int MIN_SECRET_BYTES = 12;

    /** The longest text value of a login. */
    private static final int MAX_TEXT_BYTES = 255;

    record Chap(String user, @Nullable String secret) {
        @Override
        public String toString() {
            return "Chap[user=" + user + "]";
        }
    }

    /** Secrets that are left out are taken from {@code stored}. */
    ExportRules rules(Optional<ExportRules> stored) {
        ExportRules given = rulesAsGiven();
        ChapAccount oneWay = withSecret("chap", given.chap(), stored.map(ExportRules::chap));
        ChapAccount mutual = withSecret("mutualChap", given.mutualChap(), stored.map(ExportRules::mutualChap));
        return given.with(oneWay, mutual);
    }

    /** Secrets that are left out are lacking. */
    ExportRules rulesAsGiven() {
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
                account("chap", chap),
                account("mutualChap", mutualChap));
    }

    static ExportRequest of(ExportRules rules) {
        return new ExportRequest(
                rules.protocols(),
                rules.cidrs(),
                rules.readOnly(),
                rules.requireTls(),
                rules.durableWrites(),
                rules.initiators(),
                chapOf(rules.chap()),
                chapOf(rules.mutualChap()));
    }

    private static @Nullable Chap chapOf(@Nullable ChapAccount account) {
        return account == null ? null : new Chap(account.user(), account.secret());
    }

    ExportRequest durableByDefault() {
        return new ExportRequest(protocols, allow, readOnly, requireTls, null, initiators, chap, mutualChap);
    }

    private static @Nullable ChapAccount account(String field, @Nullable Chap given) {
        if (given == null) {
            return null;
        }
        String user = given.user() == null ? "" : given.user().strip();
        requireText(field + ".user", "A CHAP user name", user, 1);
        if (given.secret() != null) {
            requireText(field + ".secret", "A CHAP secret", given.secret(), MIN_SECRET_BYTES);
        }
        return new ChapAccount(user, given.secret());
    }

    private static @Nullable ChapAccount withSecret(
            String field, @Nullable ChapAccount given, Optional<ChapAccount> stored) {
        if (!ChapAccount.lacksSecret(given)) {
            return given;
        }
        return new ChapAccount(
                given.user(),
                stored.map(ChapAccount::secret)
                        .orElseThrow(
                                () -> Refusal.invalid(field + ".secret", "Give a CHAP secret: none is stored yet.")));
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
