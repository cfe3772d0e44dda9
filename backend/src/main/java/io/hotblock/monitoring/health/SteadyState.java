package io.hotblock.monitoring.health;

import java.util.DoubleSummaryStatistics;
import java.util.List;

/**
 * The criterion of SNIA's Performance Test Specification: over the last five rounds the values span at most 20% of
 * their mean, and the line that fits them best rises or falls by at most 10% of it.
 */
final class SteadyState {
    static final int WINDOW = 5;

    private SteadyState() {}

    static boolean isReached(List<Double> rounds) {
        if (rounds.size() < WINDOW) {
            return false;
        }
        List<Double> window = window(rounds);
        DoubleSummaryStatistics values = statistics(window);
        double covariance = 0;
        double variance = 0;
        for (int i = 0; i < WINDOW; i++) {
            double x = i - (WINDOW - 1) / 2.0;
            covariance += x * window.get(i);
            variance += x * x;
        }
        double drift = Math.abs(covariance / variance) * (WINDOW - 1);
        double mean = values.getAverage();
        return mean > 0 && values.getMax() - values.getMin() <= 0.2 * mean && drift <= 0.1 * mean;
    }

    static double mean(List<Double> rounds) {
        return statistics(window(rounds)).getAverage();
    }

    private static List<Double> window(List<Double> rounds) {
        return rounds.subList(Math.max(0, rounds.size() - WINDOW), rounds.size());
    }

    private static DoubleSummaryStatistics statistics(List<Double> values) {
        return values.stream().mapToDouble(Double::doubleValue).summaryStatistics();
    }
}
