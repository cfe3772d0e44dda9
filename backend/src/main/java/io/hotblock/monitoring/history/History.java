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

    /** While its virtual disk is open: the last sample, and the time up to which the series are filled. */
    private @Nullable Sample last;

    private Instant filledUntil = Instant.EPOCH;

    History() {
        for (Span span : Span.values()) {
            series.put(span, new Series(span));
        }
    }

    synchronized void add(Instant end, Sample sample) {
        Instant middle = end.minusMillis(sample.millis() / 2);
        series.values().forEach(each -> each.add(middle, sample));
        latest = Point.of(middle, sample);
        last = sample;
        filledUntil = end;
    }

    /** An open virtual disk that has had no sample has been idle. */
    synchronized void fillUntil(Instant time) {
        if (last != null && time.toEpochMilli() > filledUntil.toEpochMilli()) {
            series.values().forEach(each -> each.addIdle(filledUntil, time, last));
            latest = Point.of(time.minusMillis(Span.LIVE.stepMillis / 2), last.idleFor(Span.LIVE.stepMillis));
            filledUntil = time;
        }
    }

    /** Its virtual disk is closed, so the charts have a gap from here on. */
    synchronized void breakOff(Instant time) {
        fillUntil(time);
        last = null;
    }

    /** In the last week. */
    synchronized long requests() {
        return series.get(Span.WEEK).requests();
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
