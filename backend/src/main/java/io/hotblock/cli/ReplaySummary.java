package io.hotblock.cli;

import static io.hotblock.cli.TerminalFormats.size;

import io.hotblock.caching.replay.TraceReplay;
import io.hotblock.cli.client.TerminalText;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import tools.jackson.databind.JsonNode;

/** A replay's report, for people. */
final class ReplaySummary {
    private final List<String> lines = new ArrayList<>();

    private ReplaySummary() {}

    static List<String> of(String kind, JsonNode report) {
        var summary = new ReplaySummary();
        summary.figures(kind, report);
        if (report.hasNonNull("advice")) {
            summary.advice(report.get("advice"));
        }
        return summary.lines.stream().map(TerminalText::safe).toList();
    }

    private void figures(String kind, JsonNode report) {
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
                bytes(report, "capacityBytes") + ", " + kind + ", cold at the start, holding "
                        + bytes(report, "cachedBytes") + " at the end");
        row("Reads", bytes(report, "readBytes") + " in " + count(report, "readRequests") + " requests");
        row("Writes", bytes(report, "writeBytes") + " in " + count(report, "writeRequests") + " requests");
        row(
                "Read hits",
                percent(report, "hitRatio") + " (" + bytes(report, "readHitBytes") + ", of which "
                        + bytes(report, "prefetchHitBytes") + " by prefetch)");
        row("SSD writes", bytes(report, "ssdWriteBytes"));
        row("Hard disk reads", bytes(report, "backingReadBytes"));
        row("Hard disk writes", bytes(report, "backingWriteBytes"));
        row(
                "Hard disk time",
                seconds(report, "simulatedHardDiskSeconds") + ", simulated: one disk, 4 ms a seek, 150 MB/s");
    }

    private void advice(JsonNode advice) {
        lines.add("");
        row("Footprint", "about " + bytes(advice, "footprintBytes"));
        predictions("Write-through", advice.required("predictions"));
        predictions("Write-back", advice.required("writeBackPredictions"));
        lines.add("");
        JsonNode best = advice.path("recommended");
        row(
                "Recommended",
                best.isObject() ? choice(best) : "no write-through cache, since it would save hardly any time");
        if (advice.hasNonNull("writeBackRecommended")) {
            row("In write-back", choice(advice.get("writeBackRecommended")));
        }
    }

    private void predictions(String mode, JsonNode predictions) {
        if (!predictions.isEmpty()) {
            lines.add("");
            columns(mode, "Cache", "Read hits", "SSD writes", "Simulated disk time");
        }
        for (JsonNode each : predictions) {
            columns(
                    each.required("ioType").asString(),
                    bytes(each, "cacheBytes"),
                    hits(each),
                    bytes(each, "ssdWriteBytes"),
                    seconds(each, "hardDiskSeconds"));
        }
    }

    private static String choice(JsonNode best) {
        return "%s, %s, for %s of the disk time without a cache, and %s read hits"
                .formatted(
                        bytes(best, "cacheBytes"),
                        best.required("ioType").asString(),
                        percent(best, "timeShare"),
                        hits(best));
    }

    private static String hits(JsonNode prediction) {
        String lowest = percent(prediction, "lowestHitRatio");
        String highest = percent(prediction, "highestHitRatio");
        return lowest.equals(highest) ? lowest : lowest + " to " + highest;
    }

    private void row(String label, String value) {
        lines.add("%-16s %s".formatted(label, value));
    }

    private void columns(String ioType, String cache, String hits, String writes, String time) {
        lines.add("%-13s %11s %15s %11s %20s".formatted(ioType, cache, hits, writes, time));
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

    private static String percent(JsonNode figures, String field) {
        return String.format(
                Locale.ROOT, "%.1f%%", 100 * figures.required(field).asDouble());
    }
}
