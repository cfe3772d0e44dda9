package io.hotblock.export.iscsi.session;

/** A fault after which the stream cannot be trusted. At error recovery level 0, the host must log in again. */
final class ProtocolError extends Exception {
    ProtocolError(String message) {
        super(message, null, false, false);
    }
}
