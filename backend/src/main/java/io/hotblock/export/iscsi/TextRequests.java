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

    private final PortalGroups portalGroups;
    private final Arrival arrival;

    TextRequests(PortalGroups portalGroups, Arrival arrival) {
        this.portalGroups = portalGroups;
        this.arrival = arrival;
    }

    String inDiscovery(Map<String, String> keys, List<Target> shown) {
        return answer(keys, wanted -> switch (wanted) {
            case "" -> Text.pair(SEND_TARGETS, Text.REJECT);
            case ALL -> describe(shown);
            default -> describe(named(wanted, shown));
        });
    }

    /** A normal session learns of its own target only. Text that is malformed gets an empty answer. */
    byte[] inSession(byte[] request, Target target) {
        List<Target> shown = List.of(target);
        try {
            return answer(Text.parse(request), wanted -> switch (wanted) {
                        case "" -> describe(shown);
                        case ALL -> Text.pair(SEND_TARGETS, Text.REJECT);
                        default -> describe(named(wanted, shown));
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

    private static List<Target> named(String wanted, List<Target> targets) {
        String name = Identity.fits(wanted) ? IscsiNames.normalise(wanted) : "";
        return targets.stream().filter(target -> target.name().equals(name)).toList();
    }

    private String describe(List<Target> targets) {
        StringBuilder records = new StringBuilder();
        for (Target target : targets) {
            records.append(Text.pair("TargetName", target.name()));
            for (String address : portalGroups.addressesOf(target, arrival)) {
                records.append(Text.pair("TargetAddress", address));
            }
        }
        return records.toString();
    }
}
