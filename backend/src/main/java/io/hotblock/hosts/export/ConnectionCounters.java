package io.hotblock.hosts.export;

import io.hotblock.engine.Operation;
import java.util.concurrent.atomic.AtomicLong;

/** What one connection has asked of the engine. Only its loop counts, so that needs no atomic addition. */
public final class ConnectionCounters {
    private final AtomicLong requests = new AtomicLong();
    private final AtomicLong readBytes = new AtomicLong();
    private final AtomicLong writtenBytes = new AtomicLong();

    ConnectionCounters() {}

    public void count(Operation operation, long lengthBytes) {
        add(requests, 1);
        if (operation == Operation.READ) {
            add(readBytes, lengthBytes);
        } else if (operation == Operation.WRITE) {
            add(writtenBytes, lengthBytes);
        }
    }

    long requests() {
        return requests.getOpaque();
    }

    long readBytes() {
        return readBytes.getOpaque();
    }

    long writtenBytes() {
        return writtenBytes.getOpaque();
    }

    private static void add(AtomicLong counter, long amount) {
        counter.setOpaque(counter.getPlain() + amount);
    }
}
