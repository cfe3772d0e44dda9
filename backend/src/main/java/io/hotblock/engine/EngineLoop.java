package io.hotblock.engine;

import io.netty.channel.IoEvent;
import io.netty.channel.IoRegistration;
import io.netty.channel.SingleThreadIoEventLoop;
import io.netty.channel.epoll.EpollIoHandle;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollIoOps;
import io.netty.channel.unix.FileDescriptor;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.Future;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.JsonNode;

/**
 * A Netty event loop that drives one loop of the engine, so that a request stays on one thread from
 * socket to disk and back.
 *
 * <p>Each round has three steps: ready sockets submit their requests, the engine takes them all in
 * one call and returns what has completed, and each connection sends all its replies. With nothing
 * to do, the thread sleeps in epoll, where the engine's two descriptors can wake it.
 */
public final class EngineLoop extends SingleThreadIoEventLoop {
    private static final Logger log = LoggerFactory.getLogger(EngineLoop.class);

    /** A round that is longer has done some work, if only for a virtual disk of another loop. */
    private static final long LONGEST_POLL_NANOS = 5_000;

    private final int index;
    private final BufferPool buffers = new BufferPool();
    private final ArrayDeque<Runnable> afterBatch = new ArrayDeque<>();
    private final LoopLoad load = new LoopLoad();

    /** It has one writer, so it needs no atomic addition. */
    private final AtomicLong requests = new AtomicLong();

    private boolean hasReadySocket;
    private long firstSocketNanos;
    private long roundStartNanos;
    private Runnable beforeTurn;
    private final List<IoRegistration> wakeUps = new ArrayList<>();

    /** Null before the engine's loop is open and after it has closed. */
    private EngineQueue queue;

    EngineLoop(int index) {
        super(null, new DefaultThreadFactory("engine-loop-" + index, true), EpollIoHandler.newFactory());
        this.index = index;
    }

    public int index() {
        return index;
    }

    /**
     * Runs a command and waits for its reply, from any thread but the loop's. The wait cannot be
     * interrupted: the command would go on, and the caller would not know how it ended.
     *
     * @throws EngineException if the command failed
     */
    public <T> T control(Object command, Class<T> reply) {
        return ControlJson.MAPPER.treeToValue(runCommand(command), reply);
    }

    /** As {@link #control(Object, Class)}, for a generic reply. */
    public <T> T control(Object command, TypeReference<T> reply) {
        return ControlJson.MAPPER.treeToValue(runCommand(command), reply);
    }

    /** Adds a request to this round's batch. On the loop only. */
    void submitRequest(int virtualDisk, EngineRequest request) {
        requests.setOpaque(requests.getPlain() + 1);
        queue.submit(virtualDisk, request);
    }

    /** Since the start. From any thread. */
    public long requests() {
        return requests.getOpaque();
    }

    /** For how long it has had work since the start. From any thread. */
    public long busyNanos() {
        return load.busyNanos();
    }

    /** Call before serving a socket that is ready, so that its time counts as work. On the loop only. */
    public void noteReadySocket() {
        if (!hasReadySocket) {
            hasReadySocket = true;
            firstSocketNanos = System.nanoTime();
        }
    }

    /** Runs {@code step} once, after this round's completions. On the loop only. */
    public void afterBatch(Runnable step) {
        afterBatch.addLast(step);
    }

    /** Runs {@code step} once, when the next round's sockets have been read. One step can wait so. On the loop only. */
    public void beforeTurn(Runnable step) {
        beforeTurn = step;
    }

    /** Whether it is busy enough to hand work to another thread, and a core is free for that. On the loop only. */
    public boolean wantsHelp() {
        return load.wantsHelp(roundStartNanos);
    }

    /** On the loop only. */
    public BufferPool buffers() {
        return buffers;
    }

    /** Starts to watch a descriptor for {@code events}. On the loop only. */
    public IoRegistration watch(EpollIoHandle handle, EpollIoOps events) {
        IoRegistration registration = register(handle).syncUninterruptibly().getNow();
        registration.submit(events);
        return registration;
    }

    void openEngine(int flags) {
        Runnable open = () -> {
            queue = new EngineQueue(flags);
            for (int fd : new int[] {queue.eventFd(), queue.timerFd()}) {
                wakeUps.add(watch(new WakeUp(fd), EpollIoOps.EPOLLIN.with(EpollIoOps.EPOLLET)));
            }
            queue.wantTurn();
            load.join();
        };
        submit(open).syncUninterruptibly();
    }

    Future<?> closeEngine() {
        return submit(() -> {
            wakeUps.forEach(IoRegistration::cancel);
            if (queue != null) {
                queue.close();
                queue = null;
            }
            load.leave();
            buffers.freeIdle();
        });
    }

    @Override
    protected int runIo() {
        int events = super.runIo();
        if (beforeTurn != null) {
            beforeTurn.run();
            beforeTurn = null;
        }
        roundStartNanos = System.nanoTime();
        boolean hasCompleted = turnWanted() && queue.turn() > 0;
        // Steps that these steps add wait for the next round, so that no connection keeps the loop.
        for (int steps = afterBatch.size(); steps > 0; steps--) {
            try {
                afterBatch.removeFirst().run();
            } catch (RuntimeException e) {
                log.error("A step after a batch failed", e);
            }
        }
        long endNanos = System.nanoTime();
        if (hasCompleted) {
            load.worked(roundStartNanos, endNanos);
        }
        if (hasReadySocket || hasCompleted || endNanos - roundStartNanos > LONGEST_POLL_NANOS) {
            load.addBusy(endNanos - (hasReadySocket ? firstSocketNanos : roundStartNanos));
            hasReadySocket = false;
        }
        return events;
    }

    /** Netty asks this before it sleeps. */
    @Override
    protected boolean hasTasks() {
        return turnWanted() || !afterBatch.isEmpty() || load.keepsItsCore(roundStartNanos) || super.hasTasks();
    }

    private boolean turnWanted() {
        return queue != null && queue.turnWanted();
    }

    /** False once the engine has closed, when requests in flight never complete. On the loop only. */
    boolean takesRequests() {
        return queue != null;
    }

    /** From any thread. The reply comes on the loop, and is cancelled if the engine closes first. */
    CompletableFuture<byte[]> startCommand(Object command) {
        byte[] json = ControlJson.MAPPER.writeValueAsBytes(command);
        CompletableFuture<byte[]> reply = new CompletableFuture<>();
        try {
            execute(() -> {
                if (queue == null) {
                    reply.cancel(false);
                } else {
                    queue.startCommand(json, reply);
                }
            });
        } catch (RejectedExecutionException stopped) {
            reply.cancel(false);
        }
        return reply;
    }

    private JsonNode runCommand(Object command) {
        if (inEventLoop()) {
            throw new IllegalStateException("A loop cannot wait for its own command");
        }
        try {
            return ControlJson.unwrap(startCommand(command).join());
        } catch (CancellationException stopped) {
            throw EngineException.stopping();
        }
    }

    /** A descriptor of the engine's, which only the engine reads and closes. */
    private final class WakeUp implements EpollIoHandle {
        private final FileDescriptor fd;

        WakeUp(int fd) {
            this.fd = new FileDescriptor(fd);
        }

        @Override
        public FileDescriptor fd() {
            return fd;
        }

        @Override
        public void handle(IoRegistration registration, IoEvent event) {
            queue.wantTurn();
        }

        @Override
        public void close() {}
    }
}
