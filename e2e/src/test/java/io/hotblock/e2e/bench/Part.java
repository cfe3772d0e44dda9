package io.hotblock.e2e.bench;

import io.hotblock.e2e.Cleanup;
import java.util.List;

/** What fills one region of the appendix, and the rows of its targets. */
record Part(String name, Body body, List<Target> targets) {
    Part(String name, Body body, Target... targets) {
        this(name, body, List.of(targets));
    }

    interface Body {
        /** Returns the region's Markdown. */
        String measure(Run run, Cleanup cleanup) throws Exception;
    }
}
