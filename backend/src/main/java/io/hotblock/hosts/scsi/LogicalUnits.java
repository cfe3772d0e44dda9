package io.hotblock.hosts.scsi;

import io.hotblock.hosts.export.HostSession;
import io.hotblock.hosts.scsi.ReservationRules.Transition;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskGrown;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskOpened;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskPlaced;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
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
    public Nexus connect(HostSession session, Nexus.Ports ports, Nexus.Tasks tasks) {
        LogicalUnit unit = unitOf(session);
        Nexus nexus = new Nexus(unit, session, ports, tasks);
        unit.add(nexus);
        store.settle(unit.id());
        return nexus;
    }

    /** On the virtual disk's loop. The caller must {@link NbdFence#leave} it. */
    public NbdFence fence(HostSession session) {
        NbdFence fence = unitOf(session).fence();
        fence.join();
        return fence;
    }

    /** As a host's CLEAR would. It waits for the disks, so not on a loop. */
    void clearReservations(UUID id) {
        try {
            Transition cleared = store.change(id, old -> ReservationRules.clearFor(old, null))
                    .join();
            LogicalUnit unit = units.get(id);
            if (unit != null) {
                // The hosts' next commands, once the admin has the reply, must meet the unit attention.
                CompletableFuture.runAsync(() -> unit.announce(cleared), unit.binding())
                        .join();
            }
        } catch (CompletionException e) {
            throw e.getCause() instanceof Refusal refusal ? refusal : e;
        }
    }

    @EventListener
    void on(VirtualDiskOpened event) {
        refresh(event.id());
    }

    @EventListener
    void on(VirtualDiskGrown event) {
        refresh(event.id());
    }

    @EventListener
    void on(VirtualDiskPlaced event) {
        refresh(event.id());
    }

    private LogicalUnit unitOf(HostSession session) {
        LogicalUnit unit = units.computeIfAbsent(
                session.export().virtualDiskId(),
                id -> new LogicalUnit(session.export(), virtualDisks, store, () -> units.remove(id)));
        // Only now that events find the unit, or one could slip between.
        unit.refresh();
        return unit;
    }

    private void refresh(UUID id) {
        LogicalUnit unit = units.get(id);
        if (unit != null) {
            unit.binding().execute(unit::refresh);
        }
    }
}
