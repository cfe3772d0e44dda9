package io.hotblock.replay;

/** A kind of trace. */
interface TraceFormat {
    /** Passes on the request of the current line, if it has one. Throws {@link BadLine}. */
    void read(Requests requests);

    /** How the trace was understood. */
    String description();
}
