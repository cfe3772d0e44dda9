package io.hotblock.engine;

/** What a host can ask of a virtual disk. */
public enum Operation {
    READ(0),
    WRITE(1),
    FLUSH(2),
    DISCARD(3),
    WRITE_ZEROES(4),
    /** The buffer holds the bytes to compare, then as many to write. A miscompare puts the disk's in the second half. */
    COMPARE_AND_WRITE(5),
    /** The buffer gets two longs in native order: the length of the range's first stretch, and 1 if it is a hole. */
    MAP(6);

    /** Flag: the change is durable when the request completes. */
    public static final int FUA = 1;

    /** Flag: where writing zeroes would be slow, fail with nothing changed. */
    public static final int FAST_ZERO = 2;

    final short code;

    Operation(int code) {
        this.code = (short) code;
    }

    public boolean changesData() {
        return this != READ && this != FLUSH && this != MAP;
    }
}
