package io.hotblock.monitoring.support.collect;

/** Fills the file of one subject. It runs on a thread of its own, and may hang or fail. */
public record Collector(String file, int maxBytes, Work work) {
    static final int MIB = 1 << 20;

    @FunctionalInterface
    public interface Work {
        void fill(CollectorOutput output) throws Exception;
    }

    Collector(String file, Work work) {
        this(file, 2 * MIB, work);
    }
}
