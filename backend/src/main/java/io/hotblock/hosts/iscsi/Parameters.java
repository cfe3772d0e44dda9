package io.hotblock.hosts.iscsi;

import java.net.ProtocolException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongUnaryOperator;
import java.util.function.UnaryOperator;

/** Negotiates the operational keys (13). The target only answers: where a host is silent, the default suits it. */
final class Parameters {
    static final String SEGMENT_KEY = "MaxRecvDataSegmentLength";

    private static final int SEGMENT_BYTES = 262_144;
    private static final int FIRST_BURST_BYTES = 262_144;
    private static final int MAX_BURST_BYTES = 16_776_192;
    private static final int MIN_LENGTH = 512;
    private static final int MAX_LENGTH = (1 << 24) - 1;
    private static final String FIRST_BURST = "FirstBurstLength";
    private static final String MAX_BURST = "MaxBurstLength";

    /** From the host's offer to the result. */
    private static final Map<String, UnaryOperator<String>> RULES = Map.ofEntries(
            Map.entry("HeaderDigest", firstOf("CRC32C", "None")),
            Map.entry("DataDigest", firstOf("CRC32C", "None")),
            Map.entry("TaskReporting", firstOf("RFC3720")),
            Map.entry("MaxConnections", least(1, 1, 65_535)),
            Map.entry("MaxOutstandingR2T", least(1, 1, 65_535)),
            Map.entry(MAX_BURST, least(MAX_BURST_BYTES, MIN_LENGTH, MAX_LENGTH)),
            Map.entry(FIRST_BURST, least(FIRST_BURST_BYTES, MIN_LENGTH, MAX_LENGTH)),
            Map.entry("ErrorRecoveryLevel", least(0, 0, 2)),
            Map.entry("DefaultTime2Retain", least(0, 0, 3600)),
            Map.entry("DefaultTime2Wait", greatest(0, 0, 3600)),
            Map.entry("iSCSIProtocolLevel", least(1, 0, 31)),
            Map.entry("ImmediateData", and(true)),
            Map.entry("InitialR2T", or(true)),
            Map.entry("DataPDUInOrder", or(true)),
            Map.entry("DataSequenceInOrder", or(true)),
            Map.entry("RDMAExtensions", and(false)),
            // Markers are obsolete (13.25), but hosts still name them.
            Map.entry("IFMarker", and(false)),
            Map.entry("OFMarker", and(false)));

    private static final Set<String> IRRELEVANT_TO_DISCOVERY = Set.of(
            "MaxConnections",
            "MaxOutstandingR2T",
            MAX_BURST,
            FIRST_BURST,
            "ImmediateData",
            "InitialR2T",
            "DataPDUInOrder",
            "DataSequenceInOrder",
            "TaskReporting");

    /** Keys that are understood, and yet out of place if they get here. */
    private static final Set<String> OTHER_KEYS = Set.of(
            "IFMarkInt",
            "OFMarkInt",
            "SendTargets",
            "TargetName",
            "TargetAlias",
            "TargetAddress",
            "TargetPortalGroupTag",
            "InitiatorName",
            "SessionType",
            SEGMENT_KEY);

    private final boolean discovery;
    private final Map<String, String> results = new HashMap<>();
    private int hostSegmentBytes = Pdu.MAX_DATA_BYTES;

    Parameters(boolean discovery) {
        this.discovery = discovery;
    }

    /** The answer to a key that cannot be negotiated where it was sent. */
    static String decline(String key) {
        boolean known = RULES.containsKey(key) || OTHER_KEYS.contains(key) || Authentication.KEYS.contains(key);
        return Text.pair(key, known ? Text.REJECT : Text.NOT_UNDERSTOOD);
    }

    static int segmentBytes(String value) throws ProtocolException {
        return (int) Text.number(value, MIN_LENGTH, MAX_LENGTH)
                .orElseThrow(() -> new ProtocolException("Its " + SEGMENT_KEY + " is out of range."));
    }

    String declaration() {
        return Text.pair(SEGMENT_KEY, discovery ? Pdu.MAX_DATA_BYTES : SEGMENT_BYTES);
    }

    String answer(Map<String, String> offers) throws ProtocolException {
        if (offers.containsKey(SEGMENT_KEY)) {
            hostSegmentBytes = segmentBytes(offers.get(SEGMENT_KEY));
        }
        offers.forEach((key, offer) -> {
            if (RULES.containsKey(key)) {
                boolean irrelevant = discovery && IRRELEVANT_TO_DISCOVERY.contains(key);
                results.put(key, irrelevant ? Text.IRRELEVANT : RULES.get(key).apply(offer));
            }
        });
        results.computeIfPresent(
                FIRST_BURST, (key, result) -> Text.isAnswer(result) ? result : String.valueOf(firstBurstBytes()));
        StringBuilder answers = new StringBuilder();
        for (String key : offers.keySet()) {
            if (!key.equals(SEGMENT_KEY)) {
                answers.append(RULES.containsKey(key) ? Text.pair(key, results.get(key)) : decline(key));
            }
        }
        return answers.toString();
    }

    boolean headerDigest() {
        return "CRC32C".equals(results.get("HeaderDigest"));
    }

    boolean dataDigest() {
        return "CRC32C".equals(results.get("DataDigest"));
    }

    boolean immediateData() {
        return !"No".equals(results.get("ImmediateData"));
    }

    int firstBurstBytes() {
        return Math.min(length(FIRST_BURST, 65_536), maxBurstBytes());
    }

    int maxBurstBytes() {
        return length(MAX_BURST, 262_144);
    }

    int hostSegmentBytes() {
        return hostSegmentBytes;
    }

    private int length(String key, int byDefault) {
        return (int) Text.number(results.getOrDefault(key, ""), MIN_LENGTH, MAX_LENGTH)
                .orElse(byDefault);
    }

    private static UnaryOperator<String> firstOf(String... ours) {
        return offer -> Text.list(offer).stream()
                .filter(List.of(ours)::contains)
                .findFirst()
                .orElse(Text.REJECT);
    }

    private static UnaryOperator<String> least(long ours, long min, long max) {
        return numeric(min, max, theirs -> Math.min(ours, theirs));
    }

    private static UnaryOperator<String> greatest(long ours, long min, long max) {
        return numeric(min, max, theirs -> Math.max(ours, theirs));
    }

    private static UnaryOperator<String> numeric(long min, long max, LongUnaryOperator result) {
        return offer -> Text.number(offer, min, max).stream()
                .map(result)
                .mapToObj(Long::toString)
                .findAny()
                .orElse(Text.REJECT);
    }

    private static UnaryOperator<String> and(boolean ours) {
        return offer -> bool(offer, ours && offer.equals("Yes"));
    }

    private static UnaryOperator<String> or(boolean ours) {
        return offer -> bool(offer, ours || offer.equals("Yes"));
    }

    private static String bool(String offer, boolean result) {
        if (!offer.equals("Yes") && !offer.equals("No")) {
            return Text.REJECT;
        }
        return result ? "Yes" : "No";
    }
}
