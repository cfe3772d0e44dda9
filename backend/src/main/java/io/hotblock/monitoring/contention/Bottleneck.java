package io.hotblock.monitoring.contention;

import io.hotblock.engine.Reply.BottleneckKind;
import io.hotblock.engine.Reply.Contender;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Something that virtual disks have had to wait for in the last 5 to 10 seconds.
 *
 * @param name of the pool or the shared cache, or the loop's number; null for virtual disks' own limits
 * @param virtualDisks the longest queue first
 */
record Bottleneck(BottleneckKind kind, @Nullable String name, List<Party> virtualDisks) {
    /** Fewer requests than this, on average, are no queue. */
    private static final double LEAST_WAITING = 0.5;

    /** Who has this many times an even part of the queue crowds the others. */
    private static final double CROWDING = 1.25;

    /**
     * @param share its part of the service, from 0 to 1; null for limits, which nobody shares
     * @param waiting the mean number of its requests that were held back
     * @param waitMicros the mean time for which one was
     * @param crowding it asks for more than its share, and is the reason that the others wait
     */
    @Schema(name = "BottleneckParty")
    record Party(
            String virtualDisk,
            @Nullable Double share,
            double requestsPerSecond,
            double waiting,
            double waitMicros,
            boolean crowding) {}

    /** Empty if there is no queue to speak of. */
    static Optional<Bottleneck> of(
            BottleneckKind kind, @Nullable String name, List<Contender> all, Function<UUID, String> names) {
        boolean isShared = kind != BottleneckKind.LIMITS;
        double service = all.stream().mapToDouble(Contender::servicePerSecond).sum();
        double waiting = all.stream().mapToDouble(Contender::waiting).sum();
        List<Party> parties = all.stream()
                .filter(each -> isShared || each.waiting() >= LEAST_WAITING)
                .sorted(Comparator.comparingDouble(Contender::waiting).reversed())
                .map(each -> new Party(
                        names.apply(each.virtualDisk()),
                        isShared ? each.servicePerSecond() / service : null,
                        each.requestsPerSecond(),
                        each.waiting(),
                        1e6 * each.waiting() / each.requestsPerSecond(),
                        isShared && each.waiting() > Math.max(1, CROWDING * waiting / all.size())))
                .toList();
        boolean hasQueue = waiting >= LEAST_WAITING && parties.size() > (isShared ? 1 : 0);
        return hasQueue ? Optional.of(new Bottleneck(kind, name, parties)) : Optional.empty();
    }

    double waiting() {
        return virtualDisks.stream().mapToDouble(Party::waiting).sum();
    }
}
