package io.hotblock.platform.problem;

import java.io.IOException;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import org.h2.api.ErrorCode;
import org.h2.mvstore.MVStoreException;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.transaction.TransactionSystemException;

/** Tells a store that has stopped working from a statement that is wrong. */
public final class StoreFailures {
    /** Its message is a whole sentence for people, which says what is wrong with the data folder. */
    public static final class Unusable extends IOException {
        public Unusable(String message) {
            super(message);
        }
    }

    private StoreFailures() {}

    /** {@code cause} is whole sentences. */
    public static Refusal refusal(String cause) {
        return new Refusal(
                HttpStatus.SERVICE_UNAVAILABLE,
                "store-unavailable",
                cause + " The alerts have the remedy, and name any virtual disk that is affected.");
    }

    static Refusal refusal(@Nullable Throwable error) {
        for (Throwable cause = error; cause != null; cause = causeOf(cause)) {
            if (cause instanceof Unusable) {
                return refusal(cause.getMessage());
            }
        }
        return refusal("The store in the data folder does not work.");
    }

    public static boolean isOne(@Nullable Throwable error) {
        for (Throwable cause = error; cause != null; cause = causeOf(cause)) {
            if (cause instanceof Unusable
                    || cause instanceof SQLTransientConnectionException
                    || (cause instanceof SQLException sql && isFinal(sql))) {
                return true;
            }
        }
        return false;
    }

    /** A rollback that fails too hides why it was needed. */
    private static @Nullable Throwable causeOf(Throwable error) {
        return error instanceof TransactionSystemException failure ? failure.getOriginalException() : error.getCause();
    }

    /** Lock timeouts and conflicts have an {@code MVStoreException} as their cause too, under codes of their own. */
    private static boolean isFinal(SQLException error) {
        return switch (error.getErrorCode()) {
            case ErrorCode.DATABASE_IS_CLOSED,
                    ErrorCode.DATABASE_CALLED_AT_SHUTDOWN,
                    ErrorCode.IO_EXCEPTION_1,
                    ErrorCode.IO_EXCEPTION_2 -> true;
            case ErrorCode.GENERAL_ERROR_1 -> error.getCause() instanceof MVStoreException;
            default -> false;
        };
    }
}
