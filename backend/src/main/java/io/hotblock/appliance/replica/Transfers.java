package io.hotblock.appliance.replica;

import io.hotblock.access.user.InboundCaller;
import io.hotblock.appliance.transfer.Chunk;
import io.hotblock.appliance.transfer.Inbound;
import io.hotblock.caching.cache.CacheEvents;
import io.hotblock.engine.BlockingIo;
import io.hotblock.engine.Command;
import io.hotblock.engine.EngineView;
import io.hotblock.engine.Outcome;
import io.hotblock.engine.Reply.SnapshotStatus;
import io.hotblock.engine.VirtualDiskHandle;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.snapshot.SnapshotKind;
import io.hotblock.storage.snapshot.SnapshotService;
import io.hotblock.storage.snapshot.Snapshots;
import io.hotblock.storage.virtualdisk.ReplicaDisks;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents;
import io.hotblock.storage.virtualdisk.VirtualDiskReconciler;
import io.hotblock.web.credentials.Secrets;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/**
 * Writes chunks into replicas, and takes the snapshot once all have come. A position moves only after its chunk has been
 * read back, and reaches the labels only after a flush.
 */
@Component
class Transfers {
    private static final Logger log = LoggerFactory.getLogger(Transfers.class);
    private static final long CHECKPOINT_NANOS = TimeUnit.SECONDS.toNanos(5);
    private static final int CHUNKS_AT_ONCE = 4;
    private static final int TURN_PATIENCE_SECONDS = 10;
    private static final int IO_DEPTH = 8;

    private final Replicas replicas;
    private final VirtualDiskReconciler reconciler;
    private final Snapshots snapshots;
    private final SnapshotService snapshotService;
    private final ReplicaDisks disks;
    private final Counter receivedBytes;
    private final Semaphore turns = new Semaphore(CHUNKS_AT_ONCE, true);
    private final Map<UUID, Transfer> byReplica = new ConcurrentHashMap<>();

    /** @param handle that of the virtual disk, since what was not flushed may be gone once it has another */
    private record Transfer(
            UUID id,
            UUID replica,
            VirtualDiskHandle handle,
            Command.NewSnapshot snapshot,
            Replica.Progress progress,
            long checkpointNanos) {
        Transfer at(Replica.Progress reached, long checkpointedNanos) {
            return new Transfer(id, replica, handle, snapshot, reached, checkpointedNanos);
        }

        boolean uses(VirtualDiskHandle present) {
            return handle.handle() == present.handle();
        }
    }

    Transfers(
            Replicas replicas,
            VirtualDiskReconciler reconciler,
            Snapshots snapshots,
            SnapshotService snapshotService,
            ReplicaDisks disks,
            MeterRegistry registry) {
        this.replicas = replicas;
        this.reconciler = reconciler;
        this.snapshots = snapshots;
        this.snapshotService = snapshotService;
        this.disks = disks;
        receivedBytes = Counter.builder("hotblock.replica.received")
                .baseUnit("bytes")
                .description("Compressed data that replicas have taken.")
                .register(registry);
    }

    /** Goes on from where the replica's step stands. The caller holds its lock, and has ended any other step's transfer. */
    Inbound.Accepted open(VirtualDisk disk, Inbound.Offer offer) {
        VirtualDiskHandle handle = reconciler.requireOpen(disk);
        Transfer earlier = byReplica.get(disk.id());
        boolean goesOn = earlier != null && earlier.uses(handle);
        var transfer = new Transfer(
                UUID.randomUUID(),
                disk.id(),
                handle,
                new Command.NewSnapshot(
                        offer.step().snapshot(),
                        offer.snapshotName(),
                        SnapshotKind.REPLICATION.word(),
                        offer.createdAt()),
                goesOn ? earlier.progress() : replicas.require(disk).progress(),
                goesOn ? earlier.checkpointNanos() : System.nanoTime());
        byReplica.put(disk.id(), transfer);
        return new Inbound.Accepted(transfer.id(), transfer.progress().position());
    }

    void end(UUID replica) {
        byReplica.remove(replica);
    }

    Inbound.Position receive(UUID id, byte[] body, InboundCaller caller) {
        return change(id, caller, (disk, transfer) -> {
            takeTurn();
            try {
                Replica.Progress before = transfer.progress();
                Chunk.Opened opened = Chunk.open(body, before.position(), before.sizeBytes());
                // That cannot be undone, so an offer alone does not do it.
                if (opened.chunk().toBytes() > disk.sizeBytes()) {
                    disks.growTo(disk, before.sizeBytes());
                }
                store(
                        disk,
                        transfer,
                        opened.chunk(),
                        new Replica.Progress(before.step(), before.sizeBytes(), opened.after()));
                receivedBytes.increment(body.length);
                return opened.after();
            } finally {
                turns.release();
            }
        });
    }

    Inbound.Completed complete(UUID id, Inbound.Position claimed, InboundCaller caller) {
        return change(id, caller, (disk, transfer) -> {
            Replica.Progress progress = transfer.progress();
            if (!progress.position().equals(claimed) || claimed.offsetBytes() != progress.sizeBytes()) {
                throw Refusal.conflict(Inbound.BAD_CHUNK, "The transfer is not complete, or its checksum is wrong.");
            }
            unlessEnded(transfer, () -> snapshotService.take(List.of(disk), withFreeName(disk, transfer.snapshot())));
            end(disk.id());
            prune(disk, transfer.snapshot().createdAt());
            return new Inbound.Completed(transfer.snapshot().id());
        });
    }

    /** What was flushed of an unfinished run may be among it. */
    @EventListener
    void on(CacheEvents.LossAccepting event) {
        end(event.id());
        replicas.forgetProgress(event.id());
    }

    @EventListener
    void on(VirtualDiskEvents.VirtualDiskDeleted event) {
        end(event.id());
    }

    private <T> T change(UUID id, InboundCaller caller, BiFunction<VirtualDisk, Transfer, T> change) {
        return replicas.change(require(id).replica(), disk -> {
            if (replicas.of(disk).filter(replica -> replica.admits(caller)).isEmpty()) {
                throw ended();
            }
            return change.apply(disk, require(id));
        });
    }

    private void unlessEnded(Transfer transfer, Runnable work) {
        replicas.betweenLosses(transfer.replica(), () -> {
            require(transfer.id());
            work.run();
            return null;
        });
    }

    private Transfer require(UUID id) {
        return byReplica.values().stream()
                .filter(transfer -> transfer.id().equals(id))
                .findAny()
                .orElseThrow(Transfers::ended);
    }

    /** The last chunk is always a checkpoint. After a failure only the labels are believed. */
    private void store(VirtualDisk disk, Transfer transfer, Chunk chunk, Replica.Progress reached) {
        boolean checkpoints = chunk.toBytes() == reached.sizeBytes()
                || System.nanoTime() - transfer.checkpointNanos() > CHECKPOINT_NANOS;
        try (var view = EngineView.open(transfer.handle().binding(), new Command.OpenReceiver(disk.id()))) {
            if (!transfer.uses(reconciler.requireOpen(disk))) {
                throw ended();
            }
            var io = new BlockingIo(view.handle(), IO_DEPTH);
            writeAndCompare(io, chunk);
            if (checkpoints) {
                io.flush();
                unlessEnded(
                        transfer,
                        () -> replicas.save(disk, replicas.require(disk).with(reached)));
            }
        } catch (RuntimeException e) {
            end(disk.id());
            throw e;
        }
        byReplica.replace(
                disk.id(),
                transfer,
                transfer.at(reached, checkpoints ? System.nanoTime() : transfer.checkpointNanos()));
    }

    private static void writeAndCompare(BlockingIo io, Chunk chunk) {
        for (Chunk.Piece piece : chunk.pieces()) {
            if (piece.data() == null) {
                io.zero(piece.offsetBytes(), piece.lengthBytes());
            } else {
                io.write(piece.offsetBytes(), piece.data());
            }
        }
        io.awaitAll();
        List<Chunk.Piece> written =
                chunk.pieces().stream().filter(piece -> piece.data() != null).toList();
        List<BlockingIo.Read> reads = written.stream()
                .map(piece -> io.read(piece.offsetBytes(), piece.data().length))
                .toList();
        for (int place = 0; place < written.size(); place++) {
            if (!Arrays.equals(reads.get(place).await(), written.get(place).data())) {
                throw Refusal.conflict(
                        Outcome.IO_ERROR.code(),
                        "The replica does not read back what was written at offset %d."
                                .formatted(written.get(place).offsetBytes()));
            }
        }
    }

    private Command.NewSnapshot withFreeName(VirtualDisk disk, Command.NewSnapshot snapshot) {
        String name = snapshot.name();
        if (snapshots.find(disk, name).isPresent()) {
            name += "-" + Secrets.randomHex(4);
        }
        return new Command.NewSnapshot(snapshot.id(), name, snapshot.kind(), snapshot.createdAt());
    }

    /** The latest date stays, since offers are held to it. Else a sender could walk back in time, an hour at a step. */
    private void prune(VirtualDisk disk, long newestMillis) {
        try {
            List<SnapshotStatus> all = snapshots.of(disk);
            long latestMillis = Offers.latestMillis(all);
            // While newer ones depend on the cache, this is the one that could be promoted without it.
            Optional<UUID> fallback = Snapshots.newestWhole(
                            all.stream().filter(each -> !each.isPending()).toList())
                    .filter(unused -> all.stream().anyMatch(SnapshotStatus::isPending))
                    .map(SnapshotStatus::id);
            Predicate<SnapshotStatus> isGoverned = snapshot -> SnapshotKind.REPLICATION.took(snapshot)
                    && !fallback.equals(Optional.of(snapshot.id()))
                    && (latestMillis == newestMillis || snapshot.createdAt() != latestMillis);
            snapshotService.prune(disk, replicas.require(disk).keep(), isGoverned);
        } catch (Refusal refusal) {
            log.warn("The old snapshots of replica {} stay until its next run: {}", disk.name(), refusal.detail());
        }
    }

    private void takeTurn() {
        try {
            if (turns.tryAcquire(TURN_PATIENCE_SECONDS, TimeUnit.SECONDS)) {
                return;
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        throw Refusal.conflict(Outcome.BUSY.code(), "Other replicas are waiting for their disks.");
    }

    private static Refusal ended() {
        return Refusal.conflict(Inbound.TRANSFER_ENDED, "This transfer has ended, or another has taken its place.");
    }
}
