package io.hotblock.monitoring.history;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;

/** One span of samples, summed by step. A stretch of idle steps is one entry, so an idle disk costs next to nothing. */
final class Series {
    private final Span span;
    private final ArrayDeque<Stretch> stretches = new ArrayDeque<>();

    /** Steps count from 1970. Each from the first to the last had this sample. */
    private record Stretch(long firstStep, long lastStep, Sample sample) {}

    Series(Span span) {
        this.span = span;
    }

    void add(Instant time, Sample sample) {
        long step = time.toEpochMilli() / span.stepMillis;
        // The clock was set back.
        while (!stretches.isEmpty() && stretches.getLast().lastStep > step) {
            stretches.removeLast();
        }
        Stretch last = stretches.peekLast();
        if (last == null || last.lastStep < step - 1) {
            stretches.add(new Stretch(step, step, sample));
        } else if (last.lastStep == step && last.firstStep == step) {
            replaceLast(new Stretch(step, step, last.sample.followedBy(sample)));
        } else if (last.sample.isAsIdleAs(sample)) {
            // The sample's time is that of the newest step, which a request may yet split off.
            replaceLast(
                    new Stretch(last.firstStep, step, last.lastStep == step ? last.sample.followedBy(sample) : sample));
        } else if (last.lastStep == step) {
            replaceLast(new Stretch(last.firstStep, step - 1, last.sample));
            stretches.add(new Stretch(step, step, last.sample.followedBy(sample)));
        } else {
            stretches.add(new Stretch(step, step, sample));
        }
        while (stretches.getFirst().lastStep < step - span.steps) {
            stretches.removeFirst();
        }
    }

    List<Point> points(Instant now) {
        long newest = now.toEpochMilli() / span.stepMillis;
        List<Point> points = new ArrayList<>();
        for (Stretch stretch : stretches) {
            long last = Math.min(stretch.lastStep, newest);
            for (long step = Math.max(stretch.firstStep, newest - span.steps); step <= last; step++) {
                points.add(Point.of(Instant.ofEpochMilli(step * span.stepMillis), stretch.sample));
            }
        }
        return points;
    }

    void write(DataOutput out) throws IOException {
        out.writeInt(stretches.size());
        for (Stretch stretch : stretches) {
            out.writeLong(stretch.firstStep);
            out.writeLong(stretch.lastStep);
            for (long field : stretch.sample.fields()) {
                out.writeLong(field);
            }
        }
    }

    void read(DataInput in) throws IOException {
        for (int left = in.readInt(); left > 0; left--) {
            long firstStep = in.readLong();
            long lastStep = in.readLong();
            long[] fields = new long[Sample.FIELDS];
            for (int i = 0; i < fields.length; i++) {
                fields[i] = in.readLong();
            }
            stretches.add(new Stretch(firstStep, lastStep, Sample.of(fields)));
        }
    }

    private void replaceLast(Stretch stretch) {
        stretches.removeLast();
        stretches.add(stretch);
    }
}
