package io.hotblock.export.scsi;

import io.hotblock.export.Session;
import io.hotblock.problem.Refusal;
import io.hotblock.virtualdisk.VirtualDiskGrown;
import io.hotblock.virtualdisk.VirtualDiskOpened;
import io.hotblock.virtualdisk.VirtualDisks;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** The virtual disks that hosts are using. Each is LUN 0 of a target of its own. */
@Component
public class LogicalUnits {
    private final VirtualDisks virtualDisks;
    private final ReservationStore store;
    private final Map<UUID, LogicalUnit> units = new ConcurrentHashMap<>();

    LogicalUnits(VirtualDisks virtualDisks, ReservationStore store) {
        this.virtualDisks = virtualDisks;
        this.store = store;
    }

    /** On the virtual disk's loop. The caller must {@link Nexus#end} the nexus. */
    public Nexus connect(Session session, Ports ports, Tasks tasks) {
        LogicalUnit unit = unitOf(session);
        Nexus nexus = new Nexus(unit, session, ports, tasks);
        unit.add(nexus);
        store.settle(unit.id());
        return nexus;
    }

    /** On the virtual disk's loop. The caller must {@link NbdFence#leave} it. */
    public NbdFence fence(Session session) {
        NbdFence fence = unitOf(session).fence();
        fence.join();
        return fence;
    }

    /** As a host's CLEAR would. It waits for the disks, so not on a loop. */
    void clearReservations(UUID id) {
        try {
            Transition cleared = store.change(id, old -> ReservationRules.clearFor(old, null))
                    .join();
            onLoop(id, unit -> unit.announce(cleared));
        } catch (CompletionException e) {
            throw e.getCause() instanceof Refusal refusal ? refusal : e;
        }
    }

    @EventListener
    void on(VirtualDiskOpened event) {
        onLoop(event.id(), LogicalUnit::refresh);
    }

    @EventListener
    void on(VirtualDiskGrown event) {
        onLoop(event.id(), LogicalUnit::refresh);
    }

    private LogicalUnit unitOf(Session session) {
        LogicalUnit unit = units.computeIfAbsent(
                session.offer().virtualDiskId(),
                id -> new LogicalUnit(session.offer(), virtualDisks, store, () -> units.remove(id)));
        // Only now that events find the unit, or one could slip between.
        unit.refresh();
        return unit;
    }

    private void onLoop(UUID id, Consumer<LogicalUnit> action) {
        LogicalUnit unit = units.get(id);
        if (unit != null) {
            unit.loop().execute(() -> action.accept(unit));
        }
    }
}
