package io.hotblock.cli;

import io.hotblock.cli.client.Exit;
import io.hotblock.cli.client.UserFiles;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(
        name = "restore",
        description = "Restores the configuration from a backup. Exits with 10 if it skips something.")
final class RestoreCommand implements Callable<Integer> {
    @Parameters(paramLabel = "FILE", description = "The backup, or - for standard input.")
    Path file;

    @Mixin
    Waiting waiting;

    @Mixin
    Shell shell;

    @Override
    public Integer call() {
        String backup = UserFiles.text(file, "backup", Shell.MAX_BODY_BYTES);
        Optional<JsonNode> outcome = waiting.follow(shell, shell.api().send("POST", "/restores", backup));
        outcome.ifPresent(result -> shell.print(result, () -> lines(result)));
        boolean partial =
                outcome.filter(result -> !result.path("skipped").isEmpty()).isPresent();
        return (partial ? Exit.NEEDS_ATTENTION : Exit.DONE).status();
    }

    private static List<String> lines(JsonNode result) {
        List<String> lines = new ArrayList<>();
        result.path("restored").forEach(what -> lines.add("Restored: " + what.asString()));
        result.path("skipped")
                .forEach(part -> lines.add("Skipped: %s. %s"
                        .formatted(
                                part.path("what").asString(),
                                part.path("reason").asString())));
        return lines.isEmpty() ? List.of("There was nothing to restore.") : lines;
    }
}
