package io.hotblock.platform.store;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.SQLExceptionOverride;
import io.hotblock.platform.problem.StoreFailures;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.Optional;

/** Connections to the store. While the data folder does not work, asking for one fails at once. */
public final class StorePool extends HikariDataSource {
    private static final int LOOK_MILLIS = 250;
    private static final Duration WHILE_ALL_ARE_BUSY = Duration.ofSeconds(30);
    /** The pool pauses for up to 5 seconds between its attempts to open the store. */
    private static final Duration WHILE_IT_DOES_NOT_OPEN = Duration.ofSeconds(7);

    private final FolderHealth health;

    StorePool(String url, FolderHealth health) {
        this.health = health;
        setJdbcUrl(url);
        setUsername(Store.USER);
        setPoolName("store");
        setConnectionTimeout(LOOK_MILLIS);
        // Connections within the process never go stale, and H2 closes the file with the last of them.
        setMaxLifetime(0);
        setKeepaliveTime(0);
        // After a failed write, only new connections open the file again.
        setExceptionOverride(new SQLExceptionOverride() {
            @java.lang.Override
            public SQLExceptionOverride.Override adjudicate(SQLException error) {
                if (!StoreFailures.isOne(error)) {
                    return SQLExceptionOverride.Override.CONTINUE_EVICT;
                }
                getHikariPoolMXBean().softEvictConnections();
                return SQLExceptionOverride.Override.MUST_EVICT;
            }
        });
    }

    public FolderHealth health() {
        return health;
    }

    @Override
    public Connection getConnection() throws SQLException {
        long startNanos = System.nanoTime();
        while (true) {
            refuseFor(health.lastingFault());
            try {
                return super.getConnection();
            } catch (SQLTransientConnectionException noneYet) {
                health.probe();
                boolean opens = noneYet.getCause() == null;
                if (System.nanoTime() - startNanos > (opens ? WHILE_ALL_ARE_BUSY : WHILE_IT_DOES_NOT_OPEN).toNanos()) {
                    refuseFor(health.fault());
                    throw noneYet;
                }
            }
        }
    }

    private static void refuseFor(Optional<FolderHealth.Fault> fault) throws SQLException {
        if (fault.isPresent()) {
            String message = fault.get().message();
            throw new SQLTransientConnectionException(message, new StoreFailures.Unusable(message));
        }
    }
}
