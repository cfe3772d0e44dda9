package io.hotblock.engine;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import java.util.UUID;
import javax.annotation.processing.Generated;
import org.jspecify.annotations.Nullable;

/** Do not edit. The Rust types of the same names explain the fields. */
@Generated("engine-native/bindings")
public interface Reply {
    record Advice(double observedSeconds, double sampledShare, long readBytes, long writeBytes, long footprintBytes,
            List<RequestSize> requestSizes, List<Prediction> predictions, @Nullable Prediction recommended,
            List<Prediction> writeBackPredictions, @Nullable Prediction writeBackRecommended) {}

    enum BottleneckKind { @JsonProperty("pool") POOL, @JsonProperty("shared-cache") SHARED_CACHE,
            @JsonProperty("loop") LOOP, @JsonProperty("limits") LIMITS }

    record CachePlan(Format.Geometry geometry, long capacityBytes, long largestSizeBytes, long memoryBytes,
            long pinLimitBytes) {}

    record CacheStatus(UUID id, Format.CacheSettings settings, Format.Geometry geometry, Health state,
            @Nullable String error, Format.CacheMode activeMode, @Nullable Double loadingProgress, boolean hasLoss,
            long dirtyBytes, long dirtyLimitBytes, long cachedBytes, @Nullable WearBudget wearBudget,
            List<List<UUID>> groups, List<Format.Extent> pins, long pinLimitBytes, List<DiskStatus> disks,
            long capacityBytes, long memoryBytes) implements Derived.CacheStatus {}

    record Changes(List<Format.Extent> ranges, @Nullable Long nextBytes) {}

    record Cleared(@Nullable Long nextBytes) {}

    record CloneOrigin(UUID virtualDisk, String virtualDiskName, UUID snapshot, String snapshotName, boolean isDeleted,
            boolean isPending, boolean hasLoss) {}

    record Comparison(Likeness likeness, Hardware hardware, int matching, int lost,
            boolean isPlausible) implements Derived.Comparison {}

    record Contender(UUID virtualDisk, BottleneckKind kind, @Nullable UUID id, double requestsPerSecond,
            double servicePerSecond, double waiting) {}

    record Content(String kind, @Nullable String description, @Nullable UUID diskId, @Nullable UUID owner,
            @Nullable String ownerName) implements Derived.Content {
        public static final String BLANK = "blank";
        public static final String FOREIGN = "foreign";
        public static final String UNKNOWN_FORMAT = "unknown-format";
        public static final String FREE = "free";
        public static final String POOL_MEMBER = "pool-member";
        public static final String CACHE_MEMBER = "cache-member";
        public static final String SHARED_MEMBER = "shared-member";
    }

    record Correction(UUID disk, @Nullable UUID virtualDisk, long offsetBytes, long lengthBytes) {}

    record Damage(UUID virtualDisk, @Nullable String snapshot, long offsetBytes, long lengthBytes,
            List<UUID> suspects) {}

    record DirtyRange(UUID virtualDisk, long offsetBytes, long lengthBytes) {}

    record DiskActivity(long requests, long bytes, long busyMicros, long waitedMicros, long stalledMicros) {}

    record DiskStatus(UUID id, MemberState state, @Nullable String error, @Nullable String errorCode, long errorCount,
            long checksumErrors, DiskActivity activity) implements Derived.DiskStatus {}

    record GroupStatus(int id, String raid, Health state, List<UUID> disks, long capacityBytes, long usedBytes,
            long memberBytes, int spareFailures, @Nullable Double rebuildProgress, @Nullable Double removalProgress) {}

    enum Hardware { @JsonProperty("same") SAME, @JsonProperty("other") OTHER, @JsonProperty("unknown") UNKNOWN }

    enum Health { @JsonProperty("online") ONLINE, @JsonProperty("degraded") DEGRADED,
            @JsonProperty("rebuilding") REBUILDING, @JsonProperty("offline") OFFLINE }

    record HeatMap(long regionBytes, List<Region> regions) {}

    record HistorySummary(int snapshots, long snapshotBytes, long reservedBytes, @Nullable Long lockedUntil,
            @Nullable CloneOrigin cloneOf) {}

    record Inspection(long sizeBytes, boolean busy, int formatVersion, Format.@Nullable Label label,
            List<DirtyRange> dirtyRanges, @Nullable JournalState journal, @Nullable String journalError,
            List<Long> sliceBytes, List<Format.SsdLabel> tenants) {}

    record IoTypeInfo(String name, long blockBytes, long subBlockBytes, int populateOnRead, int populateOnWrite) {}

    record JournalState(long logBytes, long ringBytes, long cachedBytes, long dirtyBytes, long markedBytes) {}

    record Latency(long totalMicros, long p50Micros, long p90Micros, long p99Micros, long p999Micros, long maxMicros,
            List<Long> histogram) {}

    enum Likeness { @JsonProperty("same") SAME, @JsonProperty("blank") BLANK, @JsonProperty("changed") CHANGED,
            @JsonProperty("older") OLDER }

    record LoadedPin(long offsetBytes, long lengthBytes, long loadedBytes) {}

    record Loading(UUID id, double progress) {}

    record MapReport(String name, List<VirtualDiskSummary> virtualDisks, long checkedPages, long weakPages,
            long mappedBytes, long leakedBytes, List<String> faults) {}

    enum MemberState implements Derived.MemberState { @JsonProperty("online") ONLINE, @JsonProperty("failed") FAILED,
            @JsonProperty("missing") MISSING, @JsonProperty("stale") STALE, @JsonProperty("rebuilding") REBUILDING }

    record NamedStatistics(UUID id, Statistics statistics) {}

    record OpenedView(int handle, long sizeBytes) {}

    record PoolStatus(UUID id, String name, long epoch, List<GroupStatus> groups, Health state, boolean needsReopening,
            long capacityBytes, long freeBytes, long provisionedBytes, long retiredBytes, double checksumCoverage,
            boolean checksumsLackRoom, long repairedMetadataPages, List<DiskStatus> disks,
            List<VirtualDiskSummary> virtualDisks, int spareFailures, @Nullable Double rebuildProgress,
            @Nullable String rebuildError, @Nullable Double scrubProgress, long repairedBytes,
            List<Replacement> replacements, List<UUID> away, List<Damage> damage, long lostBytes,
            long undecidedBytes) implements Derived.PoolStatus {}

    record Prediction(String ioType, long cacheBytes, double hitRatio, double lowestHitRatio, double highestHitRatio,
            long ssdWriteBytes, double hardDiskSeconds, double timeShare) {}

    record Probe(long sizeBytes, int sectorBytes, boolean busy, boolean hasBlankEnds, Content content) {}

    record RaidPlan(String raid, int fewestDisks, boolean isPossible, long usableBytes, long unusedBytes,
            int spareFailures) {}

    record Region(double readIops, double writeIops, long cachedBytes) {}

    record Replacement(UUID old, @JsonProperty("new") UUID replacement, @Nullable String error) {}

    record ReplayReport(long readRequests, long writeRequests, long readBytes, long readHitBytes, long prefetchHitBytes,
            long writeBytes, long backingReadBytes, long backingWriteBytes, long ssdWriteBytes, long capacityBytes,
            long cachedBytes, long memoryBytes, long simulatedSeeks, double simulatedHardDiskSeconds,
            @Nullable Advice advice) {}

    record RequestSize(long upToBytes, long reads, long writes) {}

    record ScrubReport(long checkedBytes, long repairedBytes, long mismatchedBytes, long lostBytes, long undecidedBytes,
            List<Correction> corrected) {}

    record SharedCachePlan(long capacityBytes, long largestSizeBytes, long bytesPerSsd) {}

    record SharedCacheStatus(UUID id, String name, boolean mirror, Health state, long capacityBytes, long bytesPerSsd,
            long freeBytes, long usedBytes, long originBytes, List<DiskStatus> disks, List<DiskStatus> leaving,
            List<TenantStatus> tenants) implements Derived.SharedCacheStatus {}

    record SnapshotStatus(UUID id, String name, String kind, long createdAt, long sizeBytes, @Nullable Long lockedUntil,
            long uniqueBytes, boolean isPending, boolean hasLoss, List<UUID> clones) {}

    record Statistics(long readRequests, long writeRequests, long readBytes, long readHitBytes, long prefetchHitBytes,
            long forgoneHitBytes, long writeBytes, long backingReadBytes, long backingWriteBytes, long ssdWriteBytes,
            long checksumErrors, long failedRequests, long capacityBytes, long cachedBytes, @Nullable Long dirtyBytes,
            long populatingBytes, long warmedBytes, long limitWaitMicros, Latency readLatency, Latency writeLatency) {}

    record Status(String ioPath, List<PoolStatus> pools, List<VirtualDiskStatus> virtualDisks, List<Loading> loading,
            List<SharedCacheStatus> sharedCaches) {}

    record StatusChanges(long serial, boolean isWhole, Status status, List<UUID> closed, List<Unlisted> unlisted,
            List<UUID> sharedCaches) {}

    record StoredExport(UUID virtualDisk, String text) {}

    record TenantStatus(UUID id, String name, boolean isOpen, long heldBytes) {}

    record Totals(UUID id, int handle, long readRequests, long writeRequests, long readBytes, long readHitBytes,
            long writeBytes, long readMicros, long writeMicros, long capacityBytes, long cachedBytes, long dirtyBytes) {}

    record Unlisted(UUID pool, UUID virtualDisk) {}

    record VirtualDiskStatus(UUID id, int handle, long sizeBytes, Health state, @Nullable String error,
            boolean needsReopening, @Nullable DiskStatus adoptedDisk, @Nullable UUID pool,
            @Nullable Double moveProgress, @Nullable Double rollbackProgress, Format.Limits limits,
            @Nullable CacheStatus cache) implements Derived.VirtualDiskStatus {}

    record VirtualDiskSummary(UUID id, String name, long sizeBytes, boolean thin, long usedBytes, boolean isArriving,
            @Nullable UUID movedTo, @Nullable HistorySummary history, String schedule, String replica) {}

    record WearBudget(long bytesPerDay, WearState state, double forgoneHitRatio) {}

    enum WearState { @JsonProperty("ample") AMPLE, @JsonProperty("tight") TIGHT, @JsonProperty("spent") SPENT }
}
