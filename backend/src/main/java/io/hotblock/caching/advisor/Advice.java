package io.hotblock.caching.advisor;

import io.hotblock.caching.warming.WarmUpEstimates;
import io.hotblock.engine.Reply;
import io.hotblock.engine.Reply.RequestSize;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What caches would do for a virtual disk's workload.
 *
 * @param predictions in write-through
 * @param recommended null if hardly any time would be saved
 * @param writeBackPredictions on a mirror; none for an RBD image, or with hardly any writes
 * @param writeBackRecommended null unless it clearly beats write-through
 * @param note why the figures are not to be leaned on, if that is so
 */
record Advice(
        Instant computedAt,
        double observedSeconds,
        double sampledShare,
        long readBytes,
        long writeBytes,
        long readRequests,
        long writeRequests,
        long footprintBytes,
        List<RequestSize> requestSizes,
        List<Prediction> predictions,
        @Nullable Prediction recommended,
        List<Prediction> writeBackPredictions,
        @Nullable Prediction writeBackRecommended,
        @Nullable String note) {

    private static final double SECONDS_A_DAY = 86_400;
    private static final long ENOUGH_READS = 10_000;
    private static final long ENOUGH_SECONDS = 3600;

    /** {@code timeShare} is of the time that the disks would be busy without a cache. */
    record Prediction(
            String ioType,
            long cacheBytes,
            double timeShare,
            double hitRatio,
            double lowestHitRatio,
            double highestHitRatio,
            long ssdWriteBytesPerDay,
            @Nullable Double warmUpSeconds) {}

    static Advice of(Reply.Advice found, VirtualDisk disk, WarmUpEstimates warmUps, Instant now) {
        long reads = found.requestSizes().stream().mapToLong(RequestSize::reads).sum();
        long writes =
                found.requestSizes().stream().mapToLong(RequestSize::writes).sum();
        boolean mayWriteBack = disk.rbd() == null;
        long meanReadBytes = found.readBytes() / Math.max(1, reads);
        double days = Math.max(1, found.observedSeconds()) / SECONDS_A_DAY;
        Function<Reply.Prediction, Prediction> shown = each -> new Prediction(
                each.ioType(),
                each.cacheBytes(),
                each.timeShare(),
                each.hitRatio(),
                each.lowestHitRatio(),
                each.highestHitRatio(),
                Math.round(each.ssdWriteBytes() / days),
                warmUps.seconds(disk, each.ioType(), each.cacheBytes(), meanReadBytes));
        return new Advice(
                now,
                found.observedSeconds(),
                found.sampledShare(),
                found.readBytes(),
                found.writeBytes(),
                reads,
                writes,
                found.footprintBytes(),
                found.requestSizes(),
                found.predictions().stream().map(shown).toList(),
                found.recommended() == null ? null : shown.apply(found.recommended()),
                mayWriteBack ? found.writeBackPredictions().stream().map(shown).toList() : List.of(),
                mayWriteBack && found.writeBackRecommended() != null ? shown.apply(found.writeBackRecommended()) : null,
                note(reads, found.observedSeconds()));
    }

    private static @Nullable String note(long reads, double observedSeconds) {
        List<String> doubts = new ArrayList<>();
        if (reads == 0) {
            doubts.add("No reads have been observed, so hits cannot be predicted.");
        } else {
            if (reads < ENOUGH_READS) {
                doubts.add("Too few reads have been observed to rely on these predictions.");
            }
            if (observedSeconds < ENOUGH_SECONDS) {
                doubts.add("Less than an hour has been observed, so the daily figures are extrapolated.");
            }
        }
        return doubts.isEmpty() ? null : String.join(" ", doubts);
    }
}
