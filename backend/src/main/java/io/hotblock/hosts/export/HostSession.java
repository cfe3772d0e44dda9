package io.hotblock.hosts.export;

import java.time.Instant;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * One connection's right to use a virtual disk. It outlasts the connection for as long as the engine holds requests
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

    private volatile boolean readOnly;
    private volatile boolean writesDurably;
    private volatile boolean connected = true;

    /** Used on the virtual disk's loop only. */
    private Runnable whenRevoked = () -> {};

    HostSession(HostAccess access, ExportInfo export, Peer peer, ConnectionBuffers memory, HostHistory history) {
        this.access = access;
        this.export = export;
        this.peer = peer;
        this.memory = memory;
        this.history = history;
        connect = history.connected(peer, export.name());
        readOnly = export.readOnly();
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

    void obey(ExportRules rules) {
        readOnly = export.readOnly() || rules.readOnly();
        writesDurably = rules.durableWrites().contains(peer.protocol());
        if (!rules.permits(peer)) {
            revoke("The export was changed, and no longer lets this host in.");
        }
    }

    void revoke(String why) {
        if (connected) {
            disconnect(why);
            export.loop().execute(() -> whenRevoked.run());
        }
    }
}
