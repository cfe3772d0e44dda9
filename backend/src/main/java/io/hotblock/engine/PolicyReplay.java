package io.hotblock.engine;

import io.hotblock.engine.Format.CacheSettings;
import java.util.Arrays;
import java.util.Map;
import tools.jackson.databind.node.ObjectNode;

/** The engine's cache policy with no disks under it. One thread at a time may use it. */
public final class PolicyReplay implements AutoCloseable {
    public static final long LARGEST_END_BYTES = 1L << 52;
    public static final long LARGEST_LENGTH_BYTES = 0xffff_ffffL;

    private static final int BATCH = 4096;

    private final byte[] order;

    /** Each {@code HbTraceRequest} is two little-endian words. */
    private final long[] batch = new long[2 * BATCH];

    private int batched;
    private long handle;

    /** Bad settings show in {@link #report}. */
    public PolicyReplay(CacheSettings settings, boolean advise) {
        EngineLibrary.load();
        order = ControlJson.MAPPER.writeValueAsBytes(Map.of("settings", settings, "advise", advise));
        handle = EngineLibrary.hb_replay_open(order, order.length);
    }

    /** The request must lie within the largest end and length. */
    public void request(Operation operation, long offsetBytes, long lengthBytes) {
        batch[2 * batched] = offsetBytes;
        batch[2 * batched + 1] = lengthBytes | ((long) operation.code << Integer.SIZE);
        if (++batched == BATCH && !feed()) {
            report();
            throw new IllegalStateException("The engine did not take a request.");
        }
    }

    /** Forgets every request so far. */
    public void restart() {
        close();
        batched = 0;
        handle = EngineLibrary.hb_replay_open(order, order.length);
    }

    /** The figures so far. Throws an {@link EngineException} if the settings are bad or the replay has failed. */
    public ObjectNode report() {
        boolean allTaken = feed();
        byte[] reply = new byte[1];
        reply = Arrays.copyOf(reply, EngineLibrary.hb_replay_report(handle, reply, reply.length));
        EngineLibrary.hb_replay_report(handle, reply, reply.length);
        var report = (ObjectNode) ControlJson.unwrap(reply);
        if (!allTaken) {
            throw new IllegalStateException("The engine did not take a request.");
        }
        return report;
    }

    private boolean feed() {
        if (handle == 0) {
            throw new IllegalStateException("The replay is closed.");
        }
        int count = batched;
        batched = 0;
        return EngineLibrary.hb_replay_feed(handle, batch, count) == count;
    }

    @Override
    public void close() {
        EngineLibrary.hb_replay_close(handle);
        handle = 0;
    }
}
