package io.hotblock.hosts.iscsi;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hotblock.hosts.export.IscsiNames;
import io.hotblock.hosts.export.Target;
import io.hotblock.hosts.iscsi.PortalGroups.Endpoints;
import java.net.ProtocolException;
import java.util.List;
import java.util.Map;

/** Answers text after the login, where the only key of use is SendTargets (appendix C). */
final class TextRequests {
    private static final String SEND_TARGETS = "SendTargets";
    private static final String ALL = "All";

    private final PortalGroups portalGroups;
    private final Endpoints endpoints;

    TextRequests(PortalGroups portalGroups, Endpoints endpoints) {
        this.portalGroups = portalGroups;
        this.endpoints = endpoints;
    }

    String inDiscovery(Map<String, String> keys, List<Target> shown) {
        return answer(keys, shown, ALL);
    }

    /** A normal session learns of its own target only. Text that is malformed gets an empty answer. */
    byte[] inSession(byte[] request, Target target) {
        try {
            return answer(Text.parse(request), List.of(target), "").getBytes(UTF_8);
        } catch (ProtocolException malformed) {
            return new byte[0];
        }
    }

    /** @param forAll the value that asks for all that is shown; that of the other kind of session is rejected */
    private String answer(Map<String, String> keys, List<Target> shown, String forAll) {
        StringBuilder answers = new StringBuilder();
        keys.forEach((key, value) -> {
            if (key.equals(SEND_TARGETS)) {
                answers.append(
                        switch (value) {
                            case "", ALL ->
                                value.equals(forAll) ? describe(shown) : Text.pair(SEND_TARGETS, Text.REJECT);
                            default -> describe(named(value, shown));
                        });
            } else if (!key.equals("InitiatorAlias") && !Text.isAnswer(value)) {
                answers.append(Parameters.decline(key));
            }
        });
        return answers.toString();
    }

    private static List<Target> named(String wanted, List<Target> targets) {
        String name = LoginIdentity.fits(wanted) ? IscsiNames.normalise(wanted) : "";
        return targets.stream().filter(target -> target.name().equals(name)).toList();
    }

    private String describe(List<Target> targets) {
        StringBuilder records = new StringBuilder();
        for (Target target : targets) {
            records.append(Text.pair("TargetName", target.name()));
            for (String address : portalGroups.addressesOf(target, endpoints)) {
                records.append(Text.pair("TargetAddress", address));
            }
        }
        return records.toString();
    }
}
