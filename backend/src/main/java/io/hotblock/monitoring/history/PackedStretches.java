package io.hotblock.monitoring.history;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A queue of stretches, whose numbers take a byte for each seven bits. That is a fifth of what objects would take. */
final class PackedStretches {
    private static final int MOST_BYTES_EACH = 10 * (2 + Sample.FIELDS);

    private byte[] bytes = new byte[0];
    private int start;
    private int end;

    void add(Stretch stretch) {
        if (end + MOST_BYTES_EACH > bytes.length) {
            end -= start;
            bytes = Arrays.copyOfRange(bytes, start, start + end + end / 8 + MOST_BYTES_EACH);
            start = 0;
        }
        put(stretch.firstStep());
        put(stretch.lastStep() - stretch.firstStep());
        Arrays.stream(stretch.sample().fields()).forEach(this::put);
    }

    void dropThoseBefore(long step) {
        var reader = new Reader();
        while (start < end && reader.next().lastStep() < step) {
            start = reader.at;
        }
        if (start == end) {
            clear();
        }
    }

    void clear() {
        bytes = bytes.length == 0 ? bytes : new byte[0];
        start = 0;
        end = 0;
    }

    List<Stretch> toList() {
        List<Stretch> all = new ArrayList<>();
        for (var reader = new Reader(); reader.at < end; ) {
            all.add(reader.next());
        }
        return all;
    }

    private void put(long number) {
        long rest = number;
        for (; rest >>> 7 != 0; rest >>>= 7) {
            bytes[end++] = (byte) (rest | 0x80);
        }
        bytes[end++] = (byte) rest;
    }

    private final class Reader {
        private int at = start;

        Stretch next() {
            long firstStep = number();
            long lastStep = firstStep + number();
            long[] fields = new long[Sample.FIELDS];
            Arrays.setAll(fields, field -> number());
            return new Stretch(firstStep, lastStep, Sample.of(fields));
        }

        private long number() {
            long number = 0;
            for (int shift = 0; ; shift += 7) {
                number |= (bytes[at] & 0x7fL) << shift;
                if (bytes[at++] >= 0) {
                    return number;
                }
            }
        }
    }
}
