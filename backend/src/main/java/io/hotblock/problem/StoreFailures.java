package io.hotblock.problem;

import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import org.h2.api.ErrorCode;
import org.h2.mvstore.MVStoreException;
import org.jspecify.annotations.Nullable;

/** Tells a store that has stopped working from a statement that is wrong. */
public final class StoreFailures {
    private StoreFailures() {}

    public static boolean isOne(@Nullable Throwable error) {
        for (Throwable cause = error; cause != null; cause = cause.getCause()) {
            if (cause instanceof SQLTransientConnectionException
                    || (cause instanceof SQLException sql && isFinal(sql))) {
                return true;
            }
        }
        return false;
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
