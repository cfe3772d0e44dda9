package io.hotblock.export.scsi;

import io.hotblock.upkeep.Records;
import io.hotblock.virtualdisk.VirtualDiskDeleted;
import io.netty.util.concurrent.DefaultThreadFactory;
import jakarta.annotation.PreDestroy;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.event.EventListener;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/**
 * Every virtual disk's persistent reservations. One thread makes all changes, in the order asked, and each is durable
 * before anyone sees it. Reading never blocks.
 */
@Component
class ReservationStore {
    private static final Logger log = LoggerFactory.getLogger(ReservationStore.class);

    private final Records records;
    private final Map<UUID, Reservations> byDisk = new ConcurrentHashMap<>();
    private final ExecutorService writer =
            Executors.newSingleThreadExecutor(new DefaultThreadFactory("reservations", true));

    @FunctionalInterface
    interface Change {
        Transition apply(Reservations old) throws Failure;
    }

    private record Head(UUID virtualDiskId, int generation, ReservationType type) {}

    ReservationStore(Records records) {
        this.records = records;
        records.read("select * from scsi_reservation")
                .query(Head.class)
                .list()
                .forEach(head -> byDisk.put(head.virtualDiskId(), load(head)));
    }

    Reservations of(UUID id) {
        return byDisk.getOrDefault(id, Reservations.NONE);
    }

    /** Fails with the change's own {@link Failure}, or with whatever kept it from being saved. */
    CompletableFuture<Transition> change(UUID id, Change change) {
        CompletableFuture<Transition> result = new CompletableFuture<>();
        try {
            writer.execute(() -> apply(id, change, result));
        } catch (RejectedExecutionException stopping) {
            result.completeExceptionally(stopping);
        }
        return result;
    }

    /** Its rows went with the virtual disk's. */
    @EventListener
    void on(VirtualDiskDeleted event) {
        writer.execute(() -> byDisk.remove(event.id()));
    }

    @PreDestroy
    void close() throws InterruptedException {
        writer.shutdown();
        if (!writer.awaitTermination(10, TimeUnit.SECONDS)) {
            log.warn("Stopping before all changes of reservations are saved. Their hosts were not told that they are.");
        }
    }

    private void apply(UUID id, Change change, CompletableFuture<Transition> result) {
        try {
            Transition transition = change.apply(of(id));
            if (!transition.next().equals(of(id))) {
                records.write(jdbc -> save(jdbc, id, transition.next()));
                byDisk.put(id, transition.next());
            }
            result.complete(transition);
        } catch (Failure refused) {
            result.completeExceptionally(refused);
        } catch (RuntimeException e) {
            log.error("The reservations of virtual disk {} could not be saved, and stay as they were", id, e);
            result.completeExceptionally(e);
        }
    }

    private static void save(JdbcClient jdbc, UUID id, Reservations state) {
        jdbc.sql("delete from scsi_reservation where virtual_disk_id = ?")
                .param(id)
                .update();
        jdbc.sql("insert into scsi_reservation values (?, ?, ?)")
                .params(
                        id,
                        state.generation(),
                        state.type() == null ? null : state.type().name())
                .update();
        int place = 0;
        for (var entry : state.keys().entrySet()) {
            HostPath path = entry.getKey();
            jdbc.sql("insert into scsi_registration values (?, ?, ?, ?, ?, ?, ?)")
                    .params(
                            id,
                            place++,
                            path.initiator(),
                            path.isid(),
                            path.portalGroup(),
                            entry.getValue(),
                            path.equals(state.holder()))
                    .update();
        }
    }

    private Reservations load(Head head) {
        record Row(String initiator, long isid, int portalGroup, long reservationKey, boolean soleHolder) {}
        Map<HostPath, Long> keys = new LinkedHashMap<>();
        HostPath holder = null;
        for (Row row : records.read("select * from scsi_registration where virtual_disk_id = ? order by place")
                .param(head.virtualDiskId())
                .query(Row.class)
                .list()) {
            HostPath path = new HostPath(row.initiator(), row.isid(), row.portalGroup());
            keys.put(path, row.reservationKey());
            if (row.soleHolder()) {
                holder = path;
            }
        }
        return new Reservations(head.generation(), keys, head.type(), holder);
    }
}
