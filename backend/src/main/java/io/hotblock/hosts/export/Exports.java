package io.hotblock.hosts.export;

import io.hotblock.platform.store.ConfigTables;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/** The tables of exports, and their copy in memory. Reading never blocks. */
@Component
class Exports {

    private final ConfigTables tables;
    private final Map<UUID, ExportVersion> versions = new ConcurrentHashMap<>();
    private final AtomicLong changes = new AtomicLong();

    Exports(ConfigTables tables) {
        this.tables = tables;
        tables.read("select * from export_revision").query((ResultSet row) -> {
            versions.put(
                    row.getObject("virtual_disk_id", UUID.class),
                    new ExportVersion(
                            null,
                            row.getLong("revision"),
                            row.getLong("secrets_revision"),
                            row.getBoolean("from_pool")));
        });
        tables.read("select * from export").query((ResultSet row) -> {
            UUID id = row.getObject("virtual_disk_id", UUID.class);
            versions.put(id, of(id).withRules(readRules(row)));
        });
    }

    Map<UUID, ExportVersion> all() {
        return Map.copyOf(versions);
    }

    ExportVersion of(UUID virtualDisk) {
        return versions.getOrDefault(virtualDisk, ExportVersion.NONE);
    }

    void save(UUID id, ExportVersion version) {
        tables.write(jdbc -> {
            jdbc.sql("merge into export_revision key (virtual_disk_id) values (?, ?, ?, ?)")
                    .params(id, version.revision(), version.secretsRevision(), version.fromPool())
                    .update();
            if (version.rules() == null) {
                jdbc.sql("delete from export where virtual_disk_id = ?")
                        .param(id)
                        .update();
            } else {
                write(jdbc, id, version.rules());
            }
        });
        keep(id, version);
    }

    /** In memory alone. */
    void keep(UUID id, ExportVersion version) {
        versions.put(id, version);
        changes.incrementAndGet();
    }

    /** How many there have been since the start. */
    long changes() {
        return changes.get();
    }

    /** Its rows went with the virtual disk's. */
    void forget(UUID id) {
        versions.remove(id);
    }

    private static void write(JdbcClient jdbc, UUID id, ExportRules rules) {
        jdbc.sql("merge into export key (virtual_disk_id) values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")
                .params(id, names(rules.protocols()), rules.cidrs().toArray(String[]::new), rules.readOnly())
                .param(rules.initiators().toArray(String[]::new))
                .params(columns(rules.chap()))
                .params(columns(rules.mutualChap()))
                .param(rules.requireTls())
                .param(names(rules.durableWrites()))
                .update();
    }

    private static String[] names(List<Protocol> protocols) {
        return protocols.stream().map(Protocol::name).toArray(String[]::new);
    }

    private static Object[] columns(@Nullable ChapAccount account) {
        return account == null ? new Object[2] : new Object[] {account.user(), account.secret()};
    }

    private static @Nullable ChapAccount readAccount(ResultSet row, String prefix) throws SQLException {
        String user = row.getString(prefix + "_user");
        return user == null ? null : new ChapAccount(user, row.getString(prefix + "_secret"));
    }

    static ExportRules readRules(ResultSet row) throws SQLException {
        return new ExportRules(
                texts(row, "protocols").map(Protocol::valueOf).toList(),
                texts(row, "allow").map(Network::parse).toList(),
                row.getBoolean("read_only"),
                row.getBoolean("require_tls"),
                texts(row, "durable_writes").map(Protocol::valueOf).toList(),
                texts(row, "initiators").toList(),
                readAccount(row, "chap"),
                readAccount(row, "mutual_chap"));
    }

    private static Stream<String> texts(ResultSet row, String column) throws SQLException {
        return Arrays.stream(row.getObject(column, String[].class));
    }
}
