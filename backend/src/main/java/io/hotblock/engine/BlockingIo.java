package io.hotblock.engine;

import java.util.ArrayDeque;
import java.util.Locale;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Lets one thread that may block, such as a job's, read and change a virtual disk or a view. A call starts a request, and
 * waits only if too many are in flight. The first failure is thrown as an {@link EngineException}, and again by every later
 * call. Requests own their memory, so the caller may walk away at any time.
 *
 * <p>Data is copied on the loop, so transfers of more than a few MiB delay hosts.
 */
public final class BlockingIo {
    private static final int STOP_CHECK_SECONDS = 1;

    private final VirtualDiskHandle target;
    private final int depth;
    private final ArrayDeque<Request> inFlight = new ArrayDeque<>();
    private @Nullable EngineException failure;

    /** A read that has been started. */
    public interface Read {
        byte[] await();
    }

    public BlockingIo(VirtualDiskHandle target, int depth) {
        this.target = target;
        this.depth = depth;
    }

    public Read read(long offsetBytes, int lengthBytes) {
        byte[] data = new byte[lengthBytes];
        Request request = start(new Request(Operation.READ, offsetBytes, lengthBytes, data));
        return () -> {
            await(request);
            return data;
        };
    }

    /** The caller must not change {@code data} afterwards. */
    public void write(long offsetBytes, byte[] data) {
        start(new Request(Operation.WRITE, offsetBytes, data.length, data));
    }

    public void zero(long offsetBytes, long lengthBytes) {
        start(new Request(Operation.WRITE_ZEROES, offsetBytes, lengthBytes, null));
    }

    /** Returns once all that was started has succeeded. */
    public void awaitAll() {
        awaitAllBut(0);
    }

    /** As {@link #awaitAll}, and it is durable. */
    public void flush() {
        awaitAll();
        await(start(new Request(Operation.FLUSH, 0, 0, null)));
    }

    private Request start(Request request) {
        if (request.data != null && request.data.length > BufferPool.LARGEST_BYTES) {
            throw new IllegalArgumentException("A transfer of " + request.data.length + " bytes");
        }
        awaitAllBut(depth - 1);
        try {
            target.binding().execute(request::submit);
        } catch (RejectedExecutionException stopped) {
            throw EngineException.stopping();
        }
        inFlight.addLast(request);
        return request;
    }

    private void awaitAllBut(int count) {
        while (inFlight.size() > count) {
            await(inFlight.removeFirst());
        }
        throwIfFailed();
    }

    private void await(Request request) {
        if (failure == null) {
            failure = request.awaitFailure();
        }
        throwIfFailed();
    }

    private void throwIfFailed() {
        if (failure != null) {
            throw failure;
        }
    }

    private final class Request extends EngineRequest {
        private final byte @Nullable [] data;
        private final CountDownLatch ended = new CountDownLatch(1);
        private Outcome outcome = Outcome.OFFLINE;

        Request(Operation operation, long offsetBytes, long lengthBytes, byte @Nullable [] data) {
            this.operation = operation;
            this.offsetBytes = offsetBytes;
            this.lengthBytes = lengthBytes;
            this.data = data;
        }

        void submit() {
            boolean submitted = false;
            try {
                if (target.loop().takesRequests()) {
                    buffer = data == null ? null : target.loop().buffers().take(data.length);
                    if (operation == Operation.WRITE) {
                        buffer.bytes().put(0, data);
                    }
                    target.loop().submitRequest(target.handle(), this);
                    submitted = true;
                }
            } finally {
                if (!submitted) {
                    ended.countDown();
                }
            }
        }

        @Override
        protected void completed(Outcome result) {
            if (operation == Operation.READ && result == Outcome.SUCCESS) {
                buffer.bytes().get(0, data);
            }
            if (buffer != null) {
                target.loop().buffers().giveBack(buffer);
            }
            outcome = result;
            ended.countDown();
        }

        @Nullable
        EngineException awaitFailure() {
            try {
                while (!ended.await(STOP_CHECK_SECONDS, TimeUnit.SECONDS)) {
                    if (target.loop().isShuttingDown()) {
                        return EngineException.stopping();
                    }
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                return new EngineException(Outcome.CANCELLED.code(), "The transfer was cancelled.");
            }
            return outcome == Outcome.SUCCESS ? null : new EngineException(outcome.code(), describeFailure());
        }

        private String describeFailure() {
            String cause = switch (outcome) {
                case IO_ERROR, DAMAGED_METADATA -> "its disks failed, or the data is damaged";
                case NOT_ENOUGH_SPACE -> "its pool is full";
                case OFFLINE -> "it is offline, or the snapshot was deleted";
                case READ_ONLY -> "it is read-only";
                case OUT_OF_RANGE -> "that is beyond its end";
                default -> outcome.name().toLowerCase(Locale.ROOT).replace('_', ' ');
            };
            return operation == Operation.FLUSH
                    ? "The virtual disk could not be flushed: %s.".formatted(cause)
                    : "The virtual disk could not be %s at offset %d: %s."
                            .formatted(operation == Operation.READ ? "read" : "written", offsetBytes, cause);
        }
    }
}
