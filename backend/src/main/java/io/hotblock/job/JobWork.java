package io.hotblock.job;

import org.jspecify.annotations.Nullable;

/** What a job does. */
@FunctionalInterface
public interface JobWork {
    /**
     * Returns the job's result. A {@code Refusal} fails the job with its code. Work that sees
     * {@link JobContext#cancelled()} and can give up safely throws a {@code CancellationException}.
     */
    @Nullable
    Object run(JobContext context) throws Exception;
}
