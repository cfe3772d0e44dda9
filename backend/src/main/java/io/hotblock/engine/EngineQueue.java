package io.hotblock.engine;

import io.hotblock.platform.problem.CommandFailure;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One loop of the engine, with the arrays that carry batches to it and back. Everything here runs
 * on the thread that made it.
 */
final class EngineQueue {
    private static final Logger log = LoggerFactory.getLogger(EngineQueue.class);

    // The sizes of HbRequest and HbCompletion.
    private static final int REQUEST_BYTES = 40;
    private static final int COMPLETION_BYTES = 16;

    private static final int COMPLETIONS_PER_TURN = 4096;
    private static final int FIRST_TAG_COUNT = 256;

    private final long handle;
    private final IoBuffer completions = nativeArray(COMPLETIONS_PER_TURN * COMPLETION_BYTES);
    private IoBuffer batch = nativeArray(IoBuffer.ALIGNMENT_BYTES);
    private int batchCount;
    private boolean turnWanted;

    // A request's tag is its index here. Commands count upwards from beyond any index.
    private EngineRequest[] inFlight = new EngineRequest[0];
    private int[] freeTags = new int[0];
    private int freeTagCount;

    /** By tag: the memory of requests that have ended, which a disk that hangs still uses. */
    private final Map<Integer, IoBuffer> kept = new HashMap<>();

    private final Map<Long, CompletableFuture<byte[]>> commands = new HashMap<>();
    private long nextCommandTag = 1L << Integer.SIZE;

    EngineQueue(int openFlags) {
        handle = EngineLibrary.hb_loop_open(openFlags);
        if (handle == 0) {
            throw new CommandFailure("The engine could not start. Check the limits on open files, threads and memory.");
        }
    }

    int eventFd() {
        return EngineLibrary.hb_loop_event_fd(handle);
    }

    int timerFd() {
        return EngineLibrary.hb_loop_timer_fd(handle);
    }

    void wantTurn() {
        turnWanted = true;
    }

    boolean turnWanted() {
        return turnWanted;
    }

    void submit(int virtualDisk, EngineRequest request) {
        int at = batchCount * REQUEST_BYTES;
        if (at + REQUEST_BYTES > batch.capacityBytes()) {
            growBatch();
        }
        if (freeTagCount == 0) {
            growTags();
        }
        int tag = freeTags[--freeTagCount];
        inFlight[tag] = request;
        request.virtualDisk = virtualDisk;
        batch.bytes()
                .putLong(at, tag)
                .putLong(at + 8, request.offsetBytes)
                .putLong(at + 16, request.lengthBytes)
                .putLong(at + 24, request.buffer == null ? 0 : request.buffer.address())
                .putInt(at + 32, virtualDisk)
                .putShort(at + 36, request.operation.code)
                .putShort(at + 38, (short) request.flags);
        batchCount++;
        turnWanted = true;
    }

    void startCommand(byte[] json, CompletableFuture<byte[]> reply) {
        long tag = nextCommandTag++;
        commands.put(tag, reply);
        EngineLibrary.hb_loop_control(handle, tag, json, json.length);
        turnWanted = true;
    }

    /** Hands the batch to the engine in one call, and tells each finished request how it ended. Returns how many. */
    int turn() {
        int result = EngineLibrary.hb_loop_turn(
                handle, batch.address(), batchCount, completions.address(), COMPLETIONS_PER_TURN);
        batchCount = 0;
        turnWanted = (result & EngineLibrary.TURN_AGAIN) != 0;
        int count = result & ~EngineLibrary.TURN_AGAIN;
        ByteBuffer array = completions.bytes();
        for (int at = 0; at < count * COMPLETION_BYTES; at += COMPLETION_BYTES) {
            long tag = array.getLong(at);
            int replyBytes = array.getInt(at + 12);
            if (replyBytes == 0) {
                finishRequest((int) tag, array.getInt(at + 8));
            } else {
                finishCommand(tag, replyBytes);
            }
        }
        return count;
    }

    /** Requests still in flight never complete: a stuck disk may yet write to their buffers. */
    void close() {
        EngineLibrary.hb_loop_close(handle);
        commands.values().forEach(reply -> reply.cancel(false));
        batch.free();
        completions.free();
    }

    private void finishRequest(int tag, int status) {
        EngineRequest request = inFlight[tag];
        try {
            if ((status & EngineLibrary.KEPT) != 0) {
                // Should no memory be left for this, the request waits for its own.
                kept.put(tag, request.buffer.moveAway());
                inFlight[tag] = null;
                if (request.operation == Operation.READ) {
                    submit(request.virtualDisk, request);
                } else {
                    request.completed(Outcome.ofStatus(status & ~EngineLibrary.KEPT));
                }
                return;
            }
            inFlight[tag] = null;
            freeTags[freeTagCount++] = tag;
            if (request == null) {
                kept.remove(tag).free();
            } else {
                request.completed(status == EngineLibrary.RETURNED ? Outcome.IO_ERROR : Outcome.ofStatus(status));
            }
        } catch (RuntimeException e) {
            // The rest of the batch belongs to other hosts too.
            log.error("A completed request could not be answered", e);
        }
    }

    private void finishCommand(long tag, int replyBytes) {
        byte[] reply = new byte[replyBytes];
        EngineLibrary.hb_loop_take_reply(handle, tag, reply, replyBytes);
        commands.remove(tag).complete(reply);
    }

    private void growBatch() {
        IoBuffer larger = nativeArray(2 * batch.capacityBytes());
        larger.bytes().put(0, batch.bytes(), 0, batchCount * REQUEST_BYTES);
        batch.free();
        batch = larger;
    }

    private void growTags() {
        int oldCount = inFlight.length;
        inFlight = Arrays.copyOf(inFlight, Math.max(2 * oldCount, FIRST_TAG_COUNT));
        freeTags = new int[inFlight.length];
        for (int tag = inFlight.length - 1; tag >= oldCount; tag--) {
            freeTags[freeTagCount++] = tag;
        }
    }

    private static IoBuffer nativeArray(int sizeBytes) {
        IoBuffer array = new IoBuffer(sizeBytes);
        array.bytes().order(ByteOrder.nativeOrder());
        return array;
    }
}
