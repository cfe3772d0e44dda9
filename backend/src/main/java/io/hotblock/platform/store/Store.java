package io.hotblock.platform.store;

import io.hotblock.platform.problem.CommandFailure;
import java.io.IOException;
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
    public static StorePool open(Path dataDir) {
        new Migrations(dataDir, "db/migration").apply();
        FilePath.register(new SyncedFilePath());
        try {
            // WRITE_DELAY=0 writes at each commit, not half a second later. The service closes the store itself,
            // after its last user.
            return new StorePool(
                    url(SyncedFilePath.SCHEME + ":" + dataDir.resolve(NAME))
                            + ";IFEXISTS=TRUE;WRITE_DELAY=0;LOCK_TIMEOUT=10000",
                    SyncedFilePath.callsIn(dataDir).health());
        } catch (IOException e) {
            throw CommandFailure.cannot("open the store in " + dataDir, e);
        }
    }

    /** For a look before the start, or beside the service. It changes no file, and fails while the service has the store open. */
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
