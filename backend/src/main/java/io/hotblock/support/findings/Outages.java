package io.hotblock.support.findings;

import static io.hotblock.support.findings.Facts.flag;
import static io.hotblock.support.findings.Facts.number;
import static io.hotblock.support.findings.Facts.percent;
import static io.hotblock.support.findings.Facts.text;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.hotblock.support.collect.Contents;
import io.hotblock.support.collect.Evidence;
import io.hotblock.support.findings.Report.Weight;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Why hosts may not reach their storage: from the disks up to the logins. */
record Outages(Evidence evidence, Report report) {
    private static final double STALLED_MICROS = 5e6;
    private static final Duration LATELY = Duration.ofDays(1);
    private static final int MOST_HOSTS = 10;

    void find() {
        for (JsonNode loop : evidence.rows(Contents.LOOPS)) {
            if (!flag(loop, "answers")) {
                report.problem(
                        "Engine loop {} does not answer, so its virtual disks serve nothing. machine/threads.txt shows where it is stuck.",
                        loop.path("loop").asInt());
            }
        }
        disks();
        evidence.rows(Contents.LABELS).forEach(this::label);
        evidence.rows(Contents.POOLS).forEach(pool -> state("Pool", pool.path("name"), pool));
        evidence.rows(Contents.SHARED_CACHES).forEach(cache -> state("Shared cache", cache.path("name"), cache));
        evidence.rows(Contents.VIRTUAL_DISKS).forEach(this::virtualDisk);
        evidence.rows(Contents.CACHES).forEach(cache -> state("The cache of", cache.path("virtualDisk"), cache));
        evidence.rows(Contents.EXPORTS).forEach(this::export);
        hosts("refused", "was refused");
        hosts("disconnected", "was disconnected");
    }

    private String disk(JsonNode id) {
        return Facts.disk(evidence, report, id);
    }

    private void disks() {
        for (JsonNode disk : evidence.rows(Contents.DISKS)) {
            if (!text(disk, "state").equals("online")) {
                report.add(
                        disk.hasNonNull("usedBy") ? Weight.PROBLEM : Weight.NOTE,
                        "Disk {} is {}. {}",
                        disk(disk.path("id")),
                        text(disk, "state"),
                        disk.path("error"));
            } else if (number(disk, "errorCount") > 0) {
                report.warning(
                        "Disk {} has had {} I/O errors.",
                        disk(disk.path("id")),
                        disk.path("errorCount").asLong());
            }
        }
        for (JsonNode load : evidence.rows(Contents.ACTIVITY)) {
            double stalledMicros = number(load.path("sinceOpened"), "stalledMicros");
            if (stalledMicros >= STALLED_MICROS) {
                report.problem(
                        "Disk {} has answered nothing for {} s, and requests that need it wait. Check it, its cable and its controller.",
                        disk(load.path("disk")),
                        Math.round(stalledMicros / 1e6));
            }
        }
        for (JsonNode health : evidence.rows(Contents.SMART)) {
            for (JsonNode failure : health.at("/smart/failures")) {
                report.problem(
                        "SMART says that disk {} is failing: {}.",
                        health.hasNonNull("disk") ? disk(health.path("disk")) : health.path("path"),
                        failure);
            }
        }
    }

    private void label(JsonNode read) {
        JsonNode id = read.path("disk");
        JsonNode stored = evidence.json(Contents.STORED)
                .path("disks")
                .valueStream()
                .filter(disk -> disk.path("id").equals(id))
                .findAny()
                .orElse(read);
        boolean mustHaveLabel =
                stored.hasNonNull("useRole") && !text(stored, "useRole").matches("ADOPTED|SPARE");
        if (read.has("error") && stored.hasNonNull("useRole")) {
            report.problem("Disk {} cannot be read: {}", disk(id), read.path("error"));
        } else if (mustHaveLabel && !read.at("/inspection/label/disk").equals(id)) {
            report.warning("The label of disk {} is not at that path. It has moved, or was overwritten.", disk(id));
        }
        if (flag(read, "recordsDirtyData")) {
            report.warning(
                    "The label on {} says that a cache may hold the only copy of some data. Do not wipe its SSDs.",
                    read.path("path"));
        }
    }

    private void state(String what, JsonNode name, JsonNode view) {
        String state = text(view, "state");
        if (!state.equals("online")) {
            Weight weight = state.equals("offline") ? Weight.PROBLEM : Weight.WARNING;
            report.add(weight, "{} {} is {}. {}", what, name, state, view.path("error"));
        }
    }

    private void virtualDisk(JsonNode disk) {
        JsonNode name = disk.path("name");
        if (disk.hasNonNull("loadingProgress")) {
            report.problem(
                    "Virtual disk {} is not ready: its cache is {} loaded.",
                    name,
                    percent(number(disk, "loadingProgress")));
        } else {
            state("Virtual disk", name, disk);
        }
        if (flag(disk.path("cache"), "hasLoss")) {
            report.problem("Dirty data of {} is out of reach. Bring its SSDs back, or accept the loss.", name);
        }
        if (flag(disk.path("rbd"), "lockLost")) {
            report.problem(
                    "Virtual disk {} has lost the lock on its RBD image, and waits for an admin to take it.", name);
        }
        if (evidence.gaps(Contents.EXPORTS).isEmpty()
                && Facts.find(evidence, Contents.EXPORTS, "virtualDisk", name).isMissingNode()) {
            report.warning("Virtual disk {} is not exported, so no host can reach it.", name);
        }
    }

    private void export(JsonNode export) {
        JsonNode binds = evidence.json(Contents.SETTINGS).path("dataBinds");
        if (export.path("allow").isEmpty()) {
            report.warning("The export of {} allows no address.", export.path("virtualDisk"));
        } else if (!binds.isEmpty() && areLoopback(binds) && !areLoopback(export.path("allow"))) {
            report.warning(
                    "The export of {} allows other machines, but Hotblock listens on loopback only. Give it --data-bind.",
                    export.path("virtualDisk"));
        }
    }

    private static boolean areLoopback(JsonNode addresses) {
        return addresses.valueStream().allMatch(address -> address.asString().matches("127\\..*|[0:]+:1(/128)?"));
    }

    private void hosts(String kind, String verb) {
        evidence.rows(Contents.SESSIONS).stream()
                .filter(event -> text(event, "kind").equals(kind)
                        && !text(event, "reason").equals("The host logged out.")
                        && Facts.isWithin(LATELY, event.path("time"), evidence))
                .collect(groupingBy(
                        event -> Stream.of("protocol", "address", "virtualDisk", "reason")
                                .map(event::path)
                                .toList(),
                        LinkedHashMap::new,
                        toList()))
                .values()
                .stream()
                .limit(MOST_HOSTS)
                .forEach(events -> host(verb, events));
    }

    private void host(String verb, List<JsonNode> events) {
        JsonNode last = events.get(0);
        report.warning(
                "Host {} {} {} ({} {}) {} in the last day, last at {}: {}",
                last.path("address"),
                last.path("initiator"),
                verb,
                text(last, "protocol"),
                last.path("virtualDisk"),
                events.size() == 1 ? "once" : events.size() + " times",
                Facts.time(last.path("time")),
                last.path("reason"));
    }
}
