package io.hotblock.cli;

import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;

@Command(name = "alert", description = "Lists alerts.")
final class AlertCommand {
    /** A message and its remedy are too long for a table. */
    static List<String> lines(JsonNode alerts, TerminalFormats formats) {
        List<String> lines = new ArrayList<>();
        for (JsonNode alert : alerts) {
            boolean cleared = alert.hasNonNull("clearedAt");
            lines.add("%s  %s  %s%s"
                    .formatted(
                            formats.value("raisedAt", alert.path("raisedAt")),
                            alert.path("severity").asString(),
                            alert.path("kind").asString(),
                            cleared ? ", cleared " + formats.value("clearedAt", alert.get("clearedAt")) : ""));
            lines.add("  " + alert.path("message").asString());
            if (!cleared) {
                lines.add("  " + alert.path("remedy").asString());
            }
        }
        return lines;
    }

    @Command(name = "list", description = "Lists the active alerts with their remedies, newest first.")
    void list(
            @Option(names = "--history", description = "Cleared ones too.") boolean history,
            @Option(
                            names = "--limit",
                            paramLabel = "COUNT",
                            defaultValue = "1000",
                            description = "Up to 1000, the default.")
                    int limit,
            @Mixin Shell shell) {
        JsonNode alerts = shell.api().get("/alerts?history=" + history + "&limit=" + limit);
        shell.print(alerts, () -> alerts.isEmpty() ? List.of("There are no alerts.") : lines(alerts, shell.formats()));
    }
}
