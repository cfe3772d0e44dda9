package io.hotblock.platform.job;

import io.hotblock.platform.problem.Problem;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** What has happened to jobs. Listeners must not block. */
public final class JobEvents {
    private JobEvents() {}

    /** Published by the thread that submits it, before it runs. */
    public record JobQueued(Job job) {}

    /** There is none for a job that outlasts the stop. */
    public record JobEnded(
            UUID id, Job.State state, @Nullable Problem error) {}
}
