package io.hotblock.e2e.bench;

import io.hotblock.e2e.Api;
import io.hotblock.e2e.Appliance;

/** One stop and start. */
record Restart(double stopSeconds, double startSeconds) {
    static Restart of(Appliance appliance) throws Exception {
        return new Restart(seconds(appliance::stop), seconds(appliance::start));
    }

    static double seconds(Api.Step step) throws Exception {
        long startNanos = System.nanoTime();
        step.run();
        return (System.nanoTime() - startNanos) / 1e9;
    }
}
