package io.hotblock.store;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.SQLExceptionOverride;
import io.hotblock.problem.StoreFailures;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import org.h2.store.fs.FilePath;

/** The H2 database in the data folder. A commit that has returned survives a kill and a power cut. */
public final class Store {
    static final String NAME = "hotblock";
    static final String USER = "hotblock";

    private Store() {}

    /** Creates or upgrades the store as needed. The caller holds the {@link DataFolder}. */
    public static HikariDataSource open(Path dataDir) {
        new Migrations(dataDir, "db/migration").apply();
        FilePath.register(new SyncedFilePath());
        var pool = new HikariDataSource();
        // WRITE_DELAY=0 writes at each commit, not half a second later. Without "async:", interrupting a thread
        // would close the file for all. The service closes the store itself, after its last user.
        pool.setJdbcUrl(url(SyncedFilePath.SCHEME + ":async:" + dataDir.resolve(NAME))
                + ";IFEXISTS=TRUE;WRITE_DELAY=0;LOCK_TIMEOUT=10000");
        pool.setUsername(USER);
        pool.setPoolName("store");
        // Connections within the process never go stale, and H2 closes the file with the last of them.
        pool.setMaxLifetime(0);
        pool.setKeepaliveTime(0);
        // After a failed write, only new connections open the file again.
        pool.setExceptionOverride(new SQLExceptionOverride() {
            @java.lang.Override
            public SQLExceptionOverride.Override adjudicate(SQLException error) {
                return StoreFailures.isOne(error)
                        ? SQLExceptionOverride.Override.MUST_EVICT
                        : SQLExceptionOverride.Override.CONTINUE_EVICT;
            }
        });
        return pool;
    }

    /** For a command beside the service. It changes no file, and fails while the service has the store open. */
    public static Connection openReadOnly(Path dataDir) throws SQLException {
        return DriverManager.getConnection(
                url(dataDir.resolve(NAME).toString()) + ";IFEXISTS=TRUE;ACCESS_MODE_DATA=r", USER, "");
    }

    public static Path file(Path dataDir) {
        return dataDir.resolve(NAME + ".mv.db");
    }

    static String url(String path) {
        return "jdbc:h2:" + path + ";DB_CLOSE_ON_EXIT=FALSE;TRACE_LEVEL_FILE=0";
    }
}
