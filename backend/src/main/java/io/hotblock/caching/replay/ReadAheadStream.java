package io.hotblock.caching.replay;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Reads a stream one chunk ahead on a thread of its own, so that unpacking overlaps with the replay. */
final class ReadAheadStream implements AutoCloseable {
    static final int CHUNK_BYTES = 1 << 20;

    private final InputStream source;
    private final byte[] ahead = new byte[CHUNK_BYTES];
    private final ExecutorService reader = Executors.newSingleThreadExecutor(work -> {
        var thread = new Thread(work, "trace-reader");
        // It may be stuck on standard input when a bad line ends the command.
        thread.setDaemon(true);
        return thread;
    });
    private Future<Integer> pending;

    ReadAheadStream(InputStream source) {
        this.source = source;
        pending = readAhead();
    }

    /** Copies the next chunk, and returns its length. The last one is the first that is not whole. */
    int next(byte[] into, int at) throws IOException {
        try {
            int length = pending.get();
            System.arraycopy(ahead, 0, into, at, length);
            if (length == CHUNK_BYTES) {
                pending = readAhead();
            }
            return length;
        } catch (ExecutionException e) {
            throw e.getCause() instanceof IOException cause ? cause : new IOException(e.getCause());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted");
        }
    }

    private Future<Integer> readAhead() {
        return reader.submit(() -> source.readNBytes(ahead, 0, CHUNK_BYTES));
    }

    @Override
    public void close() {
        reader.shutdownNow();
    }
}
