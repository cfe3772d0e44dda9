package io.hotblock.web.admission;

import io.hotblock.platform.job.Jobs;
import io.hotblock.platform.problem.Refusal;
import jakarta.servlet.http.HttpServletRequest;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;

/**
 * Requests that wait for a job, which may take days. They are counted from their arrival, so that one too many is
 * refused before its job starts, and they give up their slot for the wait.
 */
@Component
public class JobWaits implements Jobs.Waiter {
    static final int MAX = 200;
    /**
     * A caller that has only closed its sending side looks like one that has left, so such waits are ended only when
     * there are more than this many.
     */
    static final int FEW = 16;

    private static final Pattern ASKED = Pattern.compile("(^|&)wait=(?!false)");
    private static final int LOOK_MILLIS = 500;

    private static final ThreadLocal<Waiting> OF_THREAD = new ThreadLocal<>();

    private final WebServer server;
    private final Semaphore permits = new Semaphore(MAX);

    private record Waiting(HttpConnection connection, Runnable beforeWaiting) {}

    JobWaits(WebServer server) {
        this.server = server;
    }

    public static boolean isAskedBy(HttpServletRequest request) {
        return request.getQueryString() != null
                && ASKED.matcher(request.getQueryString()).find();
    }

    /** Returns at {@code end}, or once this thread's caller has left, in which case no reply can reach it. */
    @Override
    public void until(CompletableFuture<?> end) {
        Waiting waiting = OF_THREAD.get();
        if (waiting == null) {
            end.join();
            return;
        }
        waiting.beforeWaiting().run();
        while (!end.isDone() && waiting.connection().isOpen()) {
            try {
                end.get(LOOK_MILLIS, TimeUnit.MILLISECONDS);
            } catch (InterruptedException e) {
                waiting.connection().cut();
            } catch (TimeoutException | ExecutionException notYet) {
                if (count() > FEW && server.connections().hasCallerLeft()) {
                    waiting.connection().cut();
                }
            }
        }
        // All that is left is for the caller to read the reply.
        waiting.connection().setServed(false);
        server.connections().takeTurn();
    }

    void reserve(HttpConnection connection, Runnable beforeWaiting) {
        if (!permits.tryAcquire()) {
            throw new Refusal(
                    HttpStatus.TOO_MANY_REQUESTS,
                    "too-many-waits",
                    "%d requests are waiting for jobs. Nothing was done. Ask without waiting, and poll the job."
                            .formatted(MAX));
        }
        OF_THREAD.set(new Waiting(connection, beforeWaiting));
    }

    /** Does nothing if this thread has reserved none. */
    void release() {
        if (OF_THREAD.get() != null) {
            OF_THREAD.remove();
            permits.release();
        }
    }

    int count() {
        return MAX - permits.availablePermits();
    }
}
