package io.hotblock.monitoring.support.collect;

import java.sql.Array;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.support.JdbcUtils;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/**
 * What the store remembers, for when the API's views hang on the engine or there is no service. Only the columns that
 * are named here are given. The schema may be of any version, so one that is absent is passed over.
 */
final class StoredTables {
    private static final Set<String> JSON_COLUMNS =
            Set.of("cache", "rbd", "raid_groups", "members", "scrub", "error", "content");

    private record Table(String key, String source, String columns) {}

    private static final Table DISKS = new Table(
            "disks", "disk", "id path kind media size_bytes model serial hardware_id simulated use_role use_name");
    private static final List<Table> CONFIGURATION = List.of(
            new Table("schema", "\"flyway_schema_history\"", "version success installed_on"),
            new Table("license", "license", "serial evaluation_expires"),
            DISKS,
            new Table("pools", "pool", "id name raid capacity_bytes raid_groups members scrub leaving_group"),
            new Table("poolRepairs", "pool_repairs", "pool_id content"),
            new Table("moves", "virtual_disk_move", "virtual_disk_id pool_id"),
            new Table(
                    "virtualDisks",
                    "virtual_disk",
                    "id name export_name size_bytes pool_id adopted_disk_id exclusive thin cache rbd"),
            new Table("snapshotLocks", "snapshot_lock", "virtual_disk_id locked_until_millis"),
            new Table("sharedCaches", "shared_cache", "id name mirror size_bytes disks growth_pending"),
            new Table("cacheConversions", "cache_conversion", "virtual_disk_id content"),
            new Table("defaultCaches", "default_cache", "pool_id content"),
            new Table("awaitedCaches", "awaited_cache", "virtual_disk_id pool_id"),
            new Table(
                    "exports",
                    "export",
                    "virtual_disk_id protocols allow read_only initiators require_tls durable_writes chap_user"),
            new Table("users", "account", "name role"));

    private StoredTables() {}

    static void configuration(Callable<Connection> store, CollectorOutput output) throws Exception {
        try (Connection connection = store.call()) {
            for (Table table : CONFIGURATION) {
                output.put(table.key(), output.attempt(table.key(), () -> rows(connection, table)));
            }
        }
    }

    static List<JsonNode> disks(Callable<Connection> store) throws Exception {
        return rows(store, DISKS);
    }

    static List<JsonNode> jobs(Callable<Connection> store) throws Exception {
        String columns = "id kind subject state progress error created started ended";
        return rows(store, new Table("jobs", "job order by sequence desc limit 1000", columns));
    }

    /** Of a table whose JSON holds the API's own, at {@code pointer}. */
    static List<JsonNode> entries(Callable<Connection> store, String table, String pointer) throws Exception {
        return rows(store, new Table(table, table + " order by id desc limit 1000", "content")).stream()
                .map(row -> row.path("content").at(pointer))
                .toList();
    }

    private static List<JsonNode> rows(Callable<Connection> store, Table table) throws Exception {
        try (Connection connection = store.call()) {
            return rows(connection, table);
        }
    }

    private static List<JsonNode> rows(Connection connection, Table table) throws SQLException {
        List<String> allowed = List.of(table.columns().split(" ", -1));
        List<JsonNode> rows = new ArrayList<>();
        try (var statement = connection.createStatement();
                ResultSet found = statement.executeQuery("select * from " + table.source())) {
            while (found.next()) {
                ObjectNode row = JsonMapper.shared().createObjectNode();
                for (int i = 1; i <= found.getMetaData().getColumnCount(); i++) {
                    String column = found.getMetaData().getColumnName(i).toLowerCase(Locale.ROOT);
                    if (allowed.contains(column)) {
                        row.set(
                                JdbcUtils.convertUnderscoreNameToPropertyName(column),
                                value(column, found.getObject(i)));
                    }
                }
                rows.add(row);
            }
        }
        return rows;
    }

    private static JsonNode value(String column, @Nullable Object value) throws SQLException {
        if (value instanceof String text && JSON_COLUMNS.contains(column)) {
            return JsonMapper.shared().readTree(text);
        }
        Object plain = value instanceof OffsetDateTime time ? time.toInstant() : value;
        return JsonMapper.shared().valueToTree(plain instanceof Array array ? array.getArray() : plain);
    }
}
