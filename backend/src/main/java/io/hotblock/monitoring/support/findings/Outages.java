package io.hotblock.monitoring.support.findings;

import static io.hotblock.monitoring.support.findings.Facts.flag;
import static io.hotblock.monitoring.support.findings.Facts.number;
import static io.hotblock.monitoring.support.findings.Facts.percent;
import static io.hotblock.monitoring.support.findings.Facts.text;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.hotblock.monitoring.support.collect.Contents;
import io.hotblock.monitoring.support.collect.Evidence;
import io.hotblock.monitoring.support.findings.Report.Weight;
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
    private static final double NEARLY_FULL = 0.95;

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
        evidence.rows(Contents.POOLS).forEach(this::pool);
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
                stored.hasNonNull("useRole") && !text(stored, "useRole").matches("ADOPTED|SPARE|GLOBAL_SPARE");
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

    private void pool(JsonNode pool) {
        JsonNode name = pool.path("name");
        state("Pool", name, pool);
        if (pool.path("groups").size() > 1 && pool.hasNonNull("freeBytes")) {
            pool.path("groups")
                    .valueStream()
                    .filter(group -> !text(group, "state").equals("online"))
                    .forEach(group -> report.warning(
                            "The {} group {} of pool {} is {}.",
                            text(group, "raid"),
                            group.path("id").asInt(),
                            name,
                            text(group, "state")));
        }
        if (flag(pool, "overcommitted")
                && number(pool, "usedBytes") >= NEARLY_FULL * (number(pool, "usedBytes") + number(pool, "freeBytes"))) {
            report.problem(
                    "Pool {} has only {} free, so writes to its thin virtual disks fail for lack of space, or soon will.",
                    name,
                    Facts.size(number(pool, "freeBytes")));
        }
        if (number(pool, "damagedBytes") > 0) {
            report.problem(
                    "Pool {} has {} that hosts cannot read. It lists the ranges.",
                    name,
                    Facts.size(number(pool, "damagedBytes")));
        }
        for (JsonNode member : pool.path("members")) {
            if (number(member, "checksumErrors") > 0) {
                report.warning(
                        "Disk {} has had {} checksum errors.",
                        disk(member.path("id")),
                        member.path("checksumErrors").asLong());
            }
        }
        for (JsonNode part : pool.path("moveRemains")) {
            report.warning(
                    "Pool {} holds a part of the move of {}, and waits for that move's other end.",
                    name,
                    part.path("name"));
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
        if (flag(export, "secretNeeded")) {
            report.problem(
                    "The export of {} lets no host in until its CHAP secret is given again.",
                    export.path("virtualDisk"));
        } else if (export.path("allow").isEmpty()) {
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
