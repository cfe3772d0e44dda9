package io.hotblock.export.iscsi;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hotblock.export.IscsiNames;
import io.hotblock.export.Target;
import java.net.ProtocolException;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** Answers text after the login, where the only key of use is SendTargets (appendix C). */
final class TextRequests {
    private static final String SEND_TARGETS = "SendTargets";
    private static final String ALL = "All";

    private final Arrival arrival;

    TextRequests(Arrival arrival) {
        this.arrival = arrival;
    }

    String inDiscovery(Map<String, String> keys, List<Target> shown) {
        List<String> names = shown.stream().map(Target::name).toList();
        return answer(keys, wanted -> switch (wanted) {
            case "" -> Text.pair(SEND_TARGETS, Text.REJECT);
            case ALL -> describe(names);
            default -> describe(named(wanted, names));
        });
    }

    /** A normal session learns of its own target only. Text that is malformed gets an empty answer. */
    byte[] inSession(byte[] request, String targetName) {
        List<String> names = List.of(targetName);
        try {
            return answer(Text.parse(request), wanted -> switch (wanted) {
                        case "" -> describe(names);
                        case ALL -> Text.pair(SEND_TARGETS, Text.REJECT);
                        default -> describe(named(wanted, names));
                    })
                    .getBytes(UTF_8);
        } catch (ProtocolException malformed) {
            return new byte[0];
        }
    }

    private static String answer(Map<String, String> keys, UnaryOperator<String> sendTargets) {
        StringBuilder answers = new StringBuilder();
        keys.forEach((key, value) -> {
            if (key.equals(SEND_TARGETS)) {
                answers.append(sendTargets.apply(value));
            } else if (!key.equals("InitiatorAlias") && !Text.isAnswer(value)) {
                answers.append(Parameters.decline(key));
            }
        });
        return answers.toString();
    }

    private static List<String> named(String wanted, List<String> names) {
        String name = Identity.fits(wanted) ? IscsiNames.normalise(wanted) : "";
        return names.contains(name) ? List.of(name) : List.of();
    }

    private String describe(List<String> names) {
        StringBuilder records = new StringBuilder();
        for (String name : names) {
            records.append(Text.pair("TargetName", name));
            arrival.targetAddresses().forEach(address -> records.append(Text.pair("TargetAddress", address)));
        }
        return records.toString();
    }
}
