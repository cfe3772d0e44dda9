package io.hotblock.monitoring.support.findings;

import static io.hotblock.monitoring.support.findings.Facts.flag;
import static io.hotblock.monitoring.support.findings.Facts.millis;
import static io.hotblock.monitoring.support.findings.Facts.number;
import static io.hotblock.monitoring.support.findings.Facts.percent;
import static io.hotblock.monitoring.support.findings.Facts.size;
import static io.hotblock.monitoring.support.findings.Facts.text;

import io.hotblock.monitoring.support.collect.Contents;
import io.hotblock.monitoring.support.collect.Evidence;
import java.util.Comparator;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** Why hosts may find their storage slow. Causes come first: hosts, disks, work in the background, then caches. */
record Slowness(Evidence evidence, Report report) {
    private static final double SATURATED = 0.9;
    private static final int ENOUGH_REQUESTS = 20;
    private static final double SLOW_HDD_MICROS = 50_000;
    private static final double SLOW_SSD_MICROS = 5_000;
    private static final int ODD_ONE_OUT = 3;

    void find() {
        var contention = new Contention(evidence, report);
        contention.find();
        new Crowding(evidence, report).find();
        new HeldMemory(evidence, report).find();
        busiestFirst(evidence).forEach(this::disk);
        evidence.rows(Contents.POOLS).forEach(this::pool);
        evidence.rows(Contents.VIRTUAL_DISKS).stream()
                .filter(disk -> disk.path("move").hasNonNull("progress"))
                .forEach(disk -> report.warning(
                        "Virtual disk {} is being moved ({}), which takes disk time from hosts.",
                        disk.path("name"),
                        percent(number(disk.path("move"), "progress"))));
        List<JsonNode> statistics = evidence.rows(Contents.STATISTICS);
        for (JsonNode each : statistics) {
            new SlowVirtualDisk(evidence, report, each).find(contention.explains(each.path("virtualDisk")));
        }
        if (!statistics.isEmpty()
                && statistics.stream()
                        .allMatch(each -> number(each, "readRequests") + number(each, "writeRequests") == 0)) {
            report.note("No host has done any I/O since the start. performance/history-*.json has earlier runs.");
        }
        for (JsonNode job : evidence.rows(Contents.JOBS)) {
            if (evidence.json(Contents.PROCESS).isObject()
                    && text(job, "state").equals("running")
                    && !text(job, "kind").matches("support-bundle|scrub")) {
                report.note(
                        "A {} job on {} is {} done, and may be taking disk time.",
                        text(job, "kind"),
                        job.path("subject"),
                        percent(number(job, "progress")));
            }
        }
        if (text(evidence.json(Contents.SYSTEM), "ioPath").equals("threads")) {
            report.warning("I/O goes through threads, not io_uring, which costs CPU time and latency. "
                    + "The kernel, a container's seccomp profile or HOTBLOCK_IO has ruled it out.");
        }
        processor();
        memory();
    }

    static List<JsonNode> busiestFirst(Evidence evidence) {
        return evidence.rows(Contents.ACTIVITY).stream()
                .sorted(Comparator.comparingDouble(load -> -number(load.path("now"), "meanInFlight")))
                .toList();
    }

    static boolean isSaturated(JsonNode load) {
        return number(load.path("now"), "busyShare") >= SATURATED && number(load.path("now"), "iops") > 0;
    }

    /** The time that a disk takes for a request, whatever its queue. 0 if it has had too few to tell. */
    private static double serviceMicros(JsonNode load) {
        JsonNode total = load.path("sinceOpened");
        return number(total, "requests") < ENOUGH_REQUESTS
                ? 0
                : number(total, "busyMicros") / number(total, "requests");
    }

    private void disk(JsonNode load) {
        JsonNode view = Facts.find(evidence, Contents.DISKS, "id", load.path("disk"));
        String disk = Facts.disk(evidence, report, load.path("disk"));
        JsonNode now = load.path("now");
        boolean saturated = isSaturated(load);
        if (saturated) {
            report.warning(
                    "Disk {} is saturated: {} busy with {} requests a second ({}/s), each waiting {}.",
                    disk,
                    percent(number(now, "busyShare")),
                    Math.round(number(now, "iops")),
                    size(number(now, "bytesPerSecond")),
                    millis(number(now, "latencyMicros")));
        }
        double[] peers = evidence.rows(Contents.DISKS).stream()
                .filter(other -> !other.equals(view) && other.path("usedBy").equals(view.path("usedBy")))
                .mapToDouble(other -> serviceMicros(Facts.find(evidence, Contents.ACTIVITY, "disk", other.path("id"))))
                .filter(micros -> micros > 0)
                .sorted()
                .toArray();
        double micros = serviceMicros(load);
        double slowMicros = text(view, "media").equals("ssd") ? SLOW_SSD_MICROS : SLOW_HDD_MICROS;
        if (peers.length > 0 && micros >= slowMicros / 5 && micros >= ODD_ONE_OUT * peers[peers.length / 2]) {
            report.warning(
                    "Disk {} is slow: it takes {} a request, and the disks beside it {}. It may be failing.",
                    disk,
                    millis(micros),
                    millis(peers[peers.length / 2]));
        } else if (micros >= slowMicros && !saturated) {
            report.warning("Disk {} is slow: it takes {} a request.", disk, millis(micros));
        }
        JsonNode total = load.path("sinceOpened");
        double waitMicros = number(total, "waitedMicros") / Math.max(1, number(total, "requests"));
        if (!saturated && micros > 0 && waitMicros >= 2 * slowMicros && waitMicros >= 2 * micros) {
            report.warning(
                    "Disk {} has been a bottleneck: since it was opened, requests have queued for it, and taken {} on average.",
                    disk,
                    millis(waitMicros));
        }
    }

    private void pool(JsonNode pool) {
        JsonNode name = pool.path("name");
        if (pool.hasNonNull("rebuild")) {
            report.warning(
                    "Pool {} is rebuilding ({}), which takes disk time from hosts. {}",
                    name,
                    percent(number(pool.path("rebuild"), "progress")),
                    pool.at("/rebuild/error"));
        } else if (text(pool, "state").equals("degraded")) {
            report.warning("Pool {} is degraded, so its other disks do the missing one's work too.", name);
        }
        for (JsonNode group : pool.path("groups")) {
            if (group.hasNonNull("removalProgress")) {
                report.warning(
                        "A group is being removed from pool {} ({}), which takes disk time from hosts.",
                        name,
                        percent(number(group, "removalProgress")));
            }
        }
        if (pool.hasNonNull("checksumCoverage")
                && number(pool, "checksumCoverage") < 1
                && !flag(pool, "checksumsLackRoom")) {
            report.warning(
                    "Pool {} is being given checksums ({}), which takes disk time from hosts.",
                    name,
                    percent(number(pool, "checksumCoverage")));
        }
        if (pool.path("scrub").hasNonNull("progress")) {
            report.warning(
                    "Pool {} is being scrubbed ({}), which takes disk time from hosts.",
                    name,
                    percent(number(pool.path("scrub"), "progress")));
        }
    }

    private void processor() {
        for (JsonNode loop : evidence.rows(Contents.LOOPS)) {
            if (number(loop, "cpuShare") >= SATURATED) {
                report.warning(
                        "Engine loop {} uses {} of a core. One virtual disk uses one loop, and so do a pool's hard disks; more of either use more cores.",
                        loop.path("loop").asInt(),
                        percent(number(loop, "cpuShare")));
            }
        }
        JsonNode machine = evidence.json(Contents.MACHINE);
        double waiting = number(machine.path("pressurePercentLastMinute"), "cpu") / 100;
        double load = machine.at("/loadAverages/0").asDouble(0);
        if (waiting >= 0.25) {
            report.warning("The machine is short of CPU: tasks waited for it {} of the last minute.", percent(waiting));
        } else if (!machine.path("pressurePercentLastMinute").has("cpu") && load > 2 * number(machine, "cores")) {
            report.warning(
                    "The machine is overloaded: its load is {}, on {} cores.",
                    load,
                    machine.path("cores").asInt(0));
        }
        double throttled = number(machine.path("cpuQuota"), "nr_throttled")
                / Math.max(1, number(machine.path("cpuQuota"), "nr_periods"));
        if (throttled >= 0.1) {
            report.warning("A CPU quota has held the process back in {} of its periods.", percent(throttled));
        }
    }

    private void memory() {
        JsonNode machine = evidence.json(Contents.MACHINE);
        double availableKib = number(machine.path("memoryKib"), "MemAvailable");
        double waiting = number(machine.path("pressurePercentLastMinute"), "memory") / 100;
        if (availableKib < 0.05 * number(machine.path("memoryKib"), "MemTotal") || waiting >= 0.1) {
            report.warning(
                    "The machine is short of memory: {} is available, and tasks waited for it {} of the last minute.",
                    size(availableKib * 1024),
                    percent(waiting));
        }
        JsonNode process = evidence.json(Contents.PROCESS);
        double swappedBytes = number(process.path("status"), "VmSwap") * 1024;
        if (swappedBytes >= 64 << 20) {
            report.warning(
                    "{} of Hotblock is swapped out, and requests that need it wait for the swap.", size(swappedBytes));
        }
        double paused = number(process, "garbageCollectionMillis") / Math.max(60_000, number(process, "uptimeMillis"));
        if (number(process, "heapLiveBytes") > 0.85 * number(process, "heapLimitBytes") || paused >= 0.05) {
            report.warning(
                    "The Java heap is tight: {} of {} is in use, and collecting it has paused I/O for {} of the time.",
                    size(number(process, "heapLiveBytes")),
                    size(number(process, "heapLimitBytes")),
                    percent(paused));
        }
    }
}
