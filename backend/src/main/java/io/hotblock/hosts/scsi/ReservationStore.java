package io.hotblock.hosts.scsi;

import io.hotblock.engine.Command;
import io.hotblock.engine.EngineLoop;
import io.hotblock.engine.Outcome;
import io.hotblock.hosts.export.HostAccess;
import io.hotblock.hosts.scsi.ReservationRules.Transition;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.settings.ServeSettings;
import io.hotblock.platform.store.ConfigTables;
import io.hotblock.platform.store.WriteBehind;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskDeleted;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskOpened;
import io.hotblock.storage.virtualdisk.VirtualDiskReconciler;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import io.netty.util.NetUtil;
import jakarta.annotation.PreDestroy;
import java.net.InetAddress;
import java.sql.ResultSet;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.event.EventListener;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/**
 * Every virtual disk's {@link UnitRecord}. Its label is the authority, and is read before any host gets in. The store
 * follows, answers while the virtual disk is closed, and is believed only over a label that says nothing.
 *
 * <p>Each virtual disk's changes are made in the order asked, and are durable before anyone sees them. Reading never
 * blocks.
 */
@Component
public class ReservationStore {
    private static final Logger log = LoggerFactory.getLogger(ReservationStore.class);

    private static final int RETRY_SECONDS = 2;

    /** No record's text. After a failed save, the label may have the old one or the new. */
    private static final String IN_DOUBT = "?";

    private final VirtualDisks virtualDisks;
    private final VirtualDiskReconciler reconciler;
    private final HostAccess access;
    private final WriteBehind copies;
    private final List<String> addresses;
    private final UnitRecord fresh;
    private final Map<UUID, UnitRecord> byDisk = new ConcurrentHashMap<>();
    private final Map<UUID, String> labelled = new ConcurrentHashMap<>();
    private final Map<UUID, CompletableFuture<?>> lastSteps = new ConcurrentHashMap<>();

    /** A virtual disk has one thread at most, so one that hangs holds up no other. */
    private final ExecutorService writers = Executors.newCachedThreadPool(BackgroundTasks.daemons("reservations-"));

    @FunctionalInterface
    interface Change {
        Transition apply(Reservations old) throws ScsiFailure;
    }

    ReservationStore(
            ConfigTables tables,
            VirtualDisks virtualDisks,
            VirtualDiskReconciler reconciler,
            HostAccess access,
            ServeSettings settings) {
        this.virtualDisks = virtualDisks;
        this.reconciler = reconciler;
        this.access = access;
        copies = new WriteBehind("the copies of SCSI reservations", tables);
        addresses = settings.dataBinds().stream().map(NetUtil::toAddressString).toList();
        fresh = UnitRecord.NONE.servedOn(addresses);
        tables.read("select * from scsi_unit").query((ResultSet row) -> {
            keep(
                    row.getObject("virtual_disk_id", UUID.class),
                    UnitRecord.parse(row.getString("text")).servedOn(addresses));
        });
    }

    /** The tag under which the virtual disk's target has that data address. */
    public int portalGroupOf(UUID id, InetAddress bind) {
        return recordOf(id).tagOf(NetUtil.toAddressString(bind));
    }

    Reservations of(UUID id) {
        return recordOf(id).reservations();
    }

    /** Fails with the change's own {@link ScsiFailure}, or with whatever kept it from being saved. */
    CompletableFuture<Transition> change(UUID id, Change change) {
        return inTurn(id, () -> {
            Transition transition = change.apply(of(id));
            if (!transition.next().equals(of(id))
                    || labelled.getOrDefault(id, "").equals(IN_DOUBT)) {
                save(id, recordOf(id).with(transition.next()));
            }
            return transition;
        });
    }

    /** Has the label follow what is known only here, such as the tags that a host is being told. Does not wait. */
    void settle(UUID id) {
        if (!isSettled(id)) {
            var unused = inTurn(id, () -> {
                if (!isSettled(id)) {
                    save(id, recordOf(id));
                }
                return null;
            });
        }
    }

    /** It comes first, so that another listener's failure keeps no host out. */
    @EventListener
    @Order(Ordered.HIGHEST_PRECEDENCE)
    void on(VirtualDiskOpened event) {
        UUID id = event.id();
        try {
            inTurn(id, () -> load(id)).join();
        } catch (RuntimeException e) {
            log.error("No host may use {} until its reservations can be read", event.name(), e);
            CompletableFuture.delayedExecutor(RETRY_SECONDS, TimeUnit.SECONDS, writers)
                    .execute(() -> virtualDisks.attachment(id).ifPresent(stillOpen -> on(event)));
            return;
        }
        access.serve(id);
        if (labelled.get(id).isEmpty() && byDisk.containsKey(id)) {
            settle(id);
        }
    }

    /** Its row went with the virtual disk's. */
    @EventListener
    void on(VirtualDiskDeleted event) {
        List.of(byDisk, labelled, lastSteps).forEach(map -> map.remove(event.id()));
    }

    @PreDestroy
    void close() {
        writers.shutdown();
        copies.close();
    }

    private UnitRecord recordOf(UUID id) {
        return byDisk.getOrDefault(id, fresh);
    }

    private boolean isSettled(UUID id) {
        return recordOf(id).text().equals(labelled.get(id));
    }

    private String load(UUID id) {
        String text = loopOf(id).control(new Command.Reservations(id), String.class);
        if (!text.isEmpty()) {
            keep(id, UnitRecord.parse(text).servedOn(addresses));
        }
        labelled.put(id, text);
        return text;
    }

    private void save(UUID id, UnitRecord next) throws ScsiFailure {
        try {
            loopOf(id).control(new Command.SetReservations(id, next.text()), Void.class);
        } catch (Refusal refusal) {
            log.warn("The reservations of virtual disk {} could not be saved: {}", id, refusal.detail());
            if (refusal.code().equals(Outcome.NOT_ENOUGH_SPACE.code())) {
                throw new ScsiFailure(Sense.TOO_MANY_REGISTRATIONS);
            }
            labelled.put(id, IN_DOUBT);
            throw refusal;
        }
        labelled.put(id, next.text());
        keep(id, next);
    }

    private void keep(UUID id, UnitRecord next) {
        byDisk.put(id, next);
        copies.put(
                id,
                jdbc -> jdbc.sql("merge into scsi_unit key (virtual_disk_id) "
                                + "select id, cast(? as varchar) from virtual_disk where id = ?")
                        .params(next.text(), id)
                        .update());
    }

    private EngineLoop loopOf(UUID id) {
        return reconciler
                .requireOpen(virtualDisks.find(id).orElseThrow(() -> Refusal.notFound("virtual disk", id)))
                .loop();
    }

    private <T> CompletableFuture<T> inTurn(UUID id, Callable<T> step) {
        CompletableFuture<T> result = new CompletableFuture<>();
        CompletableFuture<?> before = lastSteps.put(id, result);
        var unused = (before == null ? CompletableFuture.completedFuture(null) : before)
                .handleAsync((value, error) -> run(step, result), writers)
                .exceptionally(result::completeExceptionally);
        return result;
    }

    private static <T> boolean run(Callable<T> step, CompletableFuture<T> result) {
        try {
            return result.complete(step.call());
        } catch (ScsiFailure | Refusal refused) {
            return result.completeExceptionally(refused);
        } catch (Exception e) {
            log.error("Reservations could not be read or changed", e);
            return result.completeExceptionally(e);
        }
    }
}
