package io.hotblock.e2e.bench;

import io.hotblock.e2e.Api;
import io.hotblock.e2e.Appliance;

/**
 * One stop and start.
 *
 * @param engineSeconds the CPU time of the engine's loops, since a load is too short to show in the time of a start
 */
record Restart(double stopSeconds, double startSeconds, double engineSeconds) {
    static Restart of(Appliance appliance) throws Exception {
        return new Restart(seconds(appliance::stop), seconds(appliance::start), Proc.engineCpuSeconds(appliance.pid()));
    }

    static double seconds(Api.Step step) throws Exception {
        long startNanos = System.nanoTime();
        step.run();
        return (System.nanoTime() - startNanos) / 1e9;
    }
}
