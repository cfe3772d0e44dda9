package io.hotblock.export.iscsi;

import java.net.ProtocolException;
import java.util.Arrays;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A discovery session after its login (4.3), without I/O. It takes text, pings and a logout, one at a time. */
final class Discovery {
    private static final int NOP_OUT = 0x00;
    private static final int TEXT_REQUEST = 0x04;
    private static final int LOGOUT_REQUEST = 0x06;
    private static final int NOP_IN = 0x20;
    private static final int TEXT_RESPONSE = 0x24;
    private static final int LOGOUT_RESPONSE = 0x26;
    private static final int REJECT = 0x3f;

    private static final byte PROTOCOL_ERROR = 0x04;
    private static final byte INVALID_FIELD = 0x09;
    private static final int CLOSE_CONNECTION = 1;
    private static final byte NO_RECOVERY = 2;

    private final Function<Map<String, String>, String> answers;
    private final Parameters parameters;
    private int hostSegmentBytes;
    private int statSn;
    private int expCmdSn;
    private boolean over;

    private TextExchange text = new TextExchange();

    /** What the host must quote to go on with the exchange in hand. */
    private int transferTag = Pdu.NO_TAG;

    Discovery(Function<Map<String, String>, String> answers, Parameters parameters, int statSn, int expCmdSn) {
        this.answers = answers;
        this.parameters = parameters;
        this.statSn = statSn;
        this.expCmdSn = expCmdSn;
        hostSegmentBytes = parameters.hostSegmentBytes();
    }

    Framing framing() {
        return new Framing(parameters.headerDigest(), parameters.dataDigest());
    }

    boolean isOver() {
        return over;
    }

    /** Returns null if the request needs no response. */
    @Nullable
    Pdu receive(Pdu request) {
        int opcode = request.opcode();
        if (opcode != NOP_OUT && opcode != TEXT_REQUEST && opcode != LOGOUT_REQUEST) {
            return reject(request, PROTOCOL_ERROR);
        }
        if (!request.isImmediate()) {
            if (request.cmdSn() != expCmdSn) {
                // Outside the window, which is to be ignored in silence (4.2.2.1).
                return null;
            }
            expCmdSn++;
        }
        return switch (opcode) {
            case NOP_OUT -> request.taskTag() == Pdu.NO_TAG ? null : echo(request);
            case TEXT_REQUEST -> text(request);
            default -> logout(request);
        };
    }

    private Pdu echo(Pdu ping) {
        byte[] data = Arrays.copyOf(ping.data(), Math.min(ping.data().length, hostSegmentBytes));
        Pdu response = reply(ping, NOP_IN, Pdu.FINAL, data);
        response.header().putInt(20, Pdu.NO_TAG);
        return response;
    }

    private Pdu text(Pdu request) {
        int quotedTag = request.header().getInt(20);
        if (quotedTag == Pdu.NO_TAG) {
            text = new TextExchange();
        } else if (quotedTag != transferTag) {
            return reject(request, INVALID_FIELD);
        }
        try {
            text.add(request);
            if (!request.has(Pdu.CONTINUE) && !text.isAnswering()) {
                text.answer(answer(text.takeKeys()));
            }
        } catch (ProtocolException e) {
            transferTag = Pdu.NO_TAG;
            return reject(request, PROTOCOL_ERROR);
        }
        byte[] piece = text.nextPiece(hostSegmentBytes);
        int flags = text.isAnswering() ? Pdu.CONTINUE : request.flags() & Pdu.FINAL;
        transferTag = flags == Pdu.FINAL ? Pdu.NO_TAG : statSn & Integer.MAX_VALUE;
        Pdu response = reply(request, TEXT_RESPONSE, flags, piece);
        response.header().putInt(20, transferTag);
        return response;
    }

    private String answer(Map<String, String> keys) throws ProtocolException {
        String declared = keys.remove(Parameters.SEGMENT_KEY);
        if (declared != null) {
            hostSegmentBytes = Parameters.segmentBytes(declared);
        }
        return answers.apply(keys);
    }

    private Pdu logout(Pdu request) {
        over = (request.flags() & ~Pdu.FINAL) <= CLOSE_CONNECTION;
        Pdu response = reply(request, LOGOUT_RESPONSE, Pdu.FINAL, new byte[0]);
        response.header().put(2, over ? 0 : NO_RECOVERY);
        return response;
    }

    private Pdu reject(Pdu request, byte reason) {
        Pdu response = reply(request, REJECT, Pdu.FINAL, request.header().array());
        response.header().put(2, reason).putInt(16, Pdu.NO_TAG);
        return response;
    }

    private Pdu reply(Pdu request, int opcode, int flags, byte[] data) {
        return request.reply(opcode, flags, data, statSn++, expCmdSn, 1);
    }
}
