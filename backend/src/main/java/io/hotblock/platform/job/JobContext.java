package io.hotblock.platform.job;

import org.jspecify.annotations.Nullable;

/** A running job's line to those who watch it. Progress stays in memory, so reporting it often costs nothing. */
public final class JobContext {
    private volatile double progress;
    private volatile @Nullable Long secondsLeft;
    private volatile boolean cancelled;

    JobContext() {}

    /** From 0 to 1. */
    public void progress(double fraction) {
        progress = Double.isNaN(fraction) ? 0 : Math.max(0, Math.min(1, fraction));
    }

    public void secondsLeft(@Nullable Long seconds) {
        secondsLeft = seconds;
    }

    /** Whether an admin, or the stopping service, has asked the work to give up. Its thread is never interrupted. */
    public boolean cancelled() {
        return cancelled;
    }

    void cancel() {
        cancelled = true;
    }

    double progress() {
        return progress;
    }

    Job shownIn(Job job) {
        return job.state() == Job.State.RUNNING ? job.withProgress(progress, secondsLeft) : job;
    }
}
