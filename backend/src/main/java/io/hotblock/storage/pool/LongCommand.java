package io.hotblock.storage.pool;

import io.hotblock.engine.Command;
import io.hotblock.engine.EngineLoop;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.problem.Refusal;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessException;
import org.springframework.transaction.TransactionException;

/** Runs a command of the engine that may take days on a thread of its own, so that its job can watch it. */
public final class LongCommand {

    private static final Logger log = LoggerFactory.getLogger(LongCommand.class);
    private static final ThreadFactory THREADS = BackgroundTasks.daemons("long-command-");
    private static final Duration POLL = Duration.ofMillis(200);

    private LongCommand() {}

    /**
     * Calls {@code meanwhile} a few times a second. Whatever becomes of that, it returns only once the command has
     * ended.
     */
    public static <T> T run(EngineLoop loop, Command command, Class<T> reply, Runnable meanwhile)
            throws InterruptedException {
        var work = new FutureTask<>(() -> loop.control(command, reply));
        THREADS.newThread(work).start();
        while (true) {
            try {
                return work.get(POLL.toMillis(), TimeUnit.MILLISECONDS);
            } catch (ExecutionException e) {
                throw e.getCause() instanceof Refusal refusal ? refusal : new IllegalStateException(e);
            } catch (TimeoutException stillRunning) {
                try {
                    meanwhile.run();
                } catch (Refusal | DataAccessException | TransactionException e) {
                    log.debug("A look at {} failed", command, e);
                }
            }
        }
    }
}
