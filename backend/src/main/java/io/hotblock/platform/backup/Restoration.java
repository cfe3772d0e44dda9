package io.hotblock.platform.backup;

import io.hotblock.platform.problem.Refusal;
import java.util.ArrayList;
import java.util.List;

/** What a restore has put back so far, and what it could not. */
public final class Restoration {
    private final List<String> restored = new ArrayList<>();
    private final List<Skipped> skipped = new ArrayList<>();

    record Skipped(String what, String reason) {}

    record Result(List<String> restored, List<Skipped> skipped) {}

    Restoration() {}

    /** A refusal skips this item alone. */
    public void attempt(String what, Runnable step) {
        try {
            step.run();
            restored.add(what);
        } catch (Refusal refusal) {
            skip(what, refusal.detail());
        }
    }

    public void skip(String what, String reason) {
        skipped.add(new Skipped(what, reason));
    }

    Result result() {
        return new Result(restored, skipped);
    }
}
