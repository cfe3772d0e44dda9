package io.hotblock.monitoring.support.findings;

import static io.hotblock.monitoring.support.findings.Facts.flag;
import static io.hotblock.monitoring.support.findings.Facts.number;
import static io.hotblock.monitoring.support.findings.Facts.quoted;
import static io.hotblock.monitoring.support.findings.Facts.size;
import static io.hotblock.monitoring.support.findings.Facts.text;

import io.hotblock.monitoring.support.collect.Contents;
import io.hotblock.monitoring.support.collect.Evidence;
import io.hotblock.monitoring.support.findings.Report.Weight;
import io.hotblock.platform.log.LogFolder;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/** Why the service itself is, or was, down: from its logs, its data folder and the kernel's log. */
record ServiceTroubles(Evidence evidence, Report report, boolean byService) {
    private static final double NEARLY_FULL_BYTES = 32 << 20;
    private static final Duration LATELY = Duration.ofDays(7);
    private static final Pattern KERNEL_TROUBLE = Pattern.compile(
            "I/O error|critical (medium|target) error|Medium Error|hard resetting link|timeout, (aborting|reset)"
                    + "|Device offlined|blocked for more than|Out of memory|Hardware Error|Link is Down");

    void find() {
        if (byService) {
            ending("The previous run", evidence.text(Contents.PREVIOUS_RUN), Weight.WARNING);
        } else {
            ending("The last run", evidence.text(Contents.LOG), Weight.PROBLEM);
        }
        if (evidence.json(Contents.STORED).isMissingNode()) {
            report.problem("The store cannot be read. {}", quoted(String.join(" ", evidence.gaps(Contents.STORED))));
        }
        dataFolder();
        evidence.rows(Contents.CRASHES).stream()
                .filter(crash -> Facts.isWithin(LATELY, crash.path("time"), evidence))
                .forEach(crash -> report.warning(
                        "The JVM crashed at {}; see {} in {}.",
                        Facts.time(crash.path("time")),
                        text(crash, "file"),
                        Contents.CRASHES));
        String log = byService ? Contents.RECENT_LOG : Contents.LOG;
        matches(log, Pattern.compile("^\\S+ ERROR (?!" + LogFolder.START_FAILED + ")"), "errors");
        matches(Contents.KERNEL_LOG, KERNEL_TROUBLE, "lines about disks, links or memory in trouble");
    }

    private void ending(String run, String log, Weight ofFailure) {
        List<String> lines = log.substring(Math.max(0, log.lastIndexOf(LogFolder.STARTING)))
                .lines()
                .toList();
        if (lines.isEmpty()) {
            return;
        }
        String failure = last(lines, LogFolder.START_FAILED);
        String stop = last(lines, LogFolder.STOPPED);
        if (!failure.isEmpty()) {
            String[] parts = failure.split(" .*?" + LogFolder.START_FAILED, 2);
            report.add(
                    ofFailure, "{} failed to start, at {}: {}", run, quoted(parts[0]), quoted(parts[parts.length - 1]));
        } else if (stop.isEmpty()) {
            report.add(
                    ofFailure,
                    "{} logged no clean stop: it {}was killed, crashed, ran out of memory or lost power. Its last line: {}",
                    run,
                    byService ? "" : "hangs, ",
                    quoted(lines.get(lines.size() - 1)));
        } else if (!byService) {
            report.problem("Hotblock was stopped at {}, and has logged no start since.", quoted(stop.split(" ", 2)[0]));
        }
    }

    private static String last(List<String> lines, String part) {
        return lines.stream().filter(line -> line.contains(part)).reduce("", (earlier, later) -> later);
    }

    private void dataFolder() {
        JsonNode folder = evidence.json(Contents.DATA_FOLDER);
        if (!folder.has("freeBytes")) {
            report.problem(
                    "The data folder cannot be read. {}",
                    quoted(String.join(" ", evidence.gaps(Contents.DATA_FOLDER))));
        } else if (flag(folder, "readOnly")) {
            report.problem("The data folder's file system is read-only.");
        } else if (number(folder, "freeBytes") < NEARLY_FULL_BYTES) {
            report.problem(
                    "The data folder has only {} free. Hosts' I/O goes on, but changes and starts may fail.",
                    size(number(folder, "freeBytes")));
        }
        if (evidence.json(Contents.LOG).isMissingNode()) {
            report.warning("The log file cannot be read. {}", quoted(String.join(" ", evidence.gaps(Contents.LOG))));
        }
        JsonNode log = evidence.json(Contents.PROCESS).path("log");
        if (number(log, "lostLines") > 0) {
            report.warning(
                    "{} lines did not reach the log file ({}); {} has the newest.",
                    log.path("lostLines").asLong(),
                    log.path("error"),
                    Contents.RECENT_LOG);
        }
    }

    private void matches(String file, Pattern pattern, String what) {
        List<String> found =
                evidence.text(file).lines().filter(pattern.asPredicate()).toList();
        if (!found.isEmpty()) {
            report.note("{} has {} {}. The last: {}", file, found.size(), what, quoted(found.get(found.size() - 1)));
        }
    }
}
