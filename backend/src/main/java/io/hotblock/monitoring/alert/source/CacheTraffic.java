package io.hotblock.monitoring.alert.source;

import io.hotblock.engine.Reply.CacheStatus;
import io.hotblock.engine.Reply.DiskStatus;
import io.hotblock.engine.Reply.WearBudget;
import io.hotblock.engine.Reply.WearState;
import io.hotblock.monitoring.alert.Finding;
import io.hotblock.monitoring.alert.Severity;
import io.hotblock.monitoring.alert.Subject;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Follows one virtual disk's cache from reading to reading. */
final class CacheTraffic {
    private static final String CHECKSUMS = "checksum-errors";
    private static final String STUCK = "write-back-stuck";
    private static final String WEAR = "wear-budget-spent";
    private static final Duration ERROR_MEMORY = Duration.ofDays(1);
    private static final Duration WRITE_BACK_PATIENCE = Duration.ofMinutes(10);

    /** A capped rate pauses after each batch, for as long as that batch would take. No batch is larger. */
    private static final long BATCH_BYTES = 32 << 20;

    private final Subject subject;
    private @Nullable Finding checksums;
    private @Nullable Instant lastErrorAt;
    private List<UUID> ssdsAtError = List.of();
    private boolean isRationed;
    private long seenErrors;
    private long seenWrittenBytes = -1;
    private Instant progressedAt = Instant.EPOCH;

    /** @param active its alerts from before a restart, which has set the engine's counts back to zero */
    CacheTraffic(UUID virtualDisk, String name, List<Finding> active) {
        subject = Subject.of(Subject.Type.CACHE, virtualDisk, name);
        checksums = active.stream()
                .filter(finding -> finding.kind().equals(CHECKSUMS))
                .findAny()
                .orElse(null);
    }

    void cacheRemoved() {
        checksums = null;
        isRationed = false;
        seenWrittenBytes = -1;
    }

    /** The two counts are totals since the virtual disk was opened. */
    List<Finding> observe(CacheStatus cache, long checksumErrors, long backingWriteBytes, Instant now) {
        List<Finding> found = new ArrayList<>();
        noteErrors(cache.disks().stream().map(DiskStatus::id).toList(), checksumErrors, now);
        if (checksums != null) {
            found.add(checksums);
        }
        rationing(cache.wearBudget()).ifPresent(found::add);
        if (cache.dirtyBytes() == 0 || backingWriteBytes != seenWrittenBytes) {
            progressedAt = now;
        }
        seenWrittenBytes = backingWriteBytes;
        // Damaged dirty data never goes, and has an alert of its own.
        if (cache.dirtyBytes() > 0
                && !cache.hasLoss()
                && (cache.error() != null || now.isAfter(progressedAt.plus(patience(cache))))) {
            found.add(
                    new Finding(
                            STUCK,
                            Severity.CRITICAL,
                            subject,
                            Sentences.join(
                                    "The cache of \"%s\" is not writing back its %s of dirty data."
                                            .formatted(subject.name(), Sentences.bytes(cache.dirtyBytes())),
                                    cache.error()),
                            "Keep the SSDs in place: they have the only copy. Mend the disks behind the virtual disk, and it goes on."));
        }
        return found;
    }

    /** A cache that writes all that it may swings between tight and spent, so this lasts until the budget is ample. */
    private Optional<Finding> rationing(@Nullable WearBudget budget) {
        isRationed =
                budget != null && (isRationed ? budget.state() != WearState.AMPLE : budget.state() == WearState.SPENT);
        return Optional.ofNullable(budget)
                .filter(any -> isRationed)
                .map(any -> new Finding(
                        WEAR,
                        Severity.WARNING,
                        subject,
                        "The cache of \"%s\" has spent its wear budget. It takes in less, so hosts wait more for the hard disks."
                                .formatted(subject.name()),
                        "Add SSDs, use ones with more endurance, or raise the wear budget and replace them sooner."));
    }

    private void noteErrors(List<UUID> ssds, long count, Instant now) {
        boolean more = count > seenErrors;
        seenErrors = count;
        if (more) {
            checksums = new Finding(
                    CHECKSUMS,
                    Severity.WARNING,
                    subject,
                    "The cache of \"%s\" has met %d checksum %s on its SSDs. No host was given the damaged data."
                            .formatted(subject.name(), count, count == 1 ? "error" : "errors"),
                    "Check the SSDs' SMART data, and replace one that keeps failing. This clears after a day without errors.");
        }
        if (more || lastErrorAt == null) {
            lastErrorAt = now;
            ssdsAtError = ssds;
        }
        if (now.isAfter(lastErrorAt.plus(ERROR_MEMORY)) || ssds.stream().noneMatch(ssdsAtError::contains)) {
            checksums = null;
        }
    }

    private static Duration patience(CacheStatus cache) {
        Long cap = cache.settings().writeBackBytesPerSecond();
        return WRITE_BACK_PATIENCE.plusSeconds(cap == null || cap <= 0 ? 0 : BATCH_BYTES / cap);
    }
}
