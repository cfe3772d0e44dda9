package io.hotblock.hosts.export;

import io.hotblock.engine.Reply.SnapshotStatus;
import io.hotblock.hosts.export.Denial.Reason;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * One connection's right to use a virtual disk, or one of its snapshots. It outlasts the connection for as long as the engine holds requests
 * of it, so that a host that keeps reconnecting to a stalled disk stays within the limits.
 */
public final class HostSession {
    private final HostAccess access;
    private final ExportInfo export;
    private final Peer peer;
    private final ConnectionBuffers memory;
    private final HostHistory history;
    private final HostEvent connect;
    private final ConnectionCounters traffic = new ConnectionCounters();
    private final AtomicBoolean endRecorded = new AtomicBoolean();

    /** Null for a session on the virtual disk itself. */
    private final @Nullable SnapshotHandles handles;

    /** Making an export writable changes nothing for the sessions that it has. */
    private final boolean staysReadOnly;

    private volatile boolean readOnly;
    private volatile boolean onReplica;
    private volatile boolean writesDurably;
    private volatile boolean connected = true;

    /** Used on the virtual disk's loop only. */
    private Runnable whenRevoked = () -> {};

    HostSession(
            HostAccess access,
            ExportInfo export,
            ExportRules rules,
            List<SnapshotStatus> compared,
            Peer peer,
            ConnectionBuffers memory,
            HostHistory history) {
        this.access = access;
        this.export = export;
        this.peer = peer;
        this.memory = memory;
        this.history = history;
        connect = history.connected(peer, export);
        handles = export.snapshot() == null ? null : new SnapshotHandles(export, compared);
        staysReadOnly = handles != null || rules.readOnly();
    }

    /** Done once it can take requests. If it fails, with a {@link Denial}, the session must still be ended. */
    public CompletableFuture<Void> opened() {
        return handles == null
                ? CompletableFuture.completedFuture(null)
                : handles.opened().exceptionally(failure -> {
                    throw new CompletionException(
                            new Denial(Reason.OFFLINE, "The snapshot has just been deleted, or gone offline."));
                });
    }

    /** The engine's, for its requests. With one of the snapshots that it compares, maps show what has changed since. */
    public int handle(@Nullable SnapshotStatus since) {
        return handles == null ? export.attachment().handle() : handles.handle(since == null ? null : since.id());
    }

    public ExportInfo export() {
        return export;
    }

    public ConnectionBuffers memory() {
        return memory;
    }

    public ConnectionCounters traffic() {
        return traffic;
    }

    /** Ask before each request: it can change at any time. */
    public boolean readOnly() {
        return readOnly;
    }

    /** It can change at any time. */
    public boolean isOnReplica() {
        return onReplica;
    }

    /** Whether every change counts as FUA. */
    public boolean writesDurably() {
        return writesDurably;
    }

    /** False from the moment that the host may no longer use the virtual disk. Ask before each request. */
    public boolean isConnected() {
        return connected;
    }

    /** Call on the virtual disk's loop, where {@code hangUp} will run too. */
    public void whenRevoked(Runnable hangUp) {
        whenRevoked = hangUp;
    }

    /** The connection is about to end. The first reason that is given goes into the history. */
    public void ending(String why) {
        if (!endRecorded.getAndSet(true)) {
            history.disconnected(connect, why);
        }
    }

    /** The connection is gone, though requests of it may still be in flight. */
    public void disconnect(String why) {
        ending(why);
        connected = false;
    }

    /** Nothing of the connection is left. */
    public void end() {
        memory.repaySpare();
        access.forget(this);
    }

    public Peer peer() {
        return peer;
    }

    boolean sharesHostWith(Peer other) {
        return peer.host().getAddress().equals(other.host().getAddress());
    }

    Instant connectedAt() {
        return connect.time();
    }

    boolean isOnSnapshot() {
        return handles != null;
    }

    boolean needsAnyOf(Collection<UUID> snapshots) {
        return handles != null && handles.needsAnyOf(snapshots);
    }

    void closeHandles() {
        if (handles != null) {
            handles.close();
        }
    }

    void obey(ExportRules rules, boolean isReplica) {
        readOnly = staysReadOnly || rules.readOnly() || isReplica;
        onReplica = isReplica;
        writesDurably = rules.durableWrites().contains(peer.protocol());
        if (!rules.permits(peer)) {
            revoke("The export was changed, and no longer lets this host in.");
        } else if (peer.protocol() == Protocol.NBD && export.readOnly() && !readOnly) {
            // NBD tells a host whether it may write only when it connects.
            revoke("The replica was promoted. The host can write once it connects again.");
        }
    }

    void revoke(String why) {
        if (connected) {
            disconnect(why);
            export.binding().execute(() -> whenRevoked.run());
        }
    }
}
