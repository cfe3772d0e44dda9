package io.hotblock.engine;

import io.hotblock.platform.problem.Refusal;

/** A command that the engine refused or could not finish. Its message is fit to show to users. */
public final class EngineException extends Refusal {
    private static final long serialVersionUID = 1L;

    EngineException(String code, String detail) {
        super(Outcome.ofCode(code).httpStatus(), code, detail);
    }

    static EngineException stopping() {
        return new EngineException(Outcome.OFFLINE.code(), "Hotblock is stopping.");
    }
}
