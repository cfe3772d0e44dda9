package io.hotblock.hosts.transport;

import io.hotblock.engine.EngineLoop;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Makes an encrypted socket as ready, to its user, as a plain one would be, for as long as it stays on one loop. Epoll
 * knows nothing of input that waits in {@link TlsRecords}, and the user nothing of what TLS itself has to send.
 *
 * <p>Only that loop touches a link. Steps that are still queued there when the socket moves on find the link ended,
 * and leave the records to their new loop.
 */
final class TlsLink {
    private final HostSocket socket;
    private final TlsRecords records;
    private final HostTls tls;
    private final EngineLoop loop;
    private final HostSocket.User user;
    private final Runnable wakeUp = this::wakeUp;

    private boolean wantsRead;
    private boolean wantsWrite;
    private boolean wakeUpPending;
    private boolean ended;

    /** Set while a step of the handshake is with the worker. */
    private @Nullable Runnable job;

    TlsLink(HostSocket socket, TlsRecords records, HostTls tls, EngineLoop loop, HostSocket.User user) {
        this.socket = socket;
        this.records = records;
        this.tls = tls;
        this.loop = loop;
        this.user = user;
    }

    TlsLink movedTo(EngineLoop newLoop, HostSocket.User newUser) {
        return new TlsLink(socket, records, tls, newLoop, newUser);
    }

    TlsRecords records() {
        return records;
    }

    boolean isComputing() {
        return job != null;
    }

    void want(boolean read, boolean write) {
        wantsRead = read;
        wantsWrite = write;
        awaitNextEvent();
    }

    void ready(boolean readable) throws IOException {
        records.flush();
        user.ready(wantsRead && (readable || records.hasInput()));
        if (!ended) {
            awaitNextEvent();
        }
    }

    void end() {
        ended = true;
        if (job != null) {
            tls.withdraw(job);
        }
    }

    private void awaitNextEvent() {
        if (job == null && records.needsComputing()) {
            job = this::compute;
            tls.submit(job);
        }
        boolean reading = wantsRead && job == null;
        socket.watch(reading, wantsWrite || records.hasUnsent());
        if (reading && records.hasInput() && !wakeUpPending) {
            wakeUpPending = true;
            loop.afterBatch(wakeUp);
        }
    }

    private void wakeUp() {
        wakeUpPending = false;
        try {
            if (!ended && wantsRead && records.hasInput()) {
                ready(true);
            }
        } catch (IOException | RuntimeException e) {
            socket.failed(e);
        }
    }

    /** On the worker. */
    private void compute() {
        try {
            records.compute(tls);
            loop.execute(this::resume);
        } catch (IOException | RuntimeException e) {
            if (!loop.isShuttingDown()) {
                loop.execute(() -> socket.failed(e));
            }
        }
    }

    private void resume() {
        job = null;
        try {
            if (!ended) {
                records.resume();
                awaitNextEvent();
            }
        } catch (IOException | RuntimeException e) {
            socket.failed(e);
        }
    }
}
