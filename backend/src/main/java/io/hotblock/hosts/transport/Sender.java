package io.hotblock.hosts.transport;

import io.hotblock.engine.EngineLoop;
import io.netty.channel.unix.Socket;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A thread that sends one batch of replies at a time for a busy loop, which meanwhile serves the next. Sending, and
 * waking the host, is over a third of what a hit costs.
 *
 * <p>The loop never waits for it: a batch that the thread has not begun soon is taken back, and if that keeps happening
 * the core was not free after all, so the loop does without for a while. All methods but {@link #run} are the loop's.
 */
@SuppressWarnings("ThreadPriorityCheck") // It is right whoever runs next; a yield only saves a wait.
final class Sender {
    /** From {@link #poll}: the batch is not sent yet. */
    static final long PENDING = -1;

    /** From {@link #poll}: nothing of the batch was sent, and it is the loop's again. */
    static final long TAKEN_BACK = -2;

    private static final long TAKE_BACK_AFTER_NANOS = 60_000;
    private static final int MOST_TAKEN_BACK_IN_A_ROW = 8;
    private static final long SHORTEST_REST_NANOS = 1_000_000;
    private static final long LONGEST_REST_NANOS = 256_000_000;
    private static final long REST_WITHOUT_THREAD_NANOS = 60_000_000_000L;
    private static final long POLL_NANOS = 300_000;

    private static final int IDLE = 0;
    private static final int HELD = 1;
    private static final int OFFERED = 2;
    private static final int SENDING = 3;
    private static final int SENT = 4;

    private static final ThreadLocal<Sender> OF_LOOP = ThreadLocal.withInitial(Sender::new);

    /** Publishes the batch to the thread, and its outcome to the loop. */
    private final AtomicInteger state = new AtomicInteger(IDLE);

    private final Thread loop = Thread.currentThread();
    private final Runnable release = this::release;
    private volatile boolean isAsleep;
    private @Nullable Thread thread;
    private Socket socket;
    private long iovecAddress;
    private int count;
    private long sentBytes;
    private @Nullable Exception failure;
    private long offeredAtNanos;
    private long restsUntilNanos = System.nanoTime();
    private long restNanos = SHORTEST_REST_NANOS;
    private int takenBackInARow;

    private Sender() {}

    static Sender ofThisLoop() {
        return OF_LOOP.get();
    }

    /**
     * If this returns true, the pieces and the socket must stay as they are until {@link #poll} has another answer. The
     * thread gets them once the loop has read its sockets again, since a read would wait for the send.
     */
    boolean offer(EngineLoop from, Socket to, long piecesAddress, int pieceCount) {
        if (state.get() != IDLE || System.nanoTime() - restsUntilNanos < 0) {
            return false;
        }
        if (thread == null && !start()) {
            return false;
        }
        socket = to;
        iovecAddress = piecesAddress;
        count = pieceCount;
        state.set(HELD);
        from.beforeTurn(release);
        return true;
    }

    /** Whether the thread may have the socket's lock. */
    boolean isSending() {
        int now = state.get();
        return now == OFFERED || now == SENDING;
    }

    /** Returns how many bytes the socket took, {@link #PENDING} or {@link #TAKEN_BACK}. */
    long poll() throws IOException {
        if (state.get() == SENT) {
            Exception thrown = failure;
            failure = null;
            takenBackInARow = 0;
            state.set(IDLE);
            if (thrown != null) {
                throw thrown instanceof IOException broken ? broken : new IOException(thrown);
            }
            return sentBytes;
        }
        long nowNanos = System.nanoTime();
        if (nowNanos - offeredAtNanos < TAKE_BACK_AFTER_NANOS || !state.compareAndSet(OFFERED, IDLE)) {
            return PENDING;
        }
        if (++takenBackInARow >= MOST_TAKEN_BACK_IN_A_ROW) {
            takenBackInARow = 0;
            boolean isAgain = nowNanos - restsUntilNanos < 8 * SHORTEST_REST_NANOS;
            restNanos = isAgain ? Math.min(2 * restNanos, LONGEST_REST_NANOS) : SHORTEST_REST_NANOS;
            restsUntilNanos = nowNanos + restNanos;
        }
        return TAKEN_BACK;
    }

    /** Returns once the thread no longer uses the batch or its socket. A send never blocks, so that is soon. */
    void callOff() {
        while (state.getAndUpdate(now -> now == SENDING ? SENDING : IDLE) == SENDING) {
            Thread.yield();
        }
        failure = null;
    }

    /** A process that is at its limit of threads does without. */
    private boolean start() {
        Thread started = new Thread(this::run, loop.getName() + "-sender");
        started.setDaemon(true);
        try {
            started.start();
        } catch (OutOfMemoryError e) {
            restsUntilNanos = System.nanoTime() + REST_WITHOUT_THREAD_NANOS;
            return false;
        }
        thread = started;
        return true;
    }

    private void release() {
        offeredAtNanos = System.nanoTime();
        if (state.compareAndSet(HELD, OFFERED) && isAsleep) {
            LockSupport.unpark(thread);
        }
    }

    /** It ends with its loop. */
    private void run() {
        long idleSinceNanos = System.nanoTime();
        while (true) {
            if (state.get() == OFFERED && state.compareAndSet(OFFERED, SENDING)) {
                send();
                idleSinceNanos = System.nanoTime();
            } else if (System.nanoTime() - idleSinceNanos < POLL_NANOS) {
                // The host that it has woken may need this core.
                Thread.yield();
            } else if (loop.isAlive()) {
                isAsleep = true;
                if (state.get() != OFFERED) {
                    LockSupport.parkNanos(10_000_000_000L);
                }
                isAsleep = false;
                idleSinceNanos = System.nanoTime();
            } else {
                return;
            }
        }
    }

    private void send() {
        try {
            sentBytes = socket.writevAddresses(iovecAddress, count);
        } catch (IOException | RuntimeException e) {
            failure = e;
        } finally {
            state.set(SENT);
        }
    }
}
