package io.hotblock.hosts.transport;

/** A fault after which the stream cannot be trusted, so the host must connect again. The message says what it did. */
public final class ProtocolError extends Exception {
    public ProtocolError(String message) {
        super(message, null, false, false);
    }
}
