package io.hotblock.cli.client;

import io.hotblock.platform.problem.CommandFailure;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/** A failure with an exit status of its own. Its message is safe to print, whatever the service said. */
public final class ApiFailure extends CommandFailure {
    private final Exit exit;
    private final transient JsonNode problem;

    public ApiFailure(Exit exit, String message) {
        this(exit, message, MissingNode.getInstance());
    }

    public ApiFailure(Exit exit, String message, JsonNode problem) {
        super(TerminalText.safe(message));
        this.exit = exit;
        this.problem = problem;
    }

    public Exit exit() {
        return exit;
    }

    /** What the service answered; a missing node if it did not. */
    public JsonNode problem() {
        return problem;
    }

    /** The problem's code, or "". */
    public String code() {
        return problem.path("code").asString("");
    }
}
