package io.hotblock.monitoring.support.findings;

import io.hotblock.monitoring.support.collect.Contents;
import io.hotblock.monitoring.support.collect.Evidence;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.MissingNode;

/** Looks things up in the evidence, any part of which may be missing, and puts figures into words. */
final class Facts {
    private static final List<String> UNITS = List.of("B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB");
    private static final int MOST_LISTED = 5;

    private Facts() {}

    static String text(JsonNode node, String field) {
        return node.path(field).asString("");
    }

    static double number(JsonNode node, String field) {
        return node.path(field).asDouble(0);
    }

    static boolean flag(JsonNode node, String field) {
        return node.path(field).asBoolean(false);
    }

    static JsonNode find(Evidence evidence, String file, String field, JsonNode value) {
        return evidence.json(file)
                .valueStream()
                .filter(row -> row.path(field).equals(value))
                .findAny()
                .orElse(MissingNode.getInstance());
    }

    static boolean isWithin(Duration age, JsonNode time, Evidence evidence) {
        return time.isString() && Instant.parse(time.asString()).plus(age).isAfter(evidence.time());
    }

    /** Marks a text as coming from the appliance, so that it is cleaned. */
    static JsonNode quoted(String text) {
        return JsonNodeFactory.instance.stringNode(text);
    }

    /** All that is needed to pull the right drive. */
    static String disk(Evidence evidence, Report report, JsonNode id) {
        JsonNode viewed = find(evidence, Contents.DISKS, "id", id);
        JsonNode disk = Stream.concat(
                        Stream.of(viewed),
                        evidence.json(Contents.STORED).path("disks").valueStream())
                .filter(each -> each.path("id").equals(id))
                .findFirst()
                .orElse(viewed);
        var facts = new StringBuilder(
                report.fill("{} ({}", disk.path("path"), text(disk, "media").toUpperCase(Locale.ROOT)));
        for (String field : List.of("model", "serial", "bay")) {
            facts.append(disk.hasNonNull(field) ? report.fill(", {} {}", field, disk.path(field)) : "");
        }
        facts.append(flag(disk, "simulated") ? ", simulated" : "");
        JsonNode owner = disk.has("usedBy") ? disk.at("/usedBy/name") : disk.path("useName");
        if (owner.isString()) {
            String role = disk.at("/usedBy/role").asString(text(disk, "useRole").toLowerCase(Locale.ROOT));
            facts.append(report.fill(", {} disk of {}", role, owner));
        }
        return facts + report.fill(", id {})", id);
    }

    /** The first few that differ, and how many more there are. */
    static String few(Stream<String> items) {
        List<String> all = items.distinct().toList();
        return all.size() <= MOST_LISTED
                ? String.join(", ", all)
                : String.join(", ", all.subList(0, MOST_LISTED)) + ", and " + (all.size() - MOST_LISTED) + " more";
    }

    static String time(JsonNode instant) {
        return instant.asString("").replaceFirst("\\.\\d+Z$", "Z");
    }

    static String size(double bytes) {
        int unit = 0;
        double amount = bytes;
        for (; amount >= 1024 && unit < UNITS.size() - 1; unit++) {
            amount /= 1024;
        }
        return String.format(Locale.ROOT, unit == 0 ? "%.0f %s" : "%.1f %s", amount, UNITS.get(unit));
    }

    static String percent(double share) {
        return Math.round(100 * share) + "%";
    }

    static String millis(double micros) {
        return String.format(Locale.ROOT, "%.2f ms", micros / 1000);
    }
}
