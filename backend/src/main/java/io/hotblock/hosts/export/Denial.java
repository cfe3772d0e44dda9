package io.hotblock.hosts.export;

/** Why a host is not let in, in words that may be sent to it. */
public final class Denial extends Exception {
    public enum Reason {
        /** Also for an export that the host may not use, so that it learns no names. */
        UNKNOWN,
        /** NBD only. */
        TLS_REQUIRED,
        /** NBD only. */
        NO_SNAPSHOT,
        OFFLINE,
        TOO_MANY_CONNECTIONS,
        STOPPING
    }

    private final Reason reason;

    Denial(Reason reason, String message) {
        super(message, null, false, false);
        this.reason = reason;
    }

    public Reason reason() {
        return reason;
    }
}
