package io.hotblock.monitoring.history;

import io.hotblock.engine.Reply.Totals;
import org.jspecify.annotations.Nullable;

/** What hosts did during {@code millis}, and the cache's state at the end of that. */
record Sample(
        long millis,
        long readRequests,
        long writeRequests,
        long readBytes,
        long readHitBytes,
        long writeBytes,
        long readMicros,
        long writeMicros,
        long capacityBytes,
        long cachedBytes,
        long dirtyBytes) {
    static final int FIELDS = 11;
    private static final int FIRST_GAUGE = 8;

    static Sample of(long[] f) {
        return new Sample(f[0], f[1], f[2], f[3], f[4], f[5], f[6], f[7], f[8], f[9], f[10]);
    }

    static Sample idle(long millis) {
        long[] fields = new long[FIELDS];
        fields[0] = millis;
        return of(fields);
    }

    static Sample between(@Nullable Totals before, Totals now, long millis) {
        long[] fields = of(now, millis).fields();
        if (before != null && before.handle() == now.handle()) {
            long[] earlier = of(before, 0).fields();
            for (int i = 0; i < FIRST_GAUGE; i++) {
                fields[i] -= earlier[i];
            }
        }
        return of(fields);
    }

    private static Sample of(Totals t, long millis) {
        return new Sample(
                millis,
                t.readRequests(),
                t.writeRequests(),
                t.readBytes(),
                t.readHitBytes(),
                t.writeBytes(),
                t.readMicros(),
                t.writeMicros(),
                t.capacityBytes(),
                t.cachedBytes(),
                t.dirtyBytes());
    }

    long[] fields() {
        return new long[] {
            millis,
            readRequests,
            writeRequests,
            readBytes,
            readHitBytes,
            writeBytes,
            readMicros,
            writeMicros,
            capacityBytes,
            cachedBytes,
            dirtyBytes
        };
    }

    /** With the same state of the cache. */
    Sample idleFor(long idleMillis) {
        return new Sample(idleMillis, 0, 0, 0, 0, 0, 0, 0, capacityBytes, cachedBytes, dirtyBytes);
    }

    /** Takes another virtual disk's state of the cache out of a sum. */
    Sample withoutCacheOf(Totals other) {
        return addTo(
                new Sample(0, 0, 0, 0, 0, 0, 0, 0, -other.capacityBytes(), -other.cachedBytes(), -other.dirtyBytes()),
                1,
                FIELDS);
    }

    Sample followedBy(Sample later) {
        return addTo(later, 0, FIRST_GAUGE);
    }

    /** Together with another virtual disk's sample of the same time. */
    Sample beside(Sample other) {
        return addTo(other, 1, FIELDS);
    }

    boolean isIdle() {
        return readRequests == 0 && writeRequests == 0;
    }

    boolean isAsIdleAs(Sample other) {
        return isIdle()
                && other.isIdle()
                && capacityBytes == other.capacityBytes
                && cachedBytes == other.cachedBytes
                && dirtyBytes == other.dirtyBytes;
    }

    private Sample addTo(Sample other, int fromField, int toField) {
        long[] own = fields();
        long[] sum = other.fields();
        for (int i = fromField; i < toField; i++) {
            sum[i] += own[i];
        }
        return of(sum);
    }
}
