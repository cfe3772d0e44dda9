package io.hotblock.monitoring.support.findings;

import static io.hotblock.monitoring.support.findings.Facts.millis;
import static io.hotblock.monitoring.support.findings.Facts.number;
import static io.hotblock.monitoring.support.findings.Facts.percent;
import static io.hotblock.monitoring.support.findings.Facts.size;
import static io.hotblock.monitoring.support.findings.Facts.text;

import io.hotblock.monitoring.support.collect.Contents;
import io.hotblock.monitoring.support.collect.Evidence;
import java.util.List;
import tools.jackson.databind.JsonNode;

/**
 * Why one virtual disk may be slow: its cache, and the way in which it writes. Its figures are of the past, so while it
 * is idle and others are not, they are only notes.
 */
final class SlowVirtualDisk {
    /** Less traffic than this says nothing. */
    private static final double ENOUGH_BYTES = 1 << 20;

    private static final double ENOUGH_REQUESTS = 100;

    /** A long write takes this much longer on a healthy hard disk. */
    private static final double BYTES_PER_MICRO = 100;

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
    private final Report.Weight weight;

    SlowVirtualDisk(Evidence evidence, Report report, JsonNode statistics) {
        this.evidence = evidence;
        this.report = report;
        this.statistics = statistics;
        name = statistics.path("virtualDisk");
        cache = own(Contents.CACHES);
        hour = own(Contents.LAST_HOUR);
        boolean othersBusy = evidence.rows(Contents.TRAFFIC).stream().anyMatch(each -> number(each, "iops") > 0);
        weight = othersBusy && number(own(Contents.TRAFFIC), "iops") == 0 ? Report.Weight.NOTE : Report.Weight.WARNING;
    }

    private JsonNode own(String file) {
        return Facts.find(evidence, file, "virtualDisk", name);
    }

    /** @param queued it is known to wait in a queue, which accounts for its latencies */
    void find(boolean queued) {
        // A few long reads do show misses, but are not worth a note beside other disks' present traffic.
        if (weight == Report.Weight.NOTE ? hasEnough("read") : number(statistics, "readBytes") >= ENOUGH_BYTES) {
            reads();
        }
        if (hasEnough("write") && !queued) {
            writes();
        }
        dirtyData();
        JsonNode budget = cache.path("wearBudget");
        if (budget.isObject() && !text(budget, "state").equals("ample")) {
            report.warning(
                    "The cache of {} is held to its wear budget of {} a day. That has cost {} of the reads their hit, and makes writes pass it by.",
                    name,
                    size(number(budget, "bytesPerDay")),
                    percent(number(budget, "forgoneHitRatio")));
        }
        for (String way : new String[] {"read", "write"}) {
            JsonNode latency = statistics.path(way + "Latency");
            if (!queued && hasEnough(way) && number(latency, "p99Micros") >= SLOW_TAIL_MICROS) {
                report.add(
                        weight,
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

    private boolean hasEnough(String way) {
        return number(statistics, way + "Bytes") >= ENOUGH_BYTES
                && number(statistics, way + "Requests") >= ENOUGH_REQUESTS;
    }

    private void reads() {
        if (cache.isMissingNode()) {
            if (evidence.gaps(Contents.CACHES).isEmpty()) {
                report.add(
                        weight,
                        "Virtual disk {} has no SSD cache, so every read goes to its disks. {}",
                        name,
                        advice());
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
            report.add(
                    weight,
                    "Only {} of the reads of {} hit its cache {}. {}",
                    percent(hitRatio),
                    name,
                    lately ? "in the last hour" : "since the start",
                    whyItMisses());
        }
    }

    private String whyItMisses() {
        // A share follows its use, so it is full only at its maximum, or in a shared cache that is.
        JsonNode shared = Facts.find(evidence, Contents.SHARED_CACHES, "name", cache.path("sharedCache"));
        boolean mayGrow = number(shared, "usedBytes") < FULL * number(shared, "capacityBytes");
        double capacityBytes = mayGrow ? number(cache, "largestCapacityBytes") : number(statistics, "capacityBytes");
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
        double requests = number(statistics, "writeRequests");
        double meanMicros = number(statistics.path("writeLatency"), "totalMicros") / requests;
        if (meanMicros < SLOW_WRITE_MICROS + number(statistics, "writeBytes") / requests / BYTES_PER_MICRO) {
            return;
        }
        List<String> durable = own(Contents.EXPORTS)
                .path("durableWrites")
                .valueStream()
                .filter(this::isWrittenOver)
                .map(JsonNode::asString)
                .toList();
        report.add(
                weight,
                "Writes to {} take {} on average. {} {}",
                name,
                millis(meanMicros),
                text(cache, "mode").equals("write-back") ? "" : "Without write-back, each waits for the hard disks.",
                durable.isEmpty()
                        ? ""
                        : "Writes over " + String.join(" and ", durable) + " are durable, so each waits for a flush.");
    }

    private boolean isWrittenOver(JsonNode protocol) {
        return own(Contents.CONNECTIONS)
                .path("connections")
                .valueStream()
                .anyMatch(each -> each.path("protocol").equals(protocol) && number(each, "writtenBytes") > 0);
    }

    private void dirtyData() {
        if (!text(cache, "mode").equals("write-back")) {
            return;
        }
        if (cache.path("dirtyBytes").isNull()) {
            report.warning("The cache of {} cannot be read, so how much dirty data it holds is unknown.", name);
            return;
        }
        if (cache.hasNonNull("loadingProgress")) {
            report.warning("The cache of {} is still loading, and runs write-through until that ends.", name);
        } else if (!text(cache, "activeMode").equals("write-back")
                && !text(cache.path("wearBudget"), "state").equals("spent")) {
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
