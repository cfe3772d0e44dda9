package io.hotblock.cli;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import tools.jackson.databind.node.ObjectNode;

/** Which snapshots to keep. What is not named stays as it is. */
final class KeepFlags {
    @Option(names = "--keep-last", paramLabel = "COUNT", description = "Keeps so many of the newest snapshots.")
    @Nullable
    Integer last;

    @Option(names = "--keep-daily", paramLabel = "COUNT", description = "Keeps one for each of so many days.")
    @Nullable
    Integer daily;

    @Option(names = "--keep-weekly", paramLabel = "COUNT", description = "Keeps one for each of so many weeks.")
    @Nullable
    Integer weekly;

    @Option(names = "--keep-monthly", paramLabel = "COUNT", description = "Keeps one for each of so many months.")
    @Nullable
    Integer monthly;

    /** Changes the request's {@code keep}, or gives it one if a flag is set. */
    ObjectNode applyTo(ObjectNode request) {
        put(request, "last", last);
        put(request, "daily", daily);
        put(request, "weekly", weekly);
        put(request, "monthly", monthly);
        return request;
    }

    private static void put(ObjectNode request, String field, @Nullable Integer count) {
        if (count != null) {
            request.withObjectProperty("keep").put(field, count);
        }
    }
}
