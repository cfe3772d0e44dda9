package io.hotblock.appliance;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * SIGTERM or Ctrl-C, as something that a command can wait for. The JVM is held back meanwhile, so that the command
 * unwinds on its own thread, even from the middle of a start, and chooses the exit status.
 */
public final class StopSignal implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofSeconds(80);

    private final CountDownLatch received = new CountDownLatch(1);
    private final Thread command = Thread.currentThread();
    private final Thread hook = new Thread(this::holdForCommand, "stop");

    private StopSignal() {}

    /** The calling thread must end the process with {@link Runtime#halt}: an exit would wait for the hook. */
    public static StopSignal install() {
        var signal = new StopSignal();
        Runtime.getRuntime().addShutdownHook(signal.hook);
        return signal;
    }

    private void holdForCommand() {
        received.countDown();
        try {
            command.join(PATIENCE.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    public void await() throws InterruptedException {
        received.await();
    }

    /** Returns whether the signal came within {@code time}. */
    public boolean await(Duration time) throws InterruptedException {
        return received.await(time.toMillis(), TimeUnit.MILLISECONDS);
    }

    @Override
    public void close() {
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
        } catch (IllegalStateException signalled) {
            // The hook runs already, and ends with the process.
        }
    }
}
