package io.hotblock.hosts.iscsi.session;

import io.hotblock.hosts.export.HostSession;
import io.hotblock.hosts.scsi.Nexus;
import java.util.function.UnaryOperator;

/**
 * What a login to a normal session has settled.
 *
 * @param statSn the next to use
 * @param cmdSn the next to expect
 * @param hostSegmentBytes the initiator's MaxRecvDataSegmentLength
 * @param answerText turns the keys of a text request into those of its reply
 */
public record LoggedIn(
        HostSession session,
        Nexus.Ports ports,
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
