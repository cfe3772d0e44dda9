package io.hotblock.cli;

import io.hotblock.cli.client.TerminalText;
import java.util.Optional;
import java.util.function.Consumer;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;

/** Follows the job that a command has started, with its progress on a terminal. */
final class Waiting {
    @Option(names = "--no-wait", order = 91, description = "Prints the job's id, and leaves it running.")
    boolean leaveRunning;

    /** Hands the job's result to {@code report}, unless told not to wait. */
    void finish(Shell shell, JsonNode job, Consumer<JsonNode> report) {
        follow(shell, job).ifPresent(report);
    }

    Optional<JsonNode> follow(Shell shell, JsonNode job) {
        if (leaveRunning) {
            shell.done(job, job.path("id").asString());
            return Optional.empty();
        }
        return Optional.of(await(shell, job));
    }

    static JsonNode await(Shell shell, JsonNode job) {
        if (!ProgressBar.standardErrorIsTerminal()) {
            return shell.api().await(job, running -> {});
        }
        var onCtrlC = new Thread(() -> {
            draw(shell, "");
            shell.tell("The job goes on. See \"hotblock job wait|cancel %s\"."
                    .formatted(job.path("id").asString()));
        });
        Runtime.getRuntime().addShutdownHook(onCtrlC);
        try {
            return shell.api().await(job, running -> draw(shell, progress(running)));
        } finally {
            draw(shell, "");
            try {
                Runtime.getRuntime().removeShutdownHook(onCtrlC);
            } catch (IllegalStateException signalled) {
                // The hook runs already.
            }
        }
    }

    private static String progress(JsonNode job) {
        int percent = (int) Math.max(0, Math.min(100, job.path("progress").asDouble() * 100));
        JsonNode left = job.path("secondsLeft");
        String rest = job.path("state").asString().equals("queued") ? ", queued" : "";
        return ProgressBar.bar(percent)
                + job.path("kind").asString()
                + (left.isNumber() ? ", %s left".formatted(TerminalFormats.duration(left.asLong())) : rest);
    }

    private static void draw(Shell shell, String line) {
        shell.err().print(ProgressBar.ERASE_LINE + TerminalText.safe(line));
        shell.err().flush();
    }
}
