package io.hotblock.monitoring.history;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.time.Instant;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** All spans of one virtual disk, or of the whole appliance. */
final class History {
    private final Map<Span, Series> series = new EnumMap<>(Span.class);
    private volatile @Nullable Point latest;

    History() {
        for (Span span : Span.values()) {
            series.put(span, new Series(span));
        }
    }

    synchronized void add(Instant time, Sample sample) {
        series.values().forEach(each -> each.add(time, sample));
        latest = Point.of(time, sample);
    }

    @Nullable
    Point latest() {
        return latest;
    }

    synchronized List<Point> points(Span span, Instant now) {
        return series.get(span).points(now);
    }

    synchronized void write(DataOutput out) throws IOException {
        for (Series each : series.values()) {
            each.write(out);
        }
    }

    synchronized void read(DataInput in) throws IOException {
        for (Series each : series.values()) {
            each.read(in);
        }
    }
}
