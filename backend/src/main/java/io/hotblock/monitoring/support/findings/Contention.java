package io.hotblock.monitoring.support.findings;

import static io.hotblock.monitoring.support.findings.Facts.millis;
import static io.hotblock.monitoring.support.findings.Facts.number;
import static io.hotblock.monitoring.support.findings.Facts.percent;
import static io.hotblock.monitoring.support.findings.Facts.size;
import static io.hotblock.monitoring.support.findings.Facts.text;

import io.hotblock.monitoring.support.collect.Contents;
import io.hotblock.monitoring.support.collect.Evidence;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Who keeps a saturated disk busy, and who waits behind them. A host counts by the requests that it has in flight, not
 * by its bytes: those are the queue that the others stand in.
 */
final class Contention {
    private static final double DOMINANT = 2 / 3.0;

    private final Evidence evidence;
    private final Report report;
    private final Set<JsonNode> explained = new HashSet<>();

    /** One host on one virtual disk. {@code queued} is the part of its requests in flight that falls on some disks. */
    private record Party(JsonNode host, JsonNode traffic, double queued) {
        JsonNode address() {
            return host.path("address");
        }

        JsonNode virtualDisk() {
            return traffic.path("virtualDisk");
        }
    }

    Contention(Evidence evidence, Report report) {
        this.evidence = evidence;
        this.report = report;
    }

    /** Once for each set of parties that share saturated disks, by the disk with the longest queue. */
    void find() {
        Set<List<Party>> seen = new HashSet<>();
        for (JsonNode load : Slowness.busiestFirst(evidence)) {
            if (Slowness.isSaturated(load)) {
                List<Party> parties = parties(traffic -> shareOn(load.path("disk"), traffic));
                if (parties.size() > 1 && seen.add(parties)) {
                    blame(Facts.disk(evidence, report, load.path("disk")), parties);
                }
            }
        }
        List<Party> all = parties(traffic -> 1);
        if (explained.isEmpty() && all.size() > 1) {
            dominant(all).ifPresent(busiest -> report.note("The busiest is host {}.", describe(busiest, all)));
        }
    }

    /** Whether the virtual disk's slowness has been put down to a queue, so that its symptoms are no news. */
    boolean explains(JsonNode virtualDisk) {
        return explained.contains(virtualDisk);
    }

    /** How much of a virtual disk's work goes to the cache, the pool or the adopted disk that this disk is part of. */
    private double shareOn(JsonNode disk, JsonNode traffic) {
        JsonNode view = Facts.find(evidence, Contents.VIRTUAL_DISKS, "name", traffic.path("virtualDisk"));
        JsonNode pool = Facts.find(evidence, Contents.POOLS, "name", view.path("pool"));
        double ssdBytes = number(traffic, "ssdBytesPerSecond");
        double backingBytes = number(traffic, "backingBytesPerSecond");
        double allBytes = Math.max(1, ssdBytes + backingBytes);
        if (view.at("/cache/disks").valueStream().anyMatch(disk::equals)) {
            return ssdBytes / allBytes;
        }
        boolean isBeneath = pool.path("disks").valueStream().anyMatch(disk::equals)
                || view.path("adoptDisk").equals(disk);
        return isBeneath ? backingBytes / allBytes : 0;
    }

    /** The heaviest first. A virtual disk's hosts wait alike, so they share its queue as they share its requests. */
    private List<Party> parties(ToDoubleFunction<JsonNode> share) {
        List<Party> parties = new ArrayList<>();
        for (JsonNode traffic : evidence.rows(Contents.TRAFFIC)) {
            double queued = number(traffic, "meanInFlight") * share.applyAsDouble(traffic);
            double iops = traffic.path("hosts")
                    .valueStream()
                    .mapToDouble(host -> number(host, "iops"))
                    .sum();
            for (JsonNode host : traffic.path("hosts")) {
                if (queued > 0 && number(host, "iops") > 0) {
                    parties.add(new Party(host, traffic, queued * number(host, "iops") / iops));
                }
            }
        }
        parties.sort(Comparator.comparingDouble(party -> -party.queued()));
        return parties;
    }

    private void blame(String disk, List<Party> parties) {
        parties.forEach(party -> explained.add(party.virtualDisk()));
        dominant(parties)
                .ifPresentOrElse(
                        noisy -> report.problem(
                                "Host {} keeps disk {} saturated. Behind it, {}. "
                                        + "Limit its virtual disk, or give it disks of its own.",
                                describe(noisy, parties),
                                disk,
                                waits(parties.stream().filter(party -> !noisy.contains(party)))),
                        () -> report.problem(
                                "Disk {} cannot keep up with its hosts together, and no one of them is the cause: {}.",
                                disk,
                                waits(parties.stream())));
    }

    /** One party, or else one host's parties, with most of the queue. */
    private static Optional<List<Party>> dominant(List<Party> parties) {
        Stream<List<Party>> ofOneHost =
                parties.stream().collect(Collectors.groupingBy(Party::address)).values().stream()
                        .filter(own -> own.size() < parties.size());
        return Stream.concat(ofOneHost, Stream.of(parties.subList(0, 1)))
                .filter(some -> queued(some) >= DOMINANT * queued(parties))
                .findFirst();
    }

    private static double queued(List<Party> parties) {
        return parties.stream().mapToDouble(Party::queued).sum();
    }

    private String describe(List<Party> own, List<Party> all) {
        return report.fill(
                "{} ({} on {}; {} of the requests in flight; {}/s)",
                own.get(0).address(),
                text(own.get(0).host(), "protocols"),
                Facts.few(own.stream().map(party -> report.fill("{}", party.virtualDisk()))),
                percent(Math.min(0.99, queued(own) / queued(all))),
                size(own.stream()
                        .mapToDouble(party -> number(party.host(), "bytesPerSecond"))
                        .sum()));
    }

    private String waits(Stream<Party> parties) {
        return Facts.few(parties.map(party -> report.fill(
                "host {} on {} waits {} a request",
                party.address(),
                party.virtualDisk(),
                millis(number(party.traffic(), "latencyMicros")))));
    }
}
