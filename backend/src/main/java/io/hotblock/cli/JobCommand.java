package io.hotblock.cli;

import io.hotblock.cli.client.ApiClient;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(name = "job", description = "Lists, follows and cancels jobs.")
final class JobCommand {
    private static final String ID = "The job's id.";

    static Layout.Column[] columns() {
        return new Layout.Column[] {
            Layout.column("JOB", "id"),
            Layout.column("KIND", "kind"),
            Layout.column("SUBJECT", "subject"),
            Layout.state(),
            Layout.column("PROGRESS", "progress"),
            Layout.column("CREATED", "created")
        };
    }

    static JsonNode unended(ApiClient api) {
        return Shell.filter(api.get("/jobs?limit=1000"), job -> !job.hasNonNull("ended"));
    }

    @Command(name = "list", description = "Lists jobs, newest first.")
    void list(
            @Option(names = "--limit", paramLabel = "COUNT", defaultValue = "20", description = "Up to 1000; else 20.")
                    int limit,
            @Option(names = "--active", description = "All that have not ended, and no others.") boolean active,
            @Mixin Shell shell) {
        shell.list(
                active ? unended(shell.api()) : shell.api().get("/jobs?limit=" + limit),
                "There are no jobs.",
                columns());
    }

    @Command(name = "show", description = "Shows a job, with its result or its error.")
    void show(@Parameters(paramLabel = "ID", description = ID) String id, @Mixin Shell shell) {
        shell.show(shell.api().get(route(id)));
    }

    @Command(name = "wait", description = "Follows a job to its end. Exits with 8 unless it succeeds.")
    void await(@Parameters(paramLabel = "ID", description = ID) String id, @Mixin Shell shell) {
        shell.done(Waiting.await(shell, shell.api().get(route(id))), "The job has succeeded.");
    }

    @Command(name = "cancel", description = "Cancels a queued job, or asks a running one to give up.")
    void cancel(@Parameters(paramLabel = "ID", description = ID) String id, @Mixin Shell shell) {
        JsonNode job = shell.api().send("POST", route(id) + "/cancellation", null);
        shell.done(
                job,
                job.hasNonNull("ended")
                        ? "The job has ended as %s.".formatted(job.path("state").asString())
                        : "The job is asked to give up.");
    }

    private static String route(String id) {
        return "/jobs/" + ApiClient.segment(id);
    }
}
