package io.hotblock.platform.store;

import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;

import io.hotblock.platform.problem.CommandFailure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Arrays;
import org.flywaydb.core.Flyway;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/**
 * Brings the store to this version's schema. H2 cannot roll a change of schema back, so Flyway works on a draft, which
 * takes the store's place only when it is complete.
 */
final class Migrations {
    private static final Logger log = LoggerFactory.getLogger(Migrations.class);
    private static final String SUFFIX = ".mv.db";
    private static final String DRAFT = "draft";

    private final Path dataDir;
    private final Path store;
    private final String scripts;

    /** {@code scripts} is a folder on the class path. */
    Migrations(Path dataDir, String scripts) {
        this.dataDir = dataDir;
        this.store = Store.file(dataDir);
        this.scripts = scripts;
    }

    void apply() {
        try {
            if (Files.exists(store)) {
                upgrade(storedVersion(), latestVersion());
            } else {
                migrate();
            }
        } catch (IOException e) {
            throw CommandFailure.cannot("prepare the store " + store, e);
        } catch (SQLException e) {
            throw new CommandFailure(
                    "Cannot open the store %s, which is damaged or from a newer Hotblock. It was left untouched. %s"
                            .formatted(store, e.getMessage()),
                    e);
        }
    }

    private void upgrade(int stored, int latest) throws IOException, SQLException {
        if (stored > latest) {
            throw new CommandFailure(("The store %s is from a newer Hotblock (schema %d; this one knows up to %d). "
                            + "It was left untouched. Run the newer version.")
                    .formatted(store, stored, latest));
        }
        if (!Files.isWritable(store)) {
            throw new CommandFailure(
                    "The store %s is not writable for user %s.".formatted(store, System.getProperty("user.name")));
        }
        if (stored < latest) {
            var aside = dataDir.resolve("%s-schema-%d%s".formatted(Store.NAME, stored, SUFFIX));
            DurableFiles.replace(newDraft(), aside);
            migrate();
            log.info("Upgraded the store from schema {} to {}; the old one is kept as {}", stored, latest, aside);
        }
    }

    private void migrate() throws IOException, SQLException {
        var draft = newDraft();
        try (var connection =
                DriverManager.getConnection(Store.url("file:" + dataDir.resolve(DRAFT)), Store.USER, "")) {
            Flyway.configure()
                    .dataSource(new SingleConnectionDataSource(connection, true))
                    .locations("classpath:" + scripts)
                    .load()
                    .migrate();
        }
        DurableFiles.replace(draft, store);
    }

    private Path newDraft() throws IOException {
        var draft = dataDir.resolve(DRAFT + SUFFIX);
        Files.deleteIfExists(draft);
        if (Files.exists(store)) {
            Files.copy(store, draft, COPY_ATTRIBUTES);
        } else {
            DurableFiles.createPrivate(draft);
        }
        return draft;
    }

    /** Opens the store read-only, because merely opening it for writing changes the file. */
    private int storedVersion() throws SQLException {
        try (var connection = Store.openReadOnly(dataDir);
                var statement = connection.createStatement();
                var row =
                        statement.executeQuery("select max(cast(\"version\" as int)) from \"flyway_schema_history\"")) {
            row.next();
            return row.getInt(1);
        }
    }

    /** Read from the scripts' names, so that an ordinary start need not load Flyway. */
    private int latestVersion() throws IOException {
        return Arrays.stream(new PathMatchingResourcePatternResolver().getResources("classpath:" + scripts + "/V*.sql"))
                .map(Resource::getFilename)
                .mapToInt(name -> Integer.parseInt(name.substring(1, name.indexOf("__"))))
                .max()
                .orElseThrow();
    }
}
