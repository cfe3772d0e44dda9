package io.hotblock.hosts.iscsi;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hotblock.hosts.export.ChapAccount;
import io.hotblock.hosts.export.Target;
import io.hotblock.hosts.iscsi.LoginFailure.Status;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The security stage: the choice of a method, then CHAP (12.1.3, and RFC 1994). */
final class Authentication {
    static final Set<String> KEYS = Set.of("AuthMethod", "CHAP_A", "CHAP_I", "CHAP_C", "CHAP_N", "CHAP_R");

    /** By their numbers in IANA's list of PPP authentication algorithms. */
    private static final Map<Long, String> ALGORITHMS = Map.of(5L, "MD5", 6L, "SHA-1", 7L, "SHA-256", 8L, "SHA3-256");

    private static final int MAX_CHALLENGE_BYTES = 1024;
    private static final SecureRandom RANDOM = new SecureRandom();

    private enum Awaiting {
        METHOD,
        ALGORITHM,
        RESPONSE,
        NOTHING
    }

    private final List<Target> guarded;
    private final boolean required;
    private Awaiting awaiting = Awaiting.METHOD;
    private MessageDigest digest;
    private int identifier;
    private byte[] challenge;
    private @Nullable ChapAccount proven;

    private Authentication(List<Target> targets, boolean required) {
        guarded = targets.stream().filter(target -> target.chap() != null).toList();
        this.required = required;
    }

    static Authentication forTarget(Target target) {
        return new Authentication(List.of(target), target.chap() != null);
    }

    /** Discovery needs none. A host that insists on CHAP may use the account of any target that it will be shown. */
    static Authentication forDiscovery(List<Target> shown) {
        return new Authentication(shown, false);
    }

    @Nullable
    ChapAccount proven() {
        return proven;
    }

    /** Whether the host may leave the stage now. Fails if it means to leave without beginning what it owes. */
    boolean mayLeave() throws LoginFailure {
        if (awaiting == Awaiting.METHOD && required) {
            throw lacksChap();
        }
        return awaiting == Awaiting.METHOD || awaiting == Awaiting.NOTHING;
    }

    /** Takes the keys that are due out of {@code keys}, and answers them. */
    String answer(Map<String, String> keys) throws LoginFailure {
        StringBuilder answers = new StringBuilder();
        if (awaiting == Awaiting.RESPONSE && keys.containsKey("CHAP_R")) {
            Target target = verify(keys.remove("CHAP_N"), keys.remove("CHAP_R"));
            answers.append(proveOurselves(target, keys.remove("CHAP_I"), keys.remove("CHAP_C")));
            proven = target.chap();
            awaiting = Awaiting.NOTHING;
        }
        if (awaiting == Awaiting.METHOD && keys.containsKey("AuthMethod")) {
            answers.append(chooseMethod(Text.list(keys.remove("AuthMethod"))));
        }
        if (awaiting == Awaiting.ALGORITHM && keys.containsKey("CHAP_A")) {
            answers.append(challenge(Text.list(keys.remove("CHAP_A"))));
        }
        if (keys.keySet().stream().anyMatch(KEYS::contains)) {
            throw failure("It sent the keys of CHAP out of order.");
        }
        return answers.toString();
    }

    private String chooseMethod(List<String> offered) throws LoginFailure {
        if (!required && offered.contains("None")) {
            awaiting = Awaiting.NOTHING;
            return Text.pair("AuthMethod", "None");
        }
        if (!guarded.isEmpty() && offered.contains("CHAP")) {
            awaiting = Awaiting.ALGORITHM;
            return Text.pair("AuthMethod", "CHAP");
        }
        throw required ? lacksChap() : failure("The host insists on authentication, and no CHAP is set for it.");
    }

    private String challenge(List<String> offered) throws LoginFailure {
        long algorithm = offered.stream()
                .flatMap(value -> Text.number(value, 0, 255).stream().boxed())
                .filter(ALGORITHMS::containsKey)
                .findFirst()
                .orElseThrow(() -> failure("It offers CHAP with none of MD5, SHA-1, SHA-256 and SHA3-256."));
        try {
            digest = MessageDigest.getInstance(ALGORITHMS.get(algorithm));
        } catch (NoSuchAlgorithmException e) {
            throw failure("This Java has no " + ALGORITHMS.get(algorithm) + ".");
        }
        identifier = RANDOM.nextInt(256);
        challenge = new byte[digest.getDigestLength()];
        RANDOM.nextBytes(challenge);
        awaiting = Awaiting.RESPONSE;
        return Text.pair("CHAP_A", algorithm)
                + Text.pair("CHAP_I", identifier)
                + Text.pair("CHAP_C", Text.hex(challenge));
    }

    /** The log never gets the user name that was sent: people paste secrets into the wrong field. */
    private Target verify(@Nullable String user, String response) throws LoginFailure {
        byte[] given = Text.binary(response);
        boolean userKnown = false;
        for (Target target : guarded) {
            boolean secretMatches = MessageDigest.isEqual(response(identifier, target.chap(), challenge), given);
            boolean userMatches = target.chap().user().equals(user);
            if (secretMatches && userMatches) {
                return target;
            }
            userKnown |= userMatches;
        }
        throw failure(userKnown ? "Its CHAP secret is wrong." : "Its CHAP user name is wrong.");
    }

    private String proveOurselves(Target target, @Nullable String hostIdentifier, @Nullable String hostChallenge)
            throws LoginFailure {
        if (hostIdentifier == null && hostChallenge == null) {
            return "";
        }
        long number = Text.number(Objects.toString(hostIdentifier, ""), 0, 255).orElse(-1);
        byte[] bytes = Text.binary(Objects.toString(hostChallenge, ""));
        if (number < 0 || bytes.length == 0 || bytes.length > MAX_CHALLENGE_BYTES) {
            throw failure("Its challenge for mutual CHAP is malformed.");
        }
        if (Arrays.equals(bytes, challenge)) {
            throw failure("It sent the appliance's own CHAP challenge back.");
        }
        ChapAccount ours = target.mutualChap();
        if (ours == null) {
            throw failure("The host asks for mutual CHAP, and the export has none.");
        }
        return Text.pair("CHAP_N", ours.user()) + Text.pair("CHAP_R", Text.hex(response((int) number, ours, bytes)));
    }

    private byte[] response(int number, ChapAccount account, byte[] question) {
        digest.update((byte) number);
        digest.update(account.secret().getBytes(UTF_8));
        return digest.digest(question);
    }

    private static LoginFailure lacksChap() {
        return failure("The export needs CHAP, and the host offers none.");
    }

    private static LoginFailure failure(String why) {
        return new LoginFailure(Status.AUTHENTICATION_FAILED, why);
    }
}
