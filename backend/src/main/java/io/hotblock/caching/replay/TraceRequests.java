package io.hotblock.caching.replay;

import io.hotblock.engine.Operation;
import io.hotblock.engine.PolicyReplay;

/** Checks a trace's requests on their way to the engine. */
final class TraceRequests {
    private final PolicyReplay replay;
    private final TraceDevices devices;
    private long count;

    TraceRequests(PolicyReplay replay, TraceDevices devices) {
        this.replay = replay;
        this.devices = devices;
    }

    TraceDevices devices() {
        return devices;
    }

    long count() {
        return count;
    }

    /** For the device that was selected last. An empty request does nothing. */
    void add(Operation operation, long offset, long length) {
        if (length > PolicyReplay.LARGEST_LENGTH_BYTES) {
            throw new BadLine("the request is 4 GiB or longer");
        }
        if (length > 0 && offset > PolicyReplay.LARGEST_END_BYTES - length) {
            throw new BadLine("the request ends beyond 4 PiB");
        }
        long done = 0;
        while (done < length) {
            long piece = devices.pieceBytes(offset + done, length - done);
            replay.request(operation, devices.place(offset + done, piece), piece);
            done += piece;
            count++;
        }
    }

    void restart() {
        replay.restart();
        count = 0;
    }
}
