package io.hotblock.e2e.bench;

/** What one contender did in one round. A figure that its client does not give is NaN. */
record Sample(
        double perSecond,
        double bytesPerSecond,
        double p50Micros,
        double p999Micros,
        double worstMicros,
        double cpuMicros) {
    Sample(double perSecond, double bytesPerSecond, double p50Micros, double p999Micros, double cpuMicros) {
        this(perSecond, bytesPerSecond, p50Micros, p999Micros, Double.NaN, cpuMicros);
    }
}
