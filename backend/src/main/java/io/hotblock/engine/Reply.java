package io.hotblock.engine;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the control commands reply with. {@code protocol/reply.rs} explains the fields. */
public final class Reply {
    private Reply() {}

    public record Status(
            String ioPath,
            List<PoolStatus> pools,
            List<VirtualDiskStatus> virtualDisks,
            List<Loading> loading,
            List<SharedCacheStatus> sharedCaches) {}

    public record Loading(UUID id, double progress) {}

    /** {@code nextBytes} is null once the SSD is clear. */
    public record Cleared(Long nextBytes) {}

    public record DiskStatus(
            UUID id, MemberState state, String error, String errorCode, long errorCount, DiskActivity activity) {
        public DiskStatus(UUID id, MemberState state, String error, long errorCount, DiskActivity activity) {
            this(id, state, error, null, errorCount, activity);
        }

        /** It is a sparse file whose file system is full, which making room cures. */
        public boolean lacksSpace() {
            return "not-enough-space".equals(errorCode);
        }
    }

    /** Totals since the disk was opened, but for {@code stalledMicros}: how long it has now answered nothing. */
    public record DiskActivity(long requests, long bytes, long busyMicros, long waitedMicros, long stalledMicros) {
        DiskActivity plus(DiskActivity other) {
            return new DiskActivity(
                    requests + other.requests,
                    bytes + other.bytes,
                    busyMicros + other.busyMicros,
                    waitedMicros + other.waitedMicros,
                    Math.max(stalledMicros, other.stalledMicros));
        }
    }

    public record PoolStatus(
            UUID id,
            String name,
            String raid,
            Health state,
            boolean needsReopening,
            long capacityBytes,
            long freeBytes,
            long memberBytes,
            int spareFailures,
            Double rebuildProgress,
            String rebuildError,
            Double scrubProgress,
            long repairedBytes,
            List<Replacement> replacements,
            List<UUID> away,
            List<Damage> damage,
            long lostBytes,
            long undecidedBytes,
            List<DiskStatus> disks,
            List<VirtualDiskSummary> virtualDisks) {
        public Optional<DiskStatus> member(UUID disk) {
            return disks.stream().filter(member -> member.id().equals(disk)).findAny();
        }

        /** The copies that are under way. */
        public List<Replacement> copies() {
            return replacements.stream().filter(copy -> copy.error() == null).toList();
        }

        public Optional<String> nameOf(UUID virtualDisk) {
            return virtualDisks.stream()
                    .filter(disk -> disk.id().equals(virtualDisk))
                    .map(VirtualDiskSummary::name)
                    .findAny();
        }
    }

    /** With an {@code error}, the successor has dropped out. */
    public record Replacement(UUID old, @JsonProperty("new") UUID successor, String error) {}

    /** Without suspects it is lost. */
    public record Damage(UUID virtualDisk, long offsetBytes, long lengthBytes, List<UUID> suspects) {}

    public record Correction(UUID disk, UUID virtualDisk, long offsetBytes, long lengthBytes) {}

    public record Scrubbed(
            long checkedBytes,
            long repairedBytes,
            long mismatchedBytes,
            long lostBytes,
            long undecidedBytes,
            List<Correction> corrected) {}

    public record VirtualDiskSummary(UUID id, String name, long sizeBytes) {}

    public record VirtualDiskStatus(
            UUID id,
            int handle,
            long sizeBytes,
            Health state,
            String error,
            boolean needsReopening,
            DiskStatus adoptedDisk,
            CacheStatus cache) {

        /** Whether it serves nothing because dirty data is out of reach. */
        public boolean isStranded() {
            return cache != null && cache.isOutOfReach();
        }
    }

    public record CacheStatus(
            UUID id,
            CacheSettings settings,
            Geometry geometry,
            Health state,
            String error,
            CacheMode activeMode,
            Double loadingProgress,
            boolean hasLoss,
            long dirtyBytes,
            long dirtyLimitBytes,
            List<List<UUID>> groups,
            List<Extent> pins,
            long pinLimitBytes,
            List<DiskStatus> disks,
            long capacityBytes,
            long memoryBytes) {

        /** Whether it has stopped with dirty data that it cannot read. */
        public boolean isOutOfReach() {
            return hasLoss && state == Health.OFFLINE;
        }
    }

    public record SharedCacheStatus(
            UUID id,
            String name,
            boolean mirror,
            Health state,
            long bytesPerSsd,
            List<DiskStatus> disks,
            List<DiskStatus> leaving,
            List<Tenant> tenants) {

        /** False if it was opened with none of its SSDs, so that the engine knows nothing but its id. */
        public boolean hasLabels() {
            return !name.isEmpty();
        }

        public boolean isWhole() {
            return hasLabels() && members().allMatch(ssd -> ssd.state() == MemberState.ONLINE);
        }

        /** Null for an SSD that is neither part of it nor leaving it. */
        public MemberState stateOf(UUID ssd) {
            return members()
                    .filter(member -> member.id().equals(ssd))
                    .map(DiskStatus::state)
                    .findAny()
                    .orElse(null);
        }

        public boolean hasTenant(UUID virtualDisk) {
            return tenants.stream().anyMatch(tenant -> tenant.id().equals(virtualDisk));
        }

        Stream<DiskStatus> members() {
            return Stream.concat(disks.stream(), leaving.stream());
        }
    }

    public record Tenant(UUID id, String name, boolean isOpen, long heldBytes) {}

    public record SharedCachePlan(long capacityBytes, long bytesPerSsd) {}

    public record LostRange(long offsetBytes, long lengthBytes) {}

    /** {@code loadedBytes} is how much of a pinned range is on the SSDs. */
    public record LoadedPin(long offsetBytes, long lengthBytes, long loadedBytes) {}

    public record IoTypeInfo(String name, int blockBytes, int subBlockBytes, int populateOnRead, int populateOnWrite) {}

    public record CachePlan(Geometry geometry, long capacityBytes, long largestSizeBytes, long memoryBytes) {}

    public record Probe(long sizeBytes, int sectorBytes, boolean busy, boolean hasBlankEnds, Content content) {}

    /** What is on a disk. Which of the other fields are set depends on {@code kind}. */
    public record Content(String kind, String description, UUID diskId, UUID owner, String ownerName) {
        public static final String BLANK = "blank";
        public static final String FOREIGN = "foreign";
        public static final String UNKNOWN_FORMAT = "unknown-format";
        public static final String FREE = "free";
        public static final String POOL_MEMBER = "pool-member";
        public static final String CACHE_MEMBER = "cache-member";
        public static final String SHARED_MEMBER = "shared-member";

        public boolean isLabel() {
            return diskId != null || UNKNOWN_FORMAT.equals(kind);
        }
    }

    public record Statistics(
            long readRequests,
            long writeRequests,
            long readBytes,
            long readHitBytes,
            long prefetchHitBytes,
            long writeBytes,
            long backingReadBytes,
            long backingWriteBytes,
            long ssdWriteBytes,
            long checksumErrors,
            long failedRequests,
            long capacityBytes,
            long cachedBytes,
            @Nullable Long dirtyBytes,
            long populatingBytes,
            long warmedBytes,
            Latency readLatency,
            Latency writeLatency) {

        /** The engine counts only what it has loaded. */
        public Statistics withDirtyBytesUnknown() {
            return new Statistics(
                    readRequests,
                    writeRequests,
                    readBytes,
                    readHitBytes,
                    prefetchHitBytes,
                    writeBytes,
                    backingReadBytes,
                    backingWriteBytes,
                    ssdWriteBytes,
                    checksumErrors,
                    failedRequests,
                    capacityBytes,
                    cachedBytes,
                    null,
                    populatingBytes,
                    warmedBytes,
                    readLatency,
                    writeLatency);
        }
    }

    public record Totals(
            UUID id,
            int handle,
            long readRequests,
            long writeRequests,
            long readBytes,
            long readHitBytes,
            long writeBytes,
            long readMicros,
            long writeMicros,
            long capacityBytes,
            long cachedBytes,
            long dirtyBytes) {}

    /** {@code protocol/advice.rs} explains the fields. */
    public record Advice(
            double observedSeconds,
            double sampledShare,
            long readBytes,
            long writeBytes,
            long footprintBytes,
            List<RequestSize> requestSizes,
            List<Prediction> predictions,
            Prediction recommended) {}

    public record RequestSize(long upToBytes, long reads, long writes) {}

    public record Prediction(String ioType, long cacheBytes, double hitRatio, long ssdWriteBytes) {}

    public record HeatMap(long regionBytes, List<Region> regions) {}

    public record Region(double readIops, double writeIops, long cachedBytes) {}

    /** Element n of {@code histogram} counts the requests that took under 2^n µs, and that no earlier one counts */
    public record Latency(
            long totalMicros,
            long p50Micros,
            long p90Micros,
            long p99Micros,
            long p999Micros,
            long maxMicros,
            List<Long> histogram) {}
}
