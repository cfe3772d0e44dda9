package io.hotblock.hosts.iscsi;

import io.hotblock.hosts.iscsi.session.Wire;
import java.net.ProtocolException;
import java.util.Arrays;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A discovery session after its login (4.3), without I/O. It takes text, pings and a logout, one at a time. */
final class Discovery {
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
    private int transferTag = Wire.NO_TAG;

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
        if (opcode != Wire.NOP_OUT && opcode != Wire.TEXT && opcode != Wire.LOGOUT) {
            return reject(request, Wire.PROTOCOL_ERROR);
        }
        if (!request.isImmediate()) {
            if (request.cmdSn() != expCmdSn) {
                // Outside the window, which is to be ignored in silence (4.2.2.1).
                return null;
            }
            expCmdSn++;
        }
        return switch (opcode) {
            case Wire.NOP_OUT -> request.taskTag() == Wire.NO_TAG ? null : echo(request);
            case Wire.TEXT -> text(request);
            default -> logout(request);
        };
    }

    private Pdu echo(Pdu ping) {
        byte[] data = Arrays.copyOf(ping.data(), Math.min(ping.data().length, hostSegmentBytes));
        Pdu response = reply(ping, Wire.NOP_IN, Wire.FINAL, data);
        response.header().putInt(Wire.TRANSFER_TAG_AT, Wire.NO_TAG);
        return response;
    }

    private Pdu text(Pdu request) {
        int quotedTag = request.header().getInt(Wire.TRANSFER_TAG_AT);
        if (quotedTag == Wire.NO_TAG) {
            text = new TextExchange();
        } else if (quotedTag != transferTag) {
            return reject(request, Wire.INVALID_FIELD);
        }
        try {
            text.add(request);
            if (!request.has(Wire.CONTINUE) && !text.isAnswering()) {
                text.answer(answer(text.takeKeys()));
            }
        } catch (ProtocolException e) {
            transferTag = Wire.NO_TAG;
            return reject(request, Wire.PROTOCOL_ERROR);
        }
        byte[] piece = text.nextPiece(hostSegmentBytes);
        int flags = text.isAnswering() ? Wire.CONTINUE : request.flags() & Wire.FINAL;
        transferTag = flags == Wire.FINAL ? Wire.NO_TAG : statSn & Integer.MAX_VALUE;
        Pdu response = reply(request, Wire.TEXT_RESPONSE, flags, piece);
        response.header().putInt(Wire.TRANSFER_TAG_AT, transferTag);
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
        over = (request.flags() & ~Wire.FINAL) <= CLOSE_CONNECTION;
        Pdu response = reply(request, Wire.LOGOUT_RESPONSE, Wire.FINAL, new byte[0]);
        response.header().put(2, over ? 0 : NO_RECOVERY);
        return response;
    }

    private Pdu reject(Pdu request, int reason) {
        Pdu response = reply(request, Wire.REJECT, Wire.FINAL, request.header().array());
        response.header().put(2, (byte) reason).putInt(Wire.TASK_TAG_AT, Wire.NO_TAG);
        return response;
    }

    private Pdu reply(Pdu request, int opcode, int flags, byte[] data) {
        return request.reply(opcode, flags, data, statSn++, expCmdSn, 1);
    }
}
