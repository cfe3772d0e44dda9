package io.hotblock.hosts.iscsi;

import io.hotblock.hosts.export.Denial;

/** Why a login ends. The host gets the status, and the log gets the words. */
final class LoginFailure extends Exception {
    /** Class and detail (11.13.5). Initiators give up after class 2, and try again after class 3. */
    enum Status {
        INITIATOR_ERROR(0x0200),
        AUTHENTICATION_FAILED(0x0201),
        NOT_FOUND(0x0203),
        UNSUPPORTED_VERSION(0x0205),
        MISSING_PARAMETER(0x0207),
        UNSUPPORTED_SESSION_TYPE(0x0209),
        NO_SUCH_SESSION(0x020a),
        INVALID_DURING_LOGIN(0x020b),
        UNAVAILABLE(0x0301),
        OUT_OF_RESOURCES(0x0302);

        final short code;

        Status(int code) {
            this.code = (short) code;
        }
    }

    private final Status status;

    LoginFailure(Status status, String message) {
        super(message, null, false, false);
        this.status = status;
    }

    static LoginFailure of(Denial denial) {
        Status status = switch (denial.reason()) {
            case OFFLINE, STOPPING -> Status.UNAVAILABLE;
            case TOO_MANY_CONNECTIONS -> Status.OUT_OF_RESOURCES;
            case UNKNOWN, TLS_REQUIRED, NO_SNAPSHOT -> Status.NOT_FOUND;
        };
        return new LoginFailure(status, denial.getMessage());
    }

    Status status() {
        return status;
    }
}
