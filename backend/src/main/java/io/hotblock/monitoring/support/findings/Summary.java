package io.hotblock.monitoring.support.findings;

import static io.hotblock.monitoring.support.findings.Facts.millis;
import static io.hotblock.monitoring.support.findings.Facts.number;
import static io.hotblock.monitoring.support.findings.Facts.percent;
import static io.hotblock.monitoring.support.findings.Facts.quoted;
import static io.hotblock.monitoring.support.findings.Facts.size;
import static io.hotblock.monitoring.support.findings.Facts.text;

import io.hotblock.monitoring.support.collect.Contents;
import io.hotblock.monitoring.support.collect.Evidence;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The first file of a bundle: findings, then the appliance at a glance, then what could not be collected. */
public final class Summary {
    private static final int MAX_LINES_A_SECTION = 300;

    private final Evidence evidence;
    private final UnaryOperator<String> clean;
    private final Report words;
    private final StringBuilder page = new StringBuilder();

    private Summary(Evidence evidence, UnaryOperator<String> clean) {
        this.evidence = evidence;
        this.clean = clean;
        words = new Report(clean);
    }

    /**
     * Words all of it.
     *
     * @param noService why the service did not make the bundle; null if it did
     * @param gaps what is missing from each file, already cleaned
     */
    public static String of(
            Evidence evidence,
            UnaryOperator<String> clean,
            boolean masked,
            @Nullable String noService,
            Map<String, List<String>> gaps) {
        var summary = new Summary(evidence, clean);
        summary.heading(masked, noService == null);
        Report offline = summary.findings(report -> {
            if (noService != null) {
                report.problem("The service did not make this bundle. {}", quoted(noService));
            }
            new Outages(evidence, report).find();
            new ServiceTroubles(evidence, report, noService == null).find();
        });
        Report slow = summary.findings(report -> {
            if (noService != null) {
                report.note("Without the service there are no statistics.");
            }
            new Slowness(evidence, report).find();
        });
        boolean slowFirst = slow.hasProblem() && !offline.hasProblem();
        for (Report report : slowFirst ? List.of(slow, offline) : List.of(offline, slow)) {
            summary.section(report.equals(slow) ? "If it is slow" : "If it is offline", report.lines());
        }
        summary.section(
                noService == null ? "Active alerts" : "Alerts that were active last",
                summary.findings(summary::alerts).lines());
        if (noService == null) {
            summary.section("Virtual disks, since the start", summary.virtualDisks());
        }
        List<String> missing = new ArrayList<>();
        gaps.forEach(
                (file, reasons) -> reasons.forEach(why -> missing.add(file + ": " + why.replaceAll("\\p{C}", " "))));
        summary.section("Not collected", missing);
        return summary.page.toString();
    }

    private void heading(boolean masked, boolean byService) {
        JsonNode versions = evidence.json(Contents.VERSIONS);
        JsonNode machine = evidence.json(Contents.MACHINE);
        JsonNode system = evidence.json(Contents.SYSTEM);
        JsonNode stored = evidence.json(Contents.STORED);
        List<String> lines = new ArrayList<>();
        lines.add(words.fill(
                "Made at {}{}.",
                evidence.time().truncatedTo(ChronoUnit.SECONDS),
                masked ? ", with names, serials and addresses masked" : ""));
        lines.add(words.fill(
                "Hotblock {} on {}: {}, Linux {}, {} cores, {} of memory.",
                text(versions, "hotblock"),
                machine.path("hostName"),
                versions.path("system"),
                text(versions, "kernel"),
                machine.path("cores").asInt(0),
                size(number(machine.path("memoryKib"), "MemTotal") * 1024)));
        if (byService && system.isObject()) {
            lines.add(words.fill(
                    "Running since {}, with I/O through {}. Licence: {}.",
                    Facts.time(system.path("started")),
                    text(system, "ioPath"),
                    text(evidence.json(Contents.LICENSE), "state")));
        }
        if (stored.isObject()) {
            lines.add(words.fill(
                    "Serial {}. Disks: {}. Pools: {}. Virtual disks: {}.",
                    stored.at("/license/0/serial"),
                    stored.path("disks").size(),
                    stored.path("pools").size(),
                    stored.path("virtualDisks").size()));
        }
        if (evidence.rows(Contents.DISKS).stream().anyMatch(disk -> Facts.flag(disk, "simulated"))) {
            lines.add("Some disks are simulated, and so are their figures.");
        }
        section("Hotblock support bundle", lines);
    }

    private void alerts(Report report) {
        for (JsonNode alert : evidence.rows(Contents.ALERTS)) {
            if (!alert.hasNonNull("clearedAt")) {
                report.add(
                        text(alert, "severity").equals("critical") ? Report.Weight.PROBLEM : Report.Weight.WARNING,
                        "Since {}: {} {}",
                        Facts.time(alert.path("raisedAt")),
                        alert.path("message"),
                        alert.path("remedy"));
            }
        }
    }

    private List<String> virtualDisks() {
        return evidence.rows(Contents.VIRTUAL_DISKS).stream()
                .map(this::virtualDisk)
                .toList();
    }

    private String virtualDisk(JsonNode disk) {
        JsonNode name = disk.path("name");
        JsonNode cache = disk.path("cache");
        JsonNode counts = Facts.find(evidence, Contents.STATISTICS, "virtualDisk", name);
        String line = words.fill(
                "{} (id {}): {}, {}, {}; connections: {}.",
                name,
                disk.path("id"),
                text(disk, "state"),
                size(number(disk, "sizeBytes")),
                cache.isObject()
                        ? words.fill(
                                "{} {} cache of {}",
                                text(cache, "ioType"),
                                text(cache, "mode"),
                                size(number(cache, "capacityBytes")))
                        : "no cache",
                Facts.find(evidence, Contents.CONNECTIONS, "virtualDisk", name)
                        .path("connections")
                        .size());
        return counts.isMissingNode()
                ? line
                : line + "\n  "
                        + words.fill(
                                "Read {} ({} hits; median {}, p99 {}). Wrote {} (median {}, p99 {}).",
                                size(number(counts, "readBytes")),
                                percent(number(counts, "readHitBytes") / Math.max(1, number(counts, "readBytes"))),
                                millis(number(counts.path("readLatency"), "p50Micros")),
                                millis(number(counts.path("readLatency"), "p99Micros")),
                                size(number(counts, "writeBytes")),
                                millis(number(counts.path("writeLatency"), "p50Micros")),
                                millis(number(counts.path("writeLatency"), "p99Micros")));
    }

    /** Evidence of a form that nobody foresaw must not cost the bundle. */
    private Report findings(Consumer<Report> finder) {
        var report = new Report(clean);
        try {
            finder.accept(report);
        } catch (RuntimeException e) {
            report.warning("These findings are incomplete: {}", quoted(e.toString()));
        }
        return report;
    }

    private void section(String title, List<String> lines) {
        page.append(page.isEmpty() ? "" : "\n")
                .append(title)
                .append('\n')
                .append("=".repeat(title.length()))
                .append('\n');
        lines.stream()
                .limit(MAX_LINES_A_SECTION)
                .forEach(line -> page.append(line).append('\n'));
        if (lines.isEmpty()) {
            page.append("Nothing to report.\n");
        } else if (lines.size() > MAX_LINES_A_SECTION) {
            page.append("And %d more.\n".formatted(lines.size() - MAX_LINES_A_SECTION));
        }
    }
}
