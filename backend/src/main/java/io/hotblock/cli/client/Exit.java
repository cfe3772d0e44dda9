package io.hotblock.cli.client;

/** The exit statuses of the commands that use the REST API. Scripts rely on the numbers. */
public enum Exit {
    DONE(0),
    FAILED(1),
    MISUSED(2),
    UNREACHABLE(3),
    NOT_ALLOWED(4),
    NOT_FOUND(5),
    REFUSED(6),
    CHANGED_MEANWHILE(7),
    JOB_FAILED(8),
    NOT_CONFIRMED(9),
    NEEDS_ATTENTION(10),
    CRITICAL(11);

    private final int status;

    Exit(int status) {
        this.status = status;
    }

    public int status() {
        return status;
    }

    static Exit ofHttpError(int httpStatus) {
        return switch (httpStatus) {
            case 400, 413 -> MISUSED;
            case 401, 403 -> NOT_ALLOWED;
            case 404 -> NOT_FOUND;
            case 412 -> CHANGED_MEANWHILE;
            case 502, 503, 504 -> UNREACHABLE;
            default -> httpStatus / 100 == 4 ? REFUSED : FAILED;
        };
    }
}
