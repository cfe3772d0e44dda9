package io.hotblock.upkeep;

import java.util.function.Consumer;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import org.springframework.transaction.support.TransactionTemplate;

/** Writes to the store that a power cut must not undo, since the disks' labels change next. */
@Component
public class Records {
    private final JdbcClient jdbc;
    private final TransactionTemplate transaction;

    Records(JdbcClient jdbc, TransactionTemplate transaction) {
        this.jdbc = jdbc;
        this.transaction = transaction;
    }

    public JdbcClient.StatementSpec read(String sql) {
        return jdbc.sql(sql);
    }

    /** Makes all of the changes or none, durably: by itself H2 does not flush a commit. */
    public void write(Consumer<JdbcClient> changes) {
        transaction.executeWithoutResult(status -> changes.accept(jdbc));
        jdbc.sql("checkpoint sync").update();
    }
}
