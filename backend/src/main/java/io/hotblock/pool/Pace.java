package io.hotblock.pool;

import io.hotblock.job.JobContext;

/** Tells a job how far the engine has got, and how long the rest will take at the pace since the first report. */
final class Pace {
    private final JobContext job;
    private double firstProgress = Double.POSITIVE_INFINITY;
    private long firstNanos;

    Pace(JobContext job) {
        this.job = job;
    }

    void report(double progress) {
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
