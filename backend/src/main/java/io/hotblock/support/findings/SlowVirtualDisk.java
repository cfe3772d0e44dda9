package io.hotblock.support.findings;

import static io.hotblock.support.findings.Facts.millis;
import static io.hotblock.support.findings.Facts.number;
import static io.hotblock.support.findings.Facts.percent;
import static io.hotblock.support.findings.Facts.size;
import static io.hotblock.support.findings.Facts.text;

import io.hotblock.support.collect.Contents;
import io.hotblock.support.collect.Evidence;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Why one virtual disk may be slow: its cache, and the way in which it writes. */
final class SlowVirtualDisk {
    /** Less traffic than this says nothing. */
    private static final double ENOUGH_BYTES = 1 << 20;

    private static final double LOW_HIT_RATIO = 0.6;
    private static final double FULL = 0.9;
    private static final double SLOW_WRITE_MICROS = 2000;
    private static final double SLOW_TAIL_MICROS = 100_000;

    private final Evidence evidence;
    private final Report report;
    private final JsonNode statistics;
    private final JsonNode name;
    private final JsonNode cache;
    private final JsonNode hour;

    SlowVirtualDisk(Evidence evidence, Report report, JsonNode statistics) {
        this.evidence = evidence;
        this.report = report;
        this.statistics = statistics;
        name = statistics.path("virtualDisk");
        cache = own(Contents.CACHES);
        hour = own(Contents.LAST_HOUR);
    }

    private JsonNode own(String file) {
        return Facts.find(evidence, file, "virtualDisk", name);
    }

    void find() {
        if (number(statistics, "readBytes") >= ENOUGH_BYTES) {
            reads();
        }
        if (number(statistics, "writeBytes") >= ENOUGH_BYTES) {
            writes();
        }
        dirtyData();
        for (String way : new String[] {"read", "write"}) {
            JsonNode latency = statistics.path(way + "Latency");
            if (number(latency, "p99Micros") >= SLOW_TAIL_MICROS) {
                report.warning(
                        "One {} in 100 on {} has taken {} or more since the start; the median is {}.",
                        way,
                        name,
                        millis(number(latency, "p99Micros")),
                        millis(number(latency, "p50Micros")));
            }
        }
        if (number(statistics, "checksumErrors") + number(statistics, "failedRequests") > 0) {
            report.warning(
                    "Virtual disk {} has had errors since the start. Bad checksums on its SSDs: {}. Failed requests: {}.",
                    name,
                    statistics.path("checksumErrors").asLong(0),
                    statistics.path("failedRequests").asLong(0));
        }
    }

    private void reads() {
        if (cache.isMissingNode()) {
            if (evidence.gaps(Contents.CACHES).isEmpty()) {
                report.warning("Virtual disk {} has no SSD cache, so every read goes to its disks. {}", name, advice());
            }
            return;
        }
        double readBytes = 0;
        double hitBytes = 0;
        for (JsonNode point : hour.path("points")) {
            double bytes = number(point, "readBytesPerSecond") * number(hour, "stepSeconds");
            readBytes += bytes;
            hitBytes += bytes * number(point, "hitRatio");
        }
        boolean lately = readBytes >= ENOUGH_BYTES;
        double hitRatio =
                lately ? hitBytes / readBytes : number(statistics, "readHitBytes") / number(statistics, "readBytes");
        if (hitRatio < LOW_HIT_RATIO) {
            report.warning(
                    "Only {} of the reads of {} hit its cache {}. {}",
                    percent(hitRatio),
                    name,
                    lately ? "in the last hour" : "since the start",
                    whyItMisses());
        }
    }

    private String whyItMisses() {
        double capacityBytes = number(statistics, "capacityBytes");
        double fill = number(statistics, "cachedBytes") / Math.max(1, capacityBytes);
        if (text(cache, "state").equals("offline") || !cache.path("failedDisks").isEmpty()) {
            return "The cache has lost SSDs.";
        } else if (cache.at("/custom/populateOnRead").asInt(1) == 0) {
            return "Its populate-on-read threshold is 0, so reads never fill it.";
        } else if (fill >= FULL) {
            return report.fill(
                    "The cache is full at {}, so it is too small for what hosts read. {}",
                    size(capacityBytes),
                    advice());
        }
        return report.fill(
                "The cache is cold: it is {} full. It is still warming, or hosts read their data only once. {} {}",
                percent(fill),
                cache.hasNonNull("sequentialBypassBytes") ? "Long sequential reads are set to bypass it." : "",
                advice());
    }

    private String advice() {
        JsonNode advice = own(Contents.ADVICE);
        JsonNode best = advice.path("recommended");
        return best.isObject()
                ? report.fill(
                        "Hosts have touched {}; the advisor expects {} hits from {} of type {}.",
                        size(number(advice, "footprintBytes")),
                        percent(number(best, "hitRatio")),
                        size(number(best, "cacheBytes")),
                        text(best, "ioType"))
                : "";
    }

    private void writes() {
        double meanMicros = number(statistics.path("writeLatency"), "totalMicros")
                / Math.max(1, number(statistics, "writeRequests"));
        boolean slow = meanMicros >= SLOW_WRITE_MICROS;
        if (slow && !text(cache, "mode").equals("write-back")) {
            report.warning(
                    "Writes to {} take {} on average. Without write-back, each waits for the hard disks.",
                    name,
                    millis(meanMicros));
        }
        for (JsonNode protocol : own(Contents.EXPORTS).path("durableWrites")) {
            Stream<JsonNode> uses = Stream.concat(
                    own(Contents.CONNECTIONS).path("connections").valueStream(),
                    evidence.rows(Contents.SESSIONS).stream()
                            .filter(event -> event.path("virtualDisk").equals(name)
                                    && text(event, "kind").equals("connected")));
            if (uses.anyMatch(use -> use.path("protocol").equals(protocol))) {
                report.add(
                        slow ? Report.Weight.WARNING : Report.Weight.NOTE,
                        "The export of {} has durable writes for {}: each write waits for a flush, and takes {} on average.",
                        name,
                        protocol.asString(),
                        millis(meanMicros));
            }
        }
    }

    private void dirtyData() {
        if (!text(cache, "mode").equals("write-back")) {
            return;
        }
        if (!text(cache, "activeMode").equals("write-back")) {
            report.warning("The cache of {} is set to write-back, but runs write-through until it is repaired.", name);
        }
        double limitBytes = number(cache, "dirtyLimitBytes");
        double nowBytes = number(cache, "dirtyBytes");
        double peakBytes = hour.path("points")
                .valueStream()
                .mapToDouble(point -> number(point, "dirtyBytes"))
                .reduce(nowBytes, Math::max);
        if (limitBytes > 0 && peakBytes >= FULL * limitBytes) {
            report.warning(
                    "The cache of {} {} its dirty limit of {}, where writes slow to the pace of the hard disks. {}",
                    name,
                    nowBytes >= FULL * limitBytes ? "is at" : "has in the last hour been at",
                    size(limitBytes),
                    cache.hasNonNull("writeBackBytesPerSecond")
                            ? "Writing back is limited to " + size(number(cache, "writeBackBytesPerSecond")) + "/s."
                            : "");
        }
    }
}
