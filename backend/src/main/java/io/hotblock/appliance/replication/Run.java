package io.hotblock.appliance.replication;

import io.hotblock.appliance.peer.PeerClient;
import io.hotblock.appliance.peer.Peers;
import io.hotblock.appliance.transfer.Chunk;
import io.hotblock.appliance.transfer.Inbound;
import io.hotblock.appliance.transfer.Lineage;
import io.hotblock.engine.Command;
import io.hotblock.engine.EngineView;
import io.hotblock.engine.Reply.SnapshotStatus;
import io.hotblock.platform.job.JobContext;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.pool.ProgressEstimate;
import io.hotblock.storage.snapshot.SnapshotKind;
import io.hotblock.storage.snapshot.SnapshotService;
import io.hotblock.storage.snapshot.Snapshots;
import io.hotblock.storage.virtualdisk.ReplicaMarks;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDiskReconciler;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/**
 * One run. It finishes what an earlier one left, takes a snapshot, and sends that. So when it succeeds, the replica has every
 * write that was acknowledged before it began. A snapshot is deleted only once the peer has a newer one, or has no use for it.
 */
final class Run {
    private static final Logger log = LoggerFactory.getLogger(Run.class);
    private static final Set<String> PASSING =
            Set.of(PeerClient.UNREACHABLE, Inbound.BAD_CHUNK, Inbound.TRANSFER_ENDED);
    /** In a row, without the transfer getting further. */
    private static final int MOST_FAILURES = 3;

    private static final Duration BUSY_PATIENCE = Duration.ofHours(1);
    private static final Duration BUSY_REST = Duration.ofSeconds(2);

    private final Parts parts;
    private final Replication replication;
    private final JobContext job;
    private final Pace pace;
    private boolean full;
    private @Nullable UUID taken;
    private boolean incremental = true;
    private boolean resumed;
    private long sentBytes;
    private long changedBytes;
    private long furthestBytes;
    private int failures;
    private long headwayNanos = System.nanoTime();

    /** What every run needs. */
    @Component
    record Parts(
            VirtualDisks virtualDisks,
            VirtualDiskReconciler reconciler,
            ReplicaMarks replicas,
            Snapshots snapshots,
            SnapshotService snapshotService,
            Replications replications,
            Peers peers,
            MeterRegistry meters) {}

    /**
     * @param sentBytes as they travelled
     * @param changedBytes before compression, and with zeros
     */
    record Result(String snapshot, long sentBytes, long changedBytes, boolean incremental, boolean resumed) {}

    /** @param full whether to send everything, whatever the replica has */
    Run(Parts parts, Replication replication, boolean full, JobContext job) {
        this.parts = parts;
        this.replication = replication;
        this.full = full;
        this.job = job;
        pace = new Pace(() -> present().settings().bytesPerSecond(), this::isCancelled);
    }

    long sentBytes() {
        return sentBytes;
    }

    Result call() {
        while (true) {
            try {
                SnapshotStatus sent = attempt();
                return new Result(sent.name(), sentBytes, changedBytes, incremental, resumed);
            } catch (Refusal refusal) {
                boolean isBusy = refusal.code().equals(PeerClient.BUSY);
                if (isBusy
                        ? System.nanoTime() - headwayNanos > BUSY_PATIENCE.toNanos()
                        : !PASSING.contains(refusal.code()) || ++failures >= MOST_FAILURES) {
                    throw refusal;
                }
                pace.rest(isBusy ? BUSY_REST : Duration.ofSeconds(failures));
            }
        }
    }

    private SnapshotStatus attempt() {
        parts.reconciler().requireServing(disk());
        parts.replicas().requireOrdinary(disk());
        Inbound.Standing standing = peer().post(Inbound.INQUIRIES, source(disk().sizeBytes()), Inbound.Standing.class)
                .await(this::isCancelled);
        UUID base = standing.base();
        if (base != null && usable(base).isEmpty()) {
            throw peer().nonsense("it names a snapshot that this virtual disk does not have");
        }
        if (canResume(standing.unfinished())) {
            send(standing.unfinished());
            base = standing.unfinished().snapshot();
        } else if (base == null && standing.hasSnapshots() && !full) {
            throw Refusal.conflict(
                            "no-common-snapshot",
                            ("Virtual disk \"%s\" and its replica no longer have a snapshot in common. Start a full run, which "
                                            + "sends everything again. The replica keeps its snapshots.")
                                    .formatted(disk().name()))
                    .hint("Start a run with \"full\".");
        }
        if (taken == null) {
            deleteOwnBut(
                    base,
                    Optional.ofNullable(present().delivered())
                            .map(Replication.Delivered::id)
                            .orElse(null));
            taken = take();
        }
        if (!taken.equals(base)) {
            send(new Inbound.Step(taken, full ? null : base));
        }
        SnapshotStatus sent = noteDelivered(taken);
        deleteOwnBut(taken);
        return sent;
    }

    private boolean canResume(Inbound.@Nullable Step step) {
        return step != null
                && (taken == null || taken.equals(step.snapshot()))
                && usable(step.snapshot()).filter(this::isOwn).isPresent()
                && (step.base() == null || (!full && usable(step.base()).isPresent()));
    }

    private UUID take() {
        var described = parts.snapshotService().describe(List.of(disk()), SnapshotKind.REPLICATION, null);
        UUID id = Lineage.newSnapshotOf(replication.virtualDisk());
        parts.snapshotService()
                .take(
                        List.of(disk()),
                        new Command.NewSnapshot(id, described.name(), described.kind(), described.createdAt()));
        return id;
    }

    private void send(Inbound.Step step) {
        SnapshotStatus snapshot = require(step.snapshot());
        Inbound.Accepted accepted = offer(step, snapshot);
        parts.replications().update(replication, Replication::accepted);
        incremental &= step.base() != null;
        resumed |= accepted.position().offsetBytes() > 0;
        Inbound.Position end = sendChunks(step, accepted);
        // After a loss, its chunks may be a mix of two states.
        require(step.snapshot());
        Inbound.Completed completed = peer().post(
                        Inbound.route(Inbound.COMPLETION, accepted.transfer()), end, Inbound.Completed.class)
                .await(this::isCancelled);
        if (!step.snapshot().equals(completed.snapshot())) {
            throw peer().nonsense("it confirms another snapshot");
        }
        full = false;
        furthestBytes = 0;
        noteDelivered(step.snapshot());
    }

    private Inbound.Accepted offer(Inbound.Step step, SnapshotStatus snapshot) {
        ReplicationSettings settings = present().settings();
        var offer = new Inbound.Offer(
                source(snapshot.sizeBytes()),
                step,
                snapshot.name(),
                snapshot.createdAt(),
                settings.pool(),
                settings.keep(),
                settings.everyMinutes());
        Inbound.Accepted accepted =
                peer().post(Inbound.OFFERS, offer, Inbound.Accepted.class).await(this::isCancelled);
        if (accepted.transfer() == null || !Chunk.canFollow(accepted.position(), step, snapshot.sizeBytes())) {
            throw peer().nonsense("it wants to go on from an impossible place");
        }
        return accepted;
    }

    /** Reads and compresses each chunk while the one before it travels. */
    private Inbound.Position sendChunks(Inbound.Step step, Inbound.Accepted accepted) {
        var open = new Command.OpenSnapshot(replication.virtualDisk(), step.snapshot(), null);
        try (var view = EngineView.open(parts.reconciler().requireOpen(disk()).binding(), open)) {
            Inbound.Position position = accepted.position();
            var reader = new ChunkReader(
                    lister(step.snapshot(), step.base()),
                    step.base() == null ? null : lister(step.snapshot(), null),
                    view.handle(),
                    position.offsetBytes());
            var estimate = new ProgressEstimate(job);
            Runnable awaitLast = () -> {};
            while (reader.hasNext()) {
                Chunk chunk = reader.next(pace.chunkBytes());
                Chunk.Sealed sealed = chunk.seal(position);
                awaitLast.run();
                estimate.report((double) chunk.fromBytes() / view.handle().sizeBytes());
                awaitLast = upload(accepted.transfer(), sealed, chunk.changedBytes());
                position = sealed.after();
            }
            awaitLast.run();
            return position;
        }
    }

    /** Returns what waits for the peer's word on it. */
    private Runnable upload(UUID transfer, Chunk.Sealed sealed, long coveredBytes) {
        int bodyBytes = sealed.body().length;
        pace.awaitTurn(bodyBytes);
        PeerClient.Call<Inbound.Position> call =
                peer().upload(Inbound.route(Inbound.CHUNKS, transfer), sealed.body(), Inbound.Position.class);
        sentBytes += bodyBytes;
        ReplicationMeters.sentCounter(parts.meters()).increment(bodyBytes);
        Inbound.Position after = sealed.after();
        return () -> {
            if (!call.await(this::isCancelled).equals(after)) {
                throw peer().nonsense("it confirms other data than was sent");
            }
            changedBytes += coveredBytes;
            if (after.offsetBytes() > furthestBytes) {
                furthestBytes = after.offsetBytes();
                failures = 0;
                headwayNanos = System.nanoTime();
            }
        };
    }

    private ChunkReader.Lister lister(UUID snapshot, @Nullable UUID since) {
        return (fromBytes, limit) -> parts.snapshotService().changes(disk(), snapshot, since, fromBytes, limit);
    }

    private SnapshotStatus noteDelivered(UUID id) {
        SnapshotStatus snapshot = require(id);
        var delivered = new Replication.Delivered(id, snapshot.name(), Instant.ofEpochMilli(snapshot.createdAt()));
        parts.replications().update(replication, now -> now.with(delivered));
        return snapshot;
    }

    /** Those that it got as a replica are its history, and stay. */
    private void deleteOwnBut(@Nullable UUID... needed) {
        List<SnapshotStatus> doomed = parts.snapshots().of(disk()).stream()
                .filter(snapshot -> isOwn(snapshot)
                        && !Arrays.asList(needed).contains(snapshot.id())
                        && !parts.snapshots().isLocked(snapshot))
                .toList();
        try {
            if (!doomed.isEmpty()) {
                parts.snapshotService().delete(disk(), doomed);
            }
        } catch (Refusal refusal) {
            log.warn("Old bases of {} stay until its next run: {}", disk().name(), refusal.detail());
        }
    }

    private boolean isOwn(SnapshotStatus snapshot) {
        return SnapshotKind.REPLICATION.took(snapshot) && Lineage.wasTakenOf(snapshot.id(), replication.virtualDisk());
    }

    private Inbound.Source source(long sizeBytes) {
        Set<UUID> bases = bases().map(SnapshotStatus::id).collect(Collectors.toSet());
        return new Inbound.Source(
                replication.virtualDisk(),
                disk().name(),
                sizeBytes,
                bases,
                present().mayReverse());
    }

    private Stream<SnapshotStatus> bases() {
        return parts.snapshots().of(disk()).stream().filter(Lineage::canBeBase);
    }

    private Optional<SnapshotStatus> usable(@Nullable UUID id) {
        return bases().filter(snapshot -> snapshot.id().equals(id)).findAny();
    }

    private SnapshotStatus require(UUID id) {
        return usable(id)
                .orElseThrow(() -> Refusal.conflict(
                        "snapshot-gone",
                        "The snapshot that was being sent has been deleted, or has lost data. Start another run."));
    }

    /** As it is now: it may be renamed or moved during a run. */
    private VirtualDisk disk() {
        return parts.virtualDisks().find(replication.virtualDisk()).orElseThrow(CancellationException::new);
    }

    private Replication present() {
        return parts.replications().refresh(replication).orElseThrow(CancellationException::new);
    }

    private PeerClient peer() {
        return parts.peers().clientOf(replication.settings().peer());
    }

    private boolean isCancelled() {
        return job.cancelled() || parts.replications().refresh(replication).isEmpty();
    }
}
