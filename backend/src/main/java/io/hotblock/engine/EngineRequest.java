package io.hotblock.engine;

/**
 * A host's request to a virtual disk, which each protocol extends with what its reply needs. It is
 * mutable so that a connection can use the same few objects for all its requests.
 */
public abstract class EngineRequest {
    protected Operation operation = Operation.FLUSH;

    /** Any of {@link Operation#FUA} and {@link Operation#FAST_ZERO}. */
    protected int flags;

    protected long offsetBytes;
    protected long lengthBytes;

    /** Null for an operation without data. It is the engine's from submission until completion. */
    protected IoBuffer buffer;

    /** The handle that it was last submitted with. */
    int virtualDisk;

    /** Adds FUA to a change, if so wanted. */
    public final void makeDurable(boolean wanted) {
        flags |= wanted && operation.changesData() ? Operation.FUA : 0;
    }

    /** Called once for each submission, on the loop, and never from within the submission. */
    protected abstract void completed(Outcome outcome);
}
