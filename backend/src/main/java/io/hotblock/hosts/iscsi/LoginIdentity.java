package io.hotblock.hosts.iscsi;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hotblock.hosts.export.IscsiNames;
import io.hotblock.hosts.iscsi.LoginFailure.Status;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Who a host says it is and what it wants, from the first request of its login (6.3).
 *
 * @param targetName null for discovery
 */
record LoginIdentity(String initiatorName, @Nullable String targetName) {
    /** Declarations, which get no answer. libiscsi repeats them in each stage. */
    static final Set<String> KEYS = Set.of("InitiatorName", "InitiatorAlias", "TargetName", "SessionType");

    static LoginIdentity of(Map<String, String> keys) throws LoginFailure {
        String initiator = name(keys, "InitiatorName");
        return switch (keys.getOrDefault("SessionType", "Normal")) {
            case "Normal" -> new LoginIdentity(initiator, name(keys, "TargetName"));
            case "Discovery" -> new LoginIdentity(initiator, null);
            default -> throw new LoginFailure(Status.UNSUPPORTED_SESSION_TYPE, "Its SessionType is unknown.");
        };
    }

    boolean isDiscovery() {
        return targetName == null;
    }

    /** Whether later keys say nothing else. */
    boolean agreesWith(Map<String, String> keys) {
        String type = isDiscovery() ? "Discovery" : "Normal";
        return type.equals(keys.getOrDefault("SessionType", type))
                && isSame(initiatorName, keys.get("InitiatorName"))
                && (isDiscovery() || isSame(targetName, keys.get("TargetName")));
    }

    /** Follows the host's address in a sentence. */
    String forLog() {
        return " as " + quote(initiatorName) + (isDiscovery() ? " for discovery" : " to " + quote(targetName));
    }

    /** Nothing in a host's text can end the quotation or the line, or turn it around. */
    private static String quote(String text) {
        StringBuilder quoted = new StringBuilder("\"");
        text.codePoints().forEach(letter -> {
            boolean plain = letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
            quoted.append(plain ? Character.toString(letter) : "\\x{%x}".formatted(letter));
        });
        return quoted.append('"').toString();
    }

    private static boolean isSame(String name, @Nullable String repeated) {
        return repeated == null || (fits(repeated) && name.equals(IscsiNames.normalise(repeated)));
    }

    private static String name(Map<String, String> keys, String key) throws LoginFailure {
        String given = keys.getOrDefault(key, "");
        // Normalising takes more than linear time on some text, so the length is checked before it too.
        String name = fits(given) ? IscsiNames.normalise(given) : given;
        if (name.isEmpty()) {
            throw new LoginFailure(Status.MISSING_PARAMETER, "It gave no " + key + ".");
        }
        if (!fits(name) || name.chars().anyMatch(Character::isISOControl)) {
            throw new LoginFailure(
                    Status.INITIATOR_ERROR,
                    "Its %s has control characters, or more than %d bytes.".formatted(key, IscsiNames.MAX_BYTES));
        }
        return name;
    }

    static boolean fits(String name) {
        return name.getBytes(UTF_8).length <= IscsiNames.MAX_BYTES;
    }
}
