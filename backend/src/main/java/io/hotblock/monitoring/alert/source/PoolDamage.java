package io.hotblock.monitoring.alert.source;

import io.hotblock.monitoring.alert.Finding;
import io.hotblock.monitoring.alert.Severity;
import io.hotblock.monitoring.alert.Subject;
import io.hotblock.storage.pool.PoolView;
import io.hotblock.storage.pool.ScrubSchedule;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Data that a pool has lost, cannot decide on, or had wrong on one disk. */
final class PoolDamage {
    private static final int MOST_NAMED = 3;

    private PoolDamage() {}

    static List<Finding> of(PoolView pool, Function<UUID, String> diskName) {
        Subject subject = Subject.of(Subject.Type.POOL, pool.id(), pool.name());
        List<Finding> found = new ArrayList<>();
        if (pool.lostBytes() > 0) {
            found.add(new Finding(
                    "scrub-lost-data",
                    Severity.CRITICAL,
                    subject,
                    "Pool \"%s\" has lost %s that can be neither read nor rebuilt: %s."
                            .formatted(
                                    pool.name(),
                                    Sentences.bytes(pool.lostBytes()),
                                    places(ofKind(pool, PoolView.Damage.Kind.LOST)
                                            .map(PoolDamage::place))),
                    "Hosts get read errors there until they write there. Restore those files from a backup."));
        }
        if (pool.undecidedBytes() > 0) {
            List<PoolView.Damage> undecided =
                    ofKind(pool, PoolView.Damage.Kind.UNDECIDED).toList();
            found.add(new Finding(
                    "data-undecided",
                    Severity.CRITICAL,
                    subject,
                    "The disks of pool \"%s\" disagree on %s, and nothing proves which is right: %s. One of these is wrong: %s."
                            .formatted(
                                    pool.name(),
                                    Sentences.bytes(pool.undecidedBytes()),
                                    places(undecided.stream().map(PoolDamage::place)),
                                    names(undecided.stream().flatMap(it -> it.disks().stream()), diskName)),
                    "Every version is kept, and hosts get read errors there. Restore those files from a backup. "
                            + "Or, if the disks' health shows which one is wrong, distrust it on the pool's page."));
        }
        ScrubSchedule.Result scrub = pool.scrub().last();
        if (scrub != null && !scrub.corrected().isEmpty()) {
            found.add(new Finding(
                    "scrub-corrected-data",
                    Severity.WARNING,
                    subject,
                    "The last scrub of pool \"%s\" found wrong data on %s, and corrected it from the other disks: %s."
                            .formatted(
                                    pool.name(),
                                    names(scrub.corrected().stream().map(ScrubSchedule.Correction::disk), diskName),
                                    places(scrub.corrected().stream()
                                            .map(it -> place(it.virtualDisk(), it.offsetBytes(), it.lengthBytes())))),
                    "Hosts may have read the wrong data before. Check that disk, and scrub again; "
                            + "replace it if this recurs."));
        }
        return found;
    }

    private static Stream<PoolView.Damage> ofKind(PoolView pool, PoolView.Damage.Kind kind) {
        return pool.damage().stream().filter(damage -> damage.kind() == kind);
    }

    private static String place(PoolView.Damage damage) {
        String place = place(damage.virtualDisk(), damage.offsetBytes(), damage.lengthBytes());
        return damage.snapshot() == null ? place : "%s in its snapshot \"%s\"".formatted(place, damage.snapshot());
    }

    /** Offsets are exact, since a host's tools need them to find the file. */
    private static String place(String virtualDisk, long offsetBytes, long lengthBytes) {
        return virtualDisk == null
                ? "parity or the pool's own records"
                : "%s at offset %d of virtual disk \"%s\""
                        .formatted(Sentences.bytes(lengthBytes), offsetBytes, virtualDisk);
    }

    private static String places(Stream<String> places) {
        List<String> all = places.distinct().toList();
        String first = all.stream().limit(MOST_NAMED).collect(Collectors.joining(", "));
        return all.isEmpty() || all.size() > MOST_NAMED ? (first + " and more that the pool lists").strip() : first;
    }

    private static String names(Stream<UUID> disks, Function<UUID, String> diskName) {
        return disks.distinct().map(diskName).collect(Collectors.joining(", "));
    }
}
