package io.hotblock.storage.imports;

import io.hotblock.engine.Format.Adoption;
import io.hotblock.engine.Format.Label;
import io.hotblock.engine.Format.Role;
import io.hotblock.engine.Format.SsdLabel;
import io.hotblock.engine.Reply.Comparison;
import io.hotblock.engine.Reply.Inspection;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.disk.Prober;
import jakarta.annotation.PreDestroy;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** Reads many labels at once, in bounded time. However often it is asked, one read waits at a disk that hangs. */
@Component
class LabelReader {
    /** Longer than a sleeping hard disk takes to spin up. */
    private static final int PATIENCE_SECONDS = 20;

    private static final int THREADS = 32;

    private final Prober prober;
    private final ExecutorService threads = Executors.newFixedThreadPool(THREADS, BackgroundTasks.daemons("label-"));
    private final Map<String, CompletableFuture<Reading>> latest = new ConcurrentHashMap<>();

    /** The label is null if there is none, or if there is an {@code error}. */
    record Reading(String path, Label label, boolean busy, String error, List<SsdLabel> tenants) {
        Reading(String path, Label label, boolean busy, String error) {
            this(path, label, busy, error, List.of());
        }

        /** What a state file, or an SSD's copy of one, says of an adopted disk. Null for any other label. */
        Adoption adoption() {
            Role role = label.role();
            if (role.cache() != null && role.cache().state() != null) {
                return role.cache().state().adoption();
            }
            return role.adopted() == null ? null : role.adopted().adoption();
        }

        /** A shared SSD as each of its virtual disks sees it. Whether it is held matters only to its shared cache. */
        Stream<Reading> slices() {
            return Stream.ofNullable(tenants)
                    .flatMap(List::stream)
                    .map(tenant -> new Reading(path, label.asSeenBy(tenant), false, null));
        }
    }

    LabelReader(Prober prober) {
        this.prober = prober;
    }

    /** Returns a reading for each path. */
    Map<String, Reading> read(Collection<String> paths) {
        latest.values().removeIf(CompletableFuture::isDone);
        Map<String, CompletableFuture<Reading>> pending = new HashMap<>();
        for (String path : paths) {
            var late = new Reading(path, null, false, "It did not answer within " + PATIENCE_SECONDS + " seconds.");
            pending.put(
                    path,
                    latest.computeIfAbsent(path, unused -> CompletableFuture.supplyAsync(() -> inspect(path), threads))
                            .copy()
                            .completeOnTimeout(late, PATIENCE_SECONDS, TimeUnit.SECONDS));
        }
        Map<String, Reading> readings = new HashMap<>();
        pending.forEach((path, reading) -> readings.put(path, reading.join()));
        return readings;
    }

    /** Empty if there is no fingerprint to compare with, or the disk cannot be read. */
    Optional<Comparison> compare(String path, Adoption adoption) {
        try {
            return Optional.ofNullable(adoption).map(known -> prober.compare(path, known));
        } catch (Refusal unreadable) {
            return Optional.empty();
        }
    }

    private Reading inspect(String path) {
        try {
            Inspection found = prober.inspect(path);
            return new Reading(path, found.label(), found.busy(), null, found.tenants());
        } catch (Refusal refusal) {
            return new Reading(path, null, false, refusal.detail());
        }
    }

    @PreDestroy
    void stop() {
        threads.shutdown();
    }
}
