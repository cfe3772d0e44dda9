package io.hotblock.export.nbd;

/** A request after which the connection cannot go on. The message says what the host did. */
final class MalformedRequest extends Exception {
    MalformedRequest(String message) {
        super(message, null, false, false);
    }
}
