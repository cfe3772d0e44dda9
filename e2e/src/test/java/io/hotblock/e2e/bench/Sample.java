package io.hotblock.e2e.bench;

/** What one contender did in one round. A figure that its client does not give is NaN. */
record Sample(double perSecond, double bytesPerSecond, double p50Micros, double p999Micros, double cpuMicros) {}
