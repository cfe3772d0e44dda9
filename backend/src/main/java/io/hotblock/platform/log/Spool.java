package io.hotblock.platform.log;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Carries lines to a place that may be slow, full or hung, on a thread of its own. Adding one never waits for that
 * place, so event loops may. Lines that do not fit, or cannot be written, are dropped and counted.
 */
public final class Spool implements AutoCloseable {
    static final int MAX_WAITING_CHARS = 2 << 20;

    private static final Duration PATIENCE = Duration.ofSeconds(3);

    public interface Preparation {
        void run() throws IOException;
    }

    public interface Destination {
        void write(String lines) throws IOException;
    }

    private final Destination destination;
    private final LongFunction<String> gapNotice;

    private List<String> waiting = new ArrayList<>();
    private int waitingChars;
    private boolean busy = true;
    private boolean closed;
    private long lost;
    private long lostAndTold;
    private @Nullable String error;

    private Spool(Destination destination, LongFunction<String> gapNotice) {
        this.destination = destination;
        this.gapNotice = gapNotice;
    }

    /**
     * The three functions run on the spool's thread only.
     *
     * @param first comes before the first write
     * @param gapNotice gives what is written in the place of a number of lost lines
     */
    public static Spool start(String name, Preparation first, Destination destination, LongFunction<String> gapNotice) {
        var spool = new Spool(destination, gapNotice);
        var thread = new Thread(() -> spool.carry(first), name);
        thread.setDaemon(true);
        thread.start();
        return spool;
    }

    /** The line brings its own line feed. */
    public synchronized void add(String line) {
        if (waitingChars + line.length() > MAX_WAITING_CHARS) {
            lost++;
            error = "It does not keep up.";
        } else if (!closed) {
            waiting.add(line);
            waitingChars += line.length();
            notifyAll();
        }
    }

    synchronized long lostLines() {
        return lost;
    }

    /** Why the latest of the lost lines was lost. */
    synchronized @Nullable String error() {
        return error;
    }

    /** Waits a few seconds at most for what has been added. */
    synchronized void flush() {
        long deadlineNanos = System.nanoTime() + PATIENCE.toNanos();
        try {
            while ((busy || !waiting.isEmpty()) && deadlineNanos - System.nanoTime() > 0) {
                TimeUnit.NANOSECONDS.timedWait(this, deadlineNanos - System.nanoTime());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public synchronized void close() {
        flush();
        closed = true;
        notifyAll();
    }

    private void carry(Preparation first) {
        try {
            first.run();
        } catch (IOException | RuntimeException e) {
            failed(0, e);
        }
        try {
            for (List<String> lines = next(); !lines.isEmpty(); lines = next()) {
                write(lines);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void write(List<String> lines) {
        long lostByNow = lostLines();
        try {
            String notice = lostByNow > lostAndTold ? gapNotice.apply(lostByNow - lostAndTold) : "";
            destination.write(notice + String.join("", lines));
            lostAndTold = lostByNow;
        } catch (IOException | RuntimeException e) {
            failed(lines.size(), e);
        }
    }

    private synchronized void failed(int lines, Exception cause) {
        lost += lines;
        error = cause.toString();
    }

    /** Empty once the spool is closed. */
    private synchronized List<String> next() throws InterruptedException {
        busy = false;
        notifyAll();
        while (waiting.isEmpty() && !closed) {
            wait();
        }
        List<String> lines = waiting;
        waiting = new ArrayList<>();
        waitingChars = 0;
        busy = !lines.isEmpty();
        return lines;
    }
}
