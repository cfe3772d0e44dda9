package io.hotblock.export.iscsi.session;

import io.hotblock.export.Session;
import java.util.function.UnaryOperator;

/**
 * What a login to a normal session has settled.
 *
 * @param isid 48 bits
 * @param statSn the next to use
 * @param cmdSn the next to expect
 * @param hostSegmentBytes the initiator's MaxRecvDataSegmentLength
 * @param answerText turns the keys of a text request into those of its reply
 */
public record LoggedIn(
        Session session,
        String targetName,
        String initiatorName,
        long isid,
        int portalGroup,
        int connectionId,
        int statSn,
        int cmdSn,
        boolean headerDigest,
        boolean dataDigest,
        boolean immediateData,
        int firstBurstBytes,
        int maxBurstBytes,
        int hostSegmentBytes,
        UnaryOperator<byte[]> answerText) {}
