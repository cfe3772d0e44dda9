package io.hotblock.hosts.iscsi;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hotblock.hosts.iscsi.session.Wire;
import java.io.ByteArrayOutputStream;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Map;

/** A request's text and its answer, either of which may take several PDUs (6.2). */
final class TextExchange {
    static final int MAX_REQUEST_BYTES = 65_536;

    private final ByteArrayOutputStream request = new ByteArrayOutputStream();
    private ByteBuffer answer = ByteBuffer.allocate(0);

    void add(Pdu pdu) throws ProtocolException {
        if (pdu.has(Wire.CONTINUE) && pdu.has(Wire.FINAL)) {
            throw new ProtocolException("A PDU both ends and continues its text.");
        }
        if (isAnswering() && (pdu.data().length > 0 || pdu.has(Wire.CONTINUE))) {
            throw new ProtocolException("It sent text before it had fetched the whole answer.");
        }
        if (request.size() + pdu.data().length > MAX_REQUEST_BYTES) {
            throw new ProtocolException("Its text is longer than " + MAX_REQUEST_BYTES + " bytes.");
        }
        request.writeBytes(pdu.data());
    }

    Map<String, String> takeKeys() throws ProtocolException {
        byte[] text = request.toByteArray();
        request.reset();
        return Text.parse(text);
    }

    void answer(String text) {
        answer = ByteBuffer.wrap(text.getBytes(UTF_8));
    }

    boolean isAnswering() {
        return answer.hasRemaining();
    }

    byte[] nextPiece(int maxBytes) {
        byte[] piece = new byte[Math.min(maxBytes, answer.remaining())];
        answer.get(piece);
        return piece;
    }
}
