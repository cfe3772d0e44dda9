package io.hotblock.hosts.scsi;

import io.hotblock.engine.LoopBinding;
import io.hotblock.engine.VirtualDiskHandle;
import io.hotblock.hosts.export.ExportInfo;
import io.hotblock.hosts.scsi.ReservationRules.Transition;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What the sessions of one virtual disk share, for as long as it has any. It is used on that disk's loop only. */
final class LogicalUnit {
    private final UUID id;
    private final LoopBinding binding;
    private final VirtualDisks virtualDisks;
    private final ReservationStore store;
    private final Runnable whenUnused;

    private final List<Nexus> nexuses = new ArrayList<>();
    private final NbdFence fence = new NbdFence(this);

    private VirtualDiskHandle attachment;
    private boolean pooled;

    /** Who holds the older kind of reservation, which ends with its session. */
    private @Nullable Nexus reserver;

    private int unsavedChanges;

    LogicalUnit(ExportInfo export, VirtualDisks virtualDisks, ReservationStore store, Runnable whenUnused) {
        id = export.virtualDiskId();
        binding = export.binding();
        attachment = export.attachment();
        this.virtualDisks = virtualDisks;
        this.store = store;
        this.whenUnused = whenUnused;
    }

    UUID id() {
        return id;
    }

    LoopBinding binding() {
        return binding;
    }

    /** Carved from a pool, where unmapped blocks read as zeros. An adopted disk may keep what they held. */
    boolean isPooled() {
        return pooled;
    }

    VirtualDiskHandle attachment() {
        return attachment;
    }

    void refresh() {
        pooled = virtualDisks.find(id).map(disk -> disk.poolId() != null).orElse(pooled);
        VirtualDiskHandle before = attachment;
        attachment = virtualDisks.attachment(id).orElse(before);
        if (before.sizeBytes() != attachment.sizeBytes()) {
            nexuses.forEach(nexus -> nexus.tell(UnitAttention.CAPACITY_CHANGED));
        }
    }

    void add(Nexus nexus) {
        nexuses.add(nexus);
    }

    void remove(Nexus nexus) {
        if (nexuses.remove(nexus)) {
            endIfUnused();
        }
    }

    NbdFence fence() {
        return fence;
    }

    void endIfUnused() {
        if (nexuses.isEmpty() && !fence.hasConnections()) {
            whenUnused.run();
        }
    }

    /** A copy, since what is done to one may end it. */
    List<Nexus> nexuses() {
        return List.copyOf(nexuses);
    }

    boolean admits(Nexus nexus, AccessKind access) {
        if (access == AccessKind.DISCOVERY || access == AccessKind.FREE) {
            return true;
        }
        if (reserver != null) {
            return reserver == nexus;
        }
        return access == AccessKind.STATUS || reservations().admits(nexus.path(), access == AccessKind.READ);
    }

    /** For a host that can neither register nor reserve. */
    boolean admitsAnyone(boolean onlyToRead) {
        return reserver == null && reservations().admitsAnyone(onlyToRead);
    }

    boolean isReserved() {
        return reserver != null;
    }

    void reserve(Nexus nexus) {
        reserver = nexus;
    }

    void release(Nexus nexus) {
        if (reserver == nexus) {
            reserver = null;
        }
    }

    Reservations reservations() {
        return store.of(id);
    }

    boolean isChangingReservations() {
        return unsavedChanges > 0;
    }

    /** Answers on the loop, once the change is durable, announced and in force, or has failed with nothing changed. */
    void changeReservations(
            ReservationStore.Change change, Consumer<Transition> whenSaved, Consumer<ScsiFailure> whenFailed) {
        unsavedChanges++;
        var unused = store.change(id, change)
                .whenComplete((transition, error) -> binding.execute(() -> {
                    unsavedChanges--;
                    if (error == null) {
                        announce(transition);
                        fence.whenTight(() -> whenSaved.accept(transition));
                    } else {
                        whenFailed.accept(
                                error instanceof ScsiFailure refused
                                        ? refused
                                        : new ScsiFailure(Sense.INTERNAL_FAILURE));
                    }
                }));
    }

    void announce(Transition transition) {
        for (Nexus nexus : nexuses) {
            UnitAttention attention = transition.attentions().get(nexus.path());
            if (attention != null) {
                nexus.tell(attention);
            }
        }
    }

    /** Persistent reservations outlast it. */
    void reset(UnitAttention attention, Runnable done) {
        reserver = null;
        nexuses.forEach(nexus -> nexus.tell(attention));
        abortTasks(nexuses(), null, done);
    }

    /** Aborts the commands of the chosen, and tells all of them but the one that asked. */
    void abort(Predicate<Nexus> chosen, Nexus asker, @Nullable ScsiCommand spared, Runnable done) {
        List<Nexus> victims = nexuses.stream().filter(chosen).toList();
        victims.stream().filter(nexus -> nexus != asker).forEach(nexus -> nexus.tell(UnitAttention.COMMANDS_CLEARED));
        abortTasks(victims, spared, done);
    }

    private static void abortTasks(List<Nexus> victims, @Nullable ScsiCommand spared, Runnable done) {
        AtomicInteger awaited = new AtomicInteger(victims.size() + 1);
        Runnable countDown = () -> {
            if (awaited.decrementAndGet() == 0) {
                done.run();
            }
        };
        victims.forEach(nexus -> nexus.tasks().abortAll(spared, countDown));
        countDown.run();
    }
}
