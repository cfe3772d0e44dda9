package io.hotblock.e2e;

import java.util.ArrayDeque;
import java.util.Deque;

/** Undoes steps in reverse order. All are tried, so that a failure leaves no mount or loop device behind. */
public final class Cleanup implements AutoCloseable {
    private final Deque<AutoCloseable> steps = new ArrayDeque<>();

    public <T extends AutoCloseable> T add(T step) {
        steps.push(step);
        return step;
    }

    public void later(AutoCloseable step) {
        steps.push(step);
    }

    @Override
    public void close() {
        IllegalStateException failure = new IllegalStateException("Could not clean up");
        while (!steps.isEmpty()) {
            try {
                steps.pop().close();
            } catch (Exception | AssertionError e) {
                failure.addSuppressed(e);
            }
        }
        if (failure.getSuppressed().length > 0) {
            throw failure;
        }
    }
}
