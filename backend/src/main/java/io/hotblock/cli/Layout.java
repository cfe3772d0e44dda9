package io.hotblock.cli;

import io.hotblock.cli.client.TerminalText;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;

/** Lays the API's lists and objects out as aligned lines. */
final class Layout {
    private static final String GAP = "  ";
    private static final String FOR_PROGRAMS = "etag";

    /** {@code field} says how to word the value. */
    record Column(String header, String field, Function<JsonNode, JsonNode> value) {}

    private Layout() {}

    /** {@code path} is a field, or several with slashes between them. */
    static Column column(String header, String path) {
        return new Column(header, path.substring(path.lastIndexOf('/') + 1), row -> row.at("/" + path));
    }

    static Column computed(String header, Function<JsonNode, String> text) {
        return new Column(header, "", row -> JsonNodeFactory.instance.stringNode(text.apply(row)));
    }

    static Column state() {
        return computed(
                "STATE",
                row -> row.path("state").asString("") + (row.path("simulated").asBoolean(false) ? " (simulated)" : ""));
    }

    static List<String> table(JsonNode rows, TerminalFormats formats, List<Column> columns) {
        List<List<String>> cells = new ArrayList<>();
        cells.add(columns.stream().map(Column::header).toList());
        for (JsonNode row : rows) {
            cells.add(columns.stream()
                    .map(column -> formats.value(column.field(), column.value().apply(row)))
                    .toList());
        }
        return align(cells);
    }

    /** Every field that has a value, so that one which the API gains shows by itself. Lists of objects follow as tables. */
    static List<String> details(JsonNode object, TerminalFormats formats) {
        List<List<String>> pairs = new ArrayList<>();
        List<String> tables = new ArrayList<>();
        collect("", object, formats, pairs, tables);
        return Stream.concat(align(pairs).stream(), tables.stream()).toList();
    }

    private static void collect(
            String prefix, JsonNode object, TerminalFormats formats, List<List<String>> pairs, List<String> tables) {
        object.forEachEntry((field, value) -> {
            String name = prefix.isEmpty() || field.isEmpty()
                    ? field
                    : prefix + Character.toUpperCase(field.charAt(0)) + field.substring(1);
            if (field.equals(FOR_PROGRAMS)) {
                return;
            } else if (value.isObject()) {
                collect(name, value, formats, pairs, tables);
            } else if (value.path(0).isObject()) {
                tables.addAll(List.of("", TerminalFormats.label(name) + ":"));
                tables.addAll(table(
                        value,
                        formats,
                        value.get(0).propertyNames().stream()
                                .filter(inner -> !inner.equals(FOR_PROGRAMS))
                                .map(inner -> innerColumn(field, inner))
                                .toList()));
            } else if (!formats.value(field, value).equals(TerminalFormats.NOTHING)) {
                pairs.add(List.of(TerminalFormats.label(name), formats.value(field, value)));
            }
        });
    }

    private static Column innerColumn(String list, String field) {
        if (list.equals("members") && field.equals("id")) {
            return new Column("DISK", "disks", row -> row.path(field));
        }
        return column(TerminalFormats.label(field).toUpperCase(Locale.ROOT), field);
    }

    static List<String> align(List<List<String>> cells) {
        List<List<String>> rows = cells.stream()
                .map(row -> row.stream().map(TerminalText::safe).toList())
                .toList();
        Map<Integer, Integer> widths = new HashMap<>();
        rows.forEach(row -> IntStream.range(0, row.size())
                .forEach(place -> widths.merge(place, row.get(place).length(), Math::max)));
        return rows.stream()
                .map(row -> IntStream.range(0, row.size())
                        .mapToObj(place -> row.get(place)
                                + " ".repeat(widths.get(place) - row.get(place).length()))
                        .collect(Collectors.joining(GAP))
                        .stripTrailing())
                .toList();
    }
}
