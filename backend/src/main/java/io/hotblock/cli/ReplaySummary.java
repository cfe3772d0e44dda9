package io.hotblock.cli;

import static io.hotblock.cli.InspectionReport.size;

import io.hotblock.client.TerminalText;
import io.hotblock.replay.TraceReplay;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import tools.jackson.databind.JsonNode;

/** A replay's report, for people. */
final class ReplaySummary {
    private final List<String> lines = new ArrayList<>();

    private ReplaySummary() {}

    static List<String> of(String ioType, JsonNode report) {
        var summary = new ReplaySummary();
        summary.figures(ioType, report);
        if (report.hasNonNull("advice")) {
            summary.advice(report.get("advice"));
        }
        return summary.lines.stream().map(TerminalText::safe).toList();
    }

    private void figures(String ioType, JsonNode report) {
        row("Trace", report.required("traceFormat").asString());
        List<String> devices =
                report.required("devices").valueStream().map(JsonNode::asString).toList();
        if (devices.size() > 1) {
            row("Devices", TraceReplay.some(devices) + " (kept apart, in one cache; --device chooses one)");
        } else if (devices.size() == 1) {
            row("Device", devices.get(0));
        }
        row(
                "Cache",
                bytes(report, "capacityBytes") + ", " + ioType + ", cold at the start, holding "
                        + bytes(report, "cachedBytes") + " at the end");
        row("Reads", bytes(report, "readBytes") + " in " + count(report, "readRequests") + " requests");
        row("Writes", bytes(report, "writeBytes") + " in " + count(report, "writeRequests") + " requests");
        row(
                "Read hits",
                percent(report) + " (" + bytes(report, "readHitBytes") + ", of which "
                        + bytes(report, "prefetchHitBytes") + " by prefetch)");
        row("SSD writes", bytes(report, "ssdWriteBytes"));
        row("Hard disk reads", bytes(report, "backingReadBytes"));
        row(
                "Hard disk time",
                seconds(report, "simulatedHardDiskSeconds") + ", simulated: one disk, 4 ms a seek, 150 MB/s");
    }

    private void advice(JsonNode advice) {
        lines.add("");
        row("Footprint", "about " + bytes(advice, "footprintBytes"));
        if (!advice.required("predictions").isEmpty()) {
            lines.add("");
            columns("I/O type", "Cache", "Read hits", "SSD writes", "Simulated disk time");
            for (JsonNode each : advice.required("predictions")) {
                columns(
                        each.required("ioType").asString(),
                        bytes(each, "cacheBytes"),
                        percent(each),
                        bytes(each, "ssdWriteBytes"),
                        seconds(each, "hardDiskSeconds"));
            }
            lines.add("");
        }
        JsonNode best = advice.path("recommended");
        row(
                "Recommended",
                best.isObject()
                        ? bytes(best, "cacheBytes") + ", "
                                + best.required("ioType").asString() + ", for about " + percent(best) + " read hits"
                        : "no cache, since hardly any read would hit");
    }

    private void row(String label, String value) {
        lines.add("%-16s %s".formatted(label, value));
    }

    private void columns(String ioType, String cache, String hits, String writes, String time) {
        lines.add("%-12s %11s %10s %11s %20s".formatted(ioType, cache, hits, writes, time));
    }

    private static String bytes(JsonNode figures, String field) {
        return size(figures.required(field).asLong());
    }

    private static String count(JsonNode figures, String field) {
        return String.format(Locale.ROOT, "%,d", figures.required(field).asLong());
    }

    private static String seconds(JsonNode figures, String field) {
        return String.format(Locale.ROOT, "%,.1f s", figures.required(field).asDouble());
    }

    private static String percent(JsonNode figures) {
        return String.format(
                Locale.ROOT, "%.1f%%", 100 * figures.required("hitRatio").asDouble());
    }
}
