package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.Command;
import io.hotblock.engine.EngineLoop;
import io.hotblock.engine.EngineState;
import io.hotblock.engine.LoopBinding;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.Health;
import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.engine.Reply.Statistics;
import io.hotblock.engine.Reply.VirtualDiskStatus;
import io.hotblock.platform.problem.Refusal;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Hands an open virtual disk, with its hosts' connections, to another loop. The hosts only wait. */
@Component
class Handovers {
    private static final Logger log = LoggerFactory.getLogger(Handovers.class);

    /** For the requests in flight. Hosts' other requests wait meanwhile. */
    private static final Duration PATIENCE = Duration.ofSeconds(1);

    private static final long STALLED_MICROS = 500_000;

    private final VirtualDisks virtualDisks;
    private final VirtualDiskLoops loops;
    private final LoopPlacement placement;
    private final CacheSsds ssds;
    private final StateFiles stateFiles;
    private final Counter done;

    Handovers(
            VirtualDisks virtualDisks,
            VirtualDiskLoops loops,
            LoopPlacement placement,
            CacheSsds ssds,
            StateFiles stateFiles,
            MeterRegistry registry) {
        this.virtualDisks = virtualDisks;
        this.loops = loops;
        this.placement = placement;
        this.ssds = ssds;
        this.stateFiles = stateFiles;
        done = registry.counter("hotblock.loop.handovers");
    }

    /**
     * Returns whether it has changed loops. The caller holds its lock.
     *
     * @param whenClosed runs, before hosts go on, if a failure has left it open on no loop
     */
    boolean attempt(VirtualDisk disk, EngineLoop next, Runnable whenClosed) {
        LoopBinding binding = loops.bindingOf(disk);
        if (next.equals(binding.loop())) {
            return false;
        }
        EngineState engineState = placement.state();
        VirtualDiskStatus status = virtualDisks.status(disk.id(), engineState).orElse(null);
        if (status == null || !isFit(status, engineState)) {
            return false;
        }
        try {
            var command = new Command.HandOverVirtualDisk(
                    disk.id(),
                    disk.cache() == null ? List.of() : ssds.gather(disk, Duration.ZERO),
                    stateFiles.pathOfSample(disk.id()).toString());
            boolean hasMoved = placement.whileBetweenLoops(
                    status, () -> binding.moveTo(next, PATIENCE, () -> send(command, next, whenClosed)));
            done.increment(hasMoved ? 1 : 0);
            return hasMoved;
        } catch (Refusal refusal) {
            log.info("Virtual disk \"{}\" stays on its engine loop: {}", disk.name(), refusal.detail());
            return false;
        }
    }

    /** Hosts would wait for a pool that is in trouble, even those that the cache could serve. */
    private static boolean isFit(VirtualDiskStatus status, EngineState engineState) {
        PoolStatus pool = status.pool() == null ? null : engineState.pools().get(status.pool());
        return status.state() == Health.ONLINE
                && pool != null
                && pool.state() != Health.OFFLINE
                && pool.disks().stream().allMatch(member -> member.activity().stalledMicros() < STALLED_MICROS);
    }

    private void send(Command.HandOverVirtualDisk command, EngineLoop next, Runnable whenClosed) {
        try {
            next.control(command, VirtualDiskStatus.class);
        } catch (Refusal refusal) {
            if (!isOpen(command.id(), next)) {
                whenClosed.run();
            }
            throw refusal;
        }
    }

    private static boolean isOpen(UUID id, EngineLoop asked) {
        try {
            asked.control(new Command.Statistics(id), Statistics.class);
            return true;
        } catch (Refusal closed) {
            return false;
        }
    }
}
