package io.hotblock.platform.store;

import java.util.function.Consumer;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import org.springframework.transaction.support.TransactionTemplate;

/** The tables of disks, pools and virtual disks. */
@Component
public class ConfigTables {
    private final JdbcClient jdbc;
    private final TransactionTemplate transaction;

    ConfigTables(JdbcClient jdbc, TransactionTemplate transaction) {
        this.jdbc = jdbc;
        this.transaction = transaction;
    }

    public JdbcClient.StatementSpec read(String sql) {
        return jdbc.sql(sql);
    }

    /** Makes all of the changes or none. They are durable when it returns, so the labels may change next. */
    public void write(Consumer<JdbcClient> changes) {
        transaction.executeWithoutResult(status -> changes.accept(jdbc));
    }
}
