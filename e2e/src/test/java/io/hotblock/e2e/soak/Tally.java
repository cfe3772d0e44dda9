package io.hotblock.e2e.soak;

import static io.hotblock.e2e.Tools.MIB;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;

/** Counts what happens, and writes each step down with its time, to be read beside the service's log. */
final class Tally {
    private final PrintWriter steps;
    private final Map<Protocol, Traffic> traffic = new EnumMap<>(Protocol.class);
    private final Map<Event, Integer> events = new EnumMap<>(Event.class);
    private Duration longest = Duration.ZERO;
    private long hitBytes;

    private static final class Traffic {
        long requests;
        long cutOff;
        long verifiedBytes;
        long changedBytes;
    }

    Tally(PrintWriter steps) {
        this.steps = steps;
        for (Protocol protocol : Protocol.values()) {
            traffic.put(protocol, new Traffic());
        }
    }

    synchronized void answered(Protocol protocol, Request request, Duration time) {
        Traffic sums = traffic.get(protocol);
        sums.requests++;
        if (request.kind() == Request.Kind.READ) {
            sums.verifiedBytes += request.lengthBytes();
        } else {
            sums.changedBytes += request.lengthBytes();
        }
        if (time.compareTo(longest) > 0) {
            longest = time;
            note("longest request so far: %d ms, %s over %s".formatted(time.toMillis(), request, protocol));
        }
    }

    synchronized void cutOff(Protocol protocol, int requests) {
        traffic.get(protocol).cutOff += requests;
    }

    /** Call it once in each life of the service, at the end, since a start resets the statistics. */
    void addHits(Site site) throws Exception {
        for (VirtualDisk disk : site.virtualDisks) {
            hitBytes += site.api().statistic(disk.name(), "readHitBytes");
        }
    }

    void note(Event event, Object detail) {
        events.merge(event, 1, Integer::sum);
        note(event + ": " + detail);
    }

    void note(String step) {
        steps.println(Instant.now() + " " + step);
        steps.flush();
    }

    void assertNothingWasLeftOut() {
        assertThat(events).as("what the soak went through").containsOnlyKeys(Event.values());
        assertThat(hitBytes).as("bytes read from the caches").isPositive();
    }

    synchronized String summary() {
        StringBuilder text = new StringBuilder();
        traffic.forEach((protocol, sums) -> text.append(String.format(
                Locale.ROOT,
                "%s: %,d requests answered and %,d cut off; %,d MiB read and verified, %,d MiB changed%n",
                protocol,
                sums.requests,
                sums.cutOff,
                sums.verifiedBytes / MIB,
                sums.changedBytes / MIB)));
        return text
                + String.format(
                        Locale.ROOT,
                        "Read from the caches: %,d MiB. Longest request: %,d ms, of %d s allowed%nDisturbances: %s",
                        hitBytes / MIB,
                        longest.toMillis(),
                        Connection.REQUEST_LIMIT.toSeconds(),
                        events.entrySet().stream()
                                .map(count -> count.getKey() + " " + count.getValue())
                                .collect(joining(", ")));
    }
}
