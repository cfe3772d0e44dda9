package io.hotblock.engine;

/** What a host can ask of a virtual disk. */
public enum Operation {
    READ(0),
    WRITE(1),
    FLUSH(2),
    DISCARD(3),
    WRITE_ZEROES(4);

    /** Flag: the change is durable when the request completes. */
    public static final int FUA = 1;

    /** Flag: where writing zeroes would be slow, fail with nothing changed. */
    public static final int FAST_ZERO = 2;

    final short code;

    Operation(int code) {
        this.code = (short) code;
    }

    public boolean changesData() {
        return this != READ && this != FLUSH;
    }
}
