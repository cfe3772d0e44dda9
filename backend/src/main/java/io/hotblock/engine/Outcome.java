package io.hotblock.engine;

import java.util.Locale;
import org.springframework.http.HttpStatus;

/** How a request or a command ended. */
public enum Outcome {
    SUCCESS(0, HttpStatus.OK),
    IO_ERROR(1, HttpStatus.CONFLICT),
    INVALID_REQUEST(2, HttpStatus.BAD_REQUEST),
    OUT_OF_RANGE(3, HttpStatus.BAD_REQUEST),
    NOT_ENOUGH_SPACE(4, HttpStatus.CONFLICT),
    OFFLINE(5, HttpStatus.CONFLICT),
    NOT_FOUND(6, HttpStatus.NOT_FOUND),
    NOT_SUPPORTED(7, HttpStatus.BAD_REQUEST),
    DISK_IN_USE(8, HttpStatus.CONFLICT),
    DISK_NOT_BLANK(9, HttpStatus.CONFLICT),
    DISK_TOO_SMALL(10, HttpStatus.CONFLICT),
    DISK_MISSING(11, HttpStatus.CONFLICT),
    DISK_RESIZED(12, HttpStatus.CONFLICT),
    UNKNOWN_FORMAT(13, HttpStatus.CONFLICT),
    DAMAGED_METADATA(14, HttpStatus.CONFLICT),
    ALREADY_EXISTS(15, HttpStatus.CONFLICT),
    NOT_EMPTY(16, HttpStatus.CONFLICT),
    INTERNAL_ERROR(17, HttpStatus.INTERNAL_SERVER_ERROR),
    DIRTY_DATA_UNREACHABLE(18, HttpStatus.CONFLICT),
    CACHE_DIRTY(19, HttpStatus.CONFLICT),
    CANCELLED(20, HttpStatus.CONFLICT),
    MISCOMPARE(21, HttpStatus.CONFLICT),
    DISK_CHANGED(22, HttpStatus.CONFLICT),
    OLDER_COPY(23, HttpStatus.CONFLICT),
    MOVED(24, HttpStatus.CONFLICT),
    READ_ONLY(25, HttpStatus.CONFLICT),
    SNAPSHOT_LOCKED(26, HttpStatus.CONFLICT),
    BUSY(27, HttpStatus.CONFLICT);

    private static final Outcome[] ALL = values();

    private final int status;
    private final HttpStatus httpStatus;

    Outcome(int status, HttpStatus httpStatus) {
        this.status = status;
        this.httpStatus = httpStatus;
    }

    static Outcome ofStatus(int status) {
        for (Outcome outcome : ALL) {
            if (outcome.status == status) {
                return outcome;
            }
        }
        return INTERNAL_ERROR;
    }

    static Outcome ofCode(String code) {
        for (Outcome outcome : ALL) {
            if (outcome.code().equals(code)) {
                return outcome;
            }
        }
        return INTERNAL_ERROR;
    }

    /** Its name in replies and in problems, such as {@code disk-in-use}. */
    public String code() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    HttpStatus httpStatus() {
        return httpStatus;
    }
}
