package io.hotblock.storage.pool;

import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.engine.Reply.VirtualDiskSummary;
import io.hotblock.platform.store.ConfigTables;
import io.hotblock.storage.pool.PoolEvents.PoolDeleted;
import jakarta.annotation.PreDestroy;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/**
 * Tells when thin virtual disks will have filled their pool, at the pace of the last week. Only the growth of each
 * counts: making, moving or deleting one is a step, and no trend. Reading never blocks.
 */
@Component
class Forecasts {

    private static final Duration EVERY = Duration.ofHours(1);
    private static final Duration LEAST_SPAN = Duration.ofHours(6);
    private static final Duration MOST_SPAN = Duration.ofDays(7);

    private final Clock clock;
    private final PerPoolRecords<Growth> records;

    /** {@code grownBytes} is the sum of all growth until then, less what was freed. */
    record Sample(Instant time, long grownBytes) {}

    /** {@code usedBytes} has what each thin virtual disk took at the last sample. */
    record Growth(List<Sample> samples, Map<UUID, Long> usedBytes) {

        Sample last() {
            return samples.get(samples.size() - 1);
        }

        Growth then(Instant now, Map<UUID, Long> usedNow) {
            long grownBytes = last().grownBytes()
                    + usedNow.entrySet().stream()
                            .mapToLong(disk -> disk.getValue() - usedBytes.getOrDefault(disk.getKey(), disk.getValue()))
                            .sum();
            Stream<Sample> kept = samples.stream()
                    .filter(sample -> sample.time().plus(MOST_SPAN).isAfter(now) || sample.equals(last()));
            return new Growth(
                    Stream.concat(kept, Stream.of(new Sample(now, grownBytes))).toList(), usedNow);
        }

        /** 0 while too little is known. */
        double bytesPerDay() {
            Sample first = samples.get(0);
            Duration span = Duration.between(first.time(), last().time());
            return span.compareTo(LEAST_SPAN) < 0
                    ? 0
                    : (double) (last().grownBytes() - first.grownBytes())
                            * Duration.ofDays(1).toSeconds()
                            / span.toSeconds();
        }
    }

    Forecasts(ConfigTables tables, Clock clock) {
        this.clock = clock;
        records = new PerPoolRecords<>(tables, "pool_growth", Growth.class, "the pools' growth");
    }

    /** Rounded up. Null if the pool is not filling, or has room for all that its virtual disks could need. */
    @Nullable
    Long daysUntilFull(PoolStatus status) {
        double bytesPerDay = records.of(status.id()).map(Growth::bytesPerDay).orElse(0.0);
        return bytesPerDay > 0 && status.isOvercommitted()
                ? Long.valueOf((long) Math.ceil(status.freeBytes() / bytesPerDay))
                : null;
    }

    synchronized void note(PoolStatus status) {
        Instant now = clock.instant();
        // A clock that was set far back leaves nothing to compare with.
        Growth known = records.of(status.id())
                .filter(growth -> growth.last().time().isBefore(now.plus(EVERY)))
                .orElse(null);
        if (known != null && now.isBefore(known.last().time().plus(EVERY))) {
            return;
        }
        Map<UUID, Long> usedBytes = status.virtualDisks().stream()
                .filter(disk -> disk.thin() && !disk.isArriving() && disk.movedTo() == null)
                .collect(Collectors.toMap(VirtualDiskSummary::id, VirtualDiskSummary::usedBytes));
        if (known != null && !known.usedBytes().isEmpty()) {
            records.put(status.id(), known.then(now, usedBytes));
        } else if (!usedBytes.isEmpty()) {
            records.put(status.id(), new Growth(List.of(new Sample(now, 0)), usedBytes));
        }
    }

    @EventListener
    void on(PoolDeleted event) {
        records.forget(event.id());
    }

    @PreDestroy
    void close() {
        records.close();
    }
}
