package io.hotblock.storage.pool;

import io.hotblock.platform.job.JobContext;

/** Tells a job how far the engine has got, and how long the rest will take at the pace since the first report. */
public final class ProgressEstimate {
    private final JobContext job;
    private double firstProgress = Double.POSITIVE_INFINITY;
    private long firstNanos;

    public ProgressEstimate(JobContext job) {
        this.job = job;
    }

    public void report(double progress) {
        job.progress(progress);
        // A rebuild goes back when a second disk joins it.
        if (progress <= firstProgress) {
            firstProgress = progress;
            firstNanos = System.nanoTime();
            job.secondsLeft(null);
        } else {
            double seconds = (System.nanoTime() - firstNanos) / 1e9;
            job.secondsLeft((long) Math.ceil(seconds * (1 - progress) / (progress - firstProgress)));
        }
    }
}
