package io.hotblock.platform.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hotblock.platform.problem.CommandFailure;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.flywaydb.core.api.FlywayException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

class StoreTest {
    private static final int O_DSYNC = 0x1000;

    @TempDir
    Path folder;

    private Path file() {
        return folder.resolve("hotblock.mv.db");
    }

    private JdbcClient plainClient() {
        return JdbcClient.create(
                new DriverManagerDataSource(Store.url(folder.resolve(Store.NAME).toString()), Store.USER, ""));
    }

    @Test
    void aCommitIsInTheFileWhenItReturns(@TempDir Path snapshot) throws IOException {
        try (var store = Store.open(folder)) {
            var jdbc = JdbcClient.create(store);
            // Space is reused at once, as it is in a store that has run for a while.
            jdbc.sql("set retention_time 0").update();
            jdbc.sql("create table note (n int primary key, text varchar)").update();
            jdbc.sql("create table counter as select 0 as n").update();
            var random = new Random(1);
            for (var n = 1; n <= 30; n++) {
                jdbc.sql("insert into note values (?, ?)")
                        .params(n, "x".repeat(random.nextInt(3000)))
                        .update();
                jdbc.sql("update counter set n = ?").param(n).update();
                // The copy holds what a kill at this moment would leave.
                var copy = Files.createDirectory(snapshot.resolve("after-" + n));
                Files.copy(file(), copy.resolve(file().getFileName()));
                try (var survivor = Store.open(copy)) {
                    assertThat(JdbcClient.create(survivor)
                                    .sql("select n from counter")
                                    .query(Integer.class)
                                    .single())
                            .isEqualTo(n);
                }
            }
        }
    }

    @Test
    void anInterruptDoesNotCloseTheStore() throws Exception {
        try (var store = Store.open(folder);
                var connection = store.getConnection();
                var statement = connection.createStatement()) {
            statement.execute("create table counter (n int)");
            Thread.currentThread().interrupt();
            try {
                statement.execute("insert into counter values (1)");
            } finally {
                assertThat(Thread.interrupted()).isTrue();
            }
            assertThat(statement.executeUpdate("update counter set n = 2")).isEqualTo(1);
        }
    }

    @Test
    void everyWriteReachesTheDisk() throws IOException {
        try (var store = Store.open(folder)) {
            JdbcClient.create(store).sql("select 1").query().singleValue();
            assertThat(openFlags(file())).isNotEmpty().allMatch(flags -> (flags & O_DSYNC) != 0);
        }
    }

    private static List<Integer> openFlags(Path file) throws IOException {
        var flags = new ArrayList<Integer>();
        for (var descriptor : new File("/proc/self/fd").listFiles()) {
            if (descriptor.getCanonicalPath().equals(file.toRealPath().toString())) {
                var info = Files.readString(Path.of("/proc/self/fdinfo", descriptor.getName()));
                flags.add(Integer.parseInt(info.replaceAll("(?s).*?flags:\\s*(\\d+).*", "$1"), 8));
            }
        }
        return flags;
    }

    @Test
    void anUpgradeKeepsTheOldStoreAside() throws IOException {
        new Migrations(folder, "db/first").apply();
        plainClient().sql("insert into note values ('kept')").update();
        var before = Files.readAllBytes(file());
        new Migrations(folder, "db/second").apply();
        assertThat(folder.resolve("hotblock-schema-1.mv.db")).hasBinaryContent(before);
        assertThat(plainClient()
                        .sql("select text from note where author is null")
                        .query()
                        .singleValue())
                .isEqualTo("kept");
    }

    @Test
    void anUpgradeThatFailsHalfwayChangesNothing() throws IOException {
        new Migrations(folder, "db/first").apply();
        var before = Files.readAllBytes(file());
        assertThatThrownBy(new Migrations(folder, "db/broken")::apply).isInstanceOf(FlywayException.class);
        assertThat(file()).hasBinaryContent(before);
        new Migrations(folder, "db/second").apply();
        assertThat(plainClient().sql("select author from note").query().listOfRows())
                .isEmpty();
    }

    @Test
    void aNewerStoreIsRefusedUntouched() throws IOException {
        new Migrations(folder, "db/second").apply();
        assertRefusedUntouched("newer Hotblock (schema 2");
    }

    @Test
    void aDamagedOrEmptiedStoreIsRefusedUntouched() throws IOException {
        for (var content : List.of("no database".repeat(1000), "")) {
            Files.writeString(file(), content);
            assertRefusedUntouched("damaged");
        }
    }

    private void assertRefusedUntouched(String message) throws IOException {
        var before = Files.readAllBytes(file());
        assertThatThrownBy(new Migrations(folder, "db/first")::apply)
                .isInstanceOf(CommandFailure.class)
                .hasMessageContaining(message);
        assertThat(file()).hasBinaryContent(before);
    }
}
