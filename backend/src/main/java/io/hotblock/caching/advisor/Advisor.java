package io.hotblock.caching.advisor;

import io.hotblock.caching.cache.CacheBudget;
import io.hotblock.caching.warming.WarmUpEstimates;
import io.hotblock.engine.Command;
import io.hotblock.engine.Reply;
import io.hotblock.engine.Reply.Statistics;
import io.hotblock.engine.VirtualDiskHandle;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskClosed;
import io.hotblock.storage.virtualdisk.VirtualDiskReconciler;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.springframework.context.event.EventListener;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;

/** Rations the engine's advice, which costs seconds of a core: one computation at a time, shared by all who ask. */
@Component
class Advisor {
    private static final Duration FRESH = Duration.ofSeconds(30);
    private static final int MAX_WAITING = 16;

    private final VirtualDisks virtualDisks;
    private final VirtualDiskReconciler reconciler;
    private final CacheBudget budget;
    private final WarmUpEstimates warmUps;
    private final Clock clock;

    private final Map<UUID, Kept> kept = new ConcurrentHashMap<>();
    private final Semaphore places = new Semaphore(MAX_WAITING);
    private final Lock computing = new ReentrantLock(true);

    /** All that advice depends on, apart from time. */
    private record Basis(VirtualDiskHandle opening, long requests, long largestBytes) {}

    private record Kept(Advice advice, Basis basis) {
        boolean holdsFor(Basis now, Instant time) {
            Duration age = Duration.between(advice.computedAt(), time).abs();
            // Advice from before the hosts came is outdated by their first requests.
            boolean fresh = basis.requests() > 0 && age.compareTo(FRESH) < 0;
            return basis.equals(now) || (fresh && basis.opening().equals(now.opening()));
        }
    }

    Advisor(
            VirtualDisks virtualDisks,
            VirtualDiskReconciler reconciler,
            CacheBudget budget,
            WarmUpEstimates warmUps,
            Clock clock) {
        this.virtualDisks = virtualDisks;
        this.reconciler = reconciler;
        this.budget = budget;
        this.warmUps = warmUps;
        this.clock = clock;
    }

    Advice advise(String name) {
        VirtualDisk disk = virtualDisks.require(name);
        return reusable(disk, basis(disk)).orElseGet(() -> inTurn(disk));
    }

    @EventListener
    void on(VirtualDiskClosed event) {
        kept.remove(event.id());
    }

    private Advice inTurn(VirtualDisk disk) {
        if (!places.tryAcquire()) {
            throw new Refusal(
                    HttpStatus.TOO_MANY_REQUESTS,
                    "advisor-busy",
                    "%d requests are waiting for advice. Ask again in a few seconds.".formatted(MAX_WAITING));
        }
        computing.lock();
        try {
            Basis basis = basis(disk);
            return reusable(disk, basis).orElseGet(() -> compute(disk, basis));
        } finally {
            computing.unlock();
            places.release();
        }
    }

    private Advice compute(VirtualDisk disk, Basis basis) {
        var command = new Command.Advise(disk.id(), basis.largestBytes());
        Advice advice =
                Advice.of(basis.opening().loop().control(command, Reply.Advice.class), disk, warmUps, clock.instant());
        kept.put(disk.id(), new Kept(advice, basis));
        return advice;
    }

    private Optional<Advice> reusable(VirtualDisk disk, Basis basis) {
        return Optional.ofNullable(kept.get(disk.id()))
                .filter(last -> last.holdsFor(basis, clock.instant()))
                .map(Kept::advice);
    }

    private Basis basis(VirtualDisk disk) {
        VirtualDiskHandle opening = reconciler.requireOpen(disk);
        Statistics now = opening.loop().control(new Command.Statistics(disk.id()), Statistics.class);
        return new Basis(
                opening,
                now.readRequests() + now.writeRequests(),
                Math.min(opening.sizeBytes(), budget.roomBytes(disk)));
    }
}
