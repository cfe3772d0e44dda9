package io.hotblock.e2e.soak;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.e2e.soak.Request.Kind;
import java.io.IOException;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** One protocol's load on one virtual disk: bursts with pauses between them, on a thread of its own. */
final class Host {
    private static final int MAX_DEPTH = 16;
    private static final int MAX_PAUSE_MILLIS = 200;
    private static final int SWEEP_SECTORS = 1024;
    private static final int SWEEP_DEPTH = 4;

    enum Order {
        WORK,
        REST,
        VANISH,
        /** Work without a pause until the appliance ends the connection. */
        OUTLAST
    }

    final VirtualDisk disk;

    private final Protocol protocol;
    private final Tally tally;
    private final Random dice;
    private final Requests requests;
    private final Semaphore wakeUps = new Semaphore(0);
    private volatile Order order;
    private volatile long hurriesUntilNanos = System.nanoTime();
    private Connection connection;
    private FutureTask<Void> work;

    Host(VirtualDisk disk, Protocol protocol, Tally tally, long seed) {
        this.disk = disk;
        this.protocol = protocol;
        this.tally = tally;
        dice = new Random(seed);
        // An adopted disk may keep what is discarded.
        requests = new Requests(dice, !disk.adopted());
    }

    void start() throws IOException {
        connection = new Connection(disk, protocol, tally);
        order = Order.WORK;
        work = new FutureTask<>(this::work);
        Thread thread = new Thread(work, toString());
        thread.setDaemon(true);
        thread.start();
    }

    void order(Order next) {
        order = next;
        wakeUps.release();
    }

    /** Leaves out the pauses for a while. */
    void hurry(Duration time) {
        hurriesUntilNanos = System.nanoTime() + time.toNanos();
        wakeUps.release();
    }

    /** Throws what has gone wrong, if anything has. */
    void check() throws InterruptedException {
        if (hasEnded()) {
            awaitEnd();
        } else {
            connection.checkForHang();
        }
    }

    boolean hasEnded() {
        return work.isDone();
    }

    void awaitEnd() throws InterruptedException {
        try {
            work.get(Connection.REQUEST_LIMIT.toSeconds(), TimeUnit.SECONDS);
        } catch (ExecutionException e) {
            throw new AssertionError(this + ": " + e.getCause(), e.getCause());
        } catch (TimeoutException e) {
            throw new AssertionError(this + " hangs", e);
        }
    }

    int localPort() {
        return connection.localPort();
    }

    void disconnect() throws IOException {
        connection.close();
    }

    /** Reads or writes the whole virtual disk, while its hosts are disconnected. */
    void sweep(Kind kind) throws IOException {
        try (Connection sweeping = new Connection(disk, protocol, tally)) {
            for (int sector = 0; sector < VirtualDisk.SECTORS; sector += SWEEP_SECTORS) {
                assertThat(sweeping.start(new Request(kind, sector, SWEEP_SECTORS)))
                        .isTrue();
                sweeping.drainTo(SWEEP_DEPTH - 1);
            }
            sweeping.drainTo(0);
        } catch (AssertionError e) {
            throw new AssertionError(this + ", in a sweep: " + e, e);
        }
    }

    private Void work() throws IOException, InterruptedException {
        try {
            while (order == Order.WORK || order == Order.OUTLAST) {
                burst();
                pauseOrCarryOn();
            }
        } catch (IOException e) {
            if (order == Order.OUTLAST) {
                return null;
            }
            throw e;
        }
        if (order == Order.VANISH) {
            burst();
            for (int i = 0; i < MAX_DEPTH; i++) {
                connection.start(requests.next());
            }
            connection.vanish(dice.nextDouble());
        } else {
            connection.drainTo(0);
        }
        return null;
    }

    /** Leaves some of its requests in flight. */
    private void burst() throws IOException {
        int depth = 1 + dice.nextInt(MAX_DEPTH);
        for (int i = 0; i < depth; i++) {
            connection.start(requests.next());
        }
        connection.drainTo(depth / 2);
    }

    private void pauseOrCarryOn() throws IOException, InterruptedException {
        if (order == Order.WORK && System.nanoTime() - hurriesUntilNanos > 0) {
            connection.drainTo(0);
            if (wakeUps.tryAcquire(dice.nextInt(MAX_PAUSE_MILLIS), TimeUnit.MILLISECONDS)) {
                wakeUps.drainPermits();
            }
        }
    }

    @Override
    public String toString() {
        return "the %s host of %s".formatted(protocol, disk.name());
    }
}
