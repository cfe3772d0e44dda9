package io.hotblock.monitoring.history;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One span of samples, summed by step. A stretch of idle steps is one entry, so an idle disk costs next to nothing. */
final class Series {
    private final Span span;
    private final PackedStretches earlier = new PackedStretches();
    private @Nullable Stretch last;

    Series(Span span) {
        this.span = span;
    }

    void add(Instant time, Sample sample) {
        add(time.toEpochMilli() / span.stepMillis, sample);
    }

    /** For a time without requests, in which the cache stayed as the {@code sample} has it. */
    void addIdle(Instant from, Instant to, Sample sample) {
        long firstStep = from.toEpochMilli() / span.stepMillis;
        long lastStep = (to.toEpochMilli() - 1) / span.stepMillis;
        for (long step = firstStep; step <= lastStep; step++) {
            long startMillis = Math.max(from.toEpochMilli(), step * span.stepMillis);
            add(step, sample.idleFor(Math.min(to.toEpochMilli(), (step + 1) * span.stepMillis) - startMillis));
            if (step > firstStep && step < lastStep) {
                step = lastStep - 1;
                last = new Stretch(last.firstStep(), step, last.sample());
            }
        }
    }

    private void add(long step, Sample sample) {
        if (last != null && last.lastStep() > step) {
            // The clock was set back.
            replaceAll(
                    all().stream().filter(stretch -> stretch.lastStep() <= step).toList());
        }
        Stretch before = last;
        if (before == null || before.lastStep() < step - 1) {
            append(new Stretch(step, step, sample));
        } else if (before.lastStep() == step && before.firstStep() == step) {
            last = new Stretch(step, step, before.sample().followedBy(sample));
        } else if (before.sample().isAsIdleAs(sample)) {
            // The sample's time is that of the newest step, which a request may yet split off.
            last = new Stretch(
                    before.firstStep(),
                    step,
                    before.lastStep() == step ? before.sample().followedBy(sample) : sample);
        } else if (before.lastStep() == step) {
            last = new Stretch(before.firstStep(), step - 1, before.sample());
            append(new Stretch(step, step, before.sample().followedBy(sample)));
        } else {
            append(new Stretch(step, step, sample));
        }
        earlier.dropThoseBefore(step - span.steps);
    }

    long requests() {
        return all().stream()
                .mapToLong(stretch ->
                        stretch.sample().readRequests() + stretch.sample().writeRequests())
                .sum();
    }

    List<Point> points(Instant now) {
        long newest = now.toEpochMilli() / span.stepMillis;
        List<Point> points = new ArrayList<>();
        for (Stretch stretch : all()) {
            long end = Math.min(stretch.lastStep(), newest);
            for (long step = Math.max(stretch.firstStep(), newest - span.steps); step <= end; step++) {
                points.add(Point.of(Instant.ofEpochMilli(step * span.stepMillis), stretch.sample()));
            }
        }
        return points;
    }

    void write(DataOutput out) throws IOException {
        List<Stretch> stretches = all();
        out.writeInt(stretches.size());
        for (Stretch stretch : stretches) {
            out.writeLong(stretch.firstStep());
            out.writeLong(stretch.lastStep());
            for (long field : stretch.sample().fields()) {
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
            append(new Stretch(firstStep, lastStep, Sample.of(fields)));
        }
    }

    private List<Stretch> all() {
        List<Stretch> all = earlier.toList();
        if (last != null) {
            all.add(last);
        }
        return all;
    }

    private void append(Stretch stretch) {
        if (last != null) {
            earlier.add(last);
        }
        last = stretch;
    }

    private void replaceAll(List<Stretch> stretches) {
        earlier.clear();
        last = null;
        stretches.forEach(this::append);
    }
}
