package io.hotblock.caching.replay;

import java.util.Optional;

/** A kind of trace. */
interface TraceFormat {
    /** Passes on the request of the current line, if it has one. Throws {@link BadLine}. */
    void read(TraceRequests requests);

    /** How the trace was understood. */
    String description();

    /** Why the lines so far may not mean what they were taken for, and what settles that: a clause. */
    default Optional<String> doubt() {
        return Optional.empty();
    }
}
