package io.hotblock.engine;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.math.BigInteger;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import javax.annotation.processing.Generated;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Do not edit. The Rust types of the same names explain the fields. */
@Generated("engine-native/bindings")
public interface Format {
    record AdoptedDisk(String path, long sizeBytes) {}

    record Adoption(UUID lineage, long revision, boolean cacheIsVoid, JsonNode fingerprint) {}

    @JsonInclude(JsonInclude.Include.NON_NULL)
    record CacheOwner(UUID virtualDisk, String name, @Nullable AdoptedDisk adopted) {}

    @JsonInclude(JsonInclude.Include.NON_NULL)
    record CacheRecord(UUID id, long revision, @Nullable Long generation, CacheSettings settings,
            List<GroupRecord> groups, List<Extent> pins) implements Derived.CacheRecord {}

    @JsonInclude(JsonInclude.Include.NON_NULL)
    record CacheSettings(String ioType, @Nullable Geometry custom, @Nullable Long sizeBytes,
            @Nullable Long sequentialBypassBytes, CacheMode mode, Boolean mirror, @Nullable Integer dirtyLimitPercent,
            @Nullable Long writeBackBytesPerSecond, @Nullable Long wearBudgetBytesPerDay,
            @Nullable Share share) implements Derived.CacheSettings {
        public CacheSettings {
            mode = Objects.requireNonNullElse(mode, CacheMode.WRITE_THROUGH);
            mirror = Objects.requireNonNullElse(mirror, false);
        }
    }

    @JsonInclude(JsonInclude.Include.NON_NULL)
    record Catalog(UUID id, String name, List<String> features, long revision, long leastRevision, boolean isClosed,
            long epoch, List<RaidGroup> groups, List<VirtualDiskRecord> virtualDisks, List<VirtualDiskRecord> retired,
            @Nullable LogRecord log, List<List<Extent>> mapArea, JsonNode released, int nextGroup, long nextAddress,
            int nextMap) {
        public Catalog {
            retired = Objects.requireNonNullElse(retired, List.of());
        }
    }

    record ChecksumTable(List<Extent> extents, long coveredBytes) {}

    @JsonInclude(JsonInclude.Include.NON_NULL)
    record Custody(String imageId, List<String> clients, @Nullable String loss, boolean cacheIsVoid) {}

    record DamageRecord(JsonNode lost, JsonNode undecided, boolean isAsWritten) {}

    record DirtyMap(int shift, List<BigInteger> bits) {}

    record Extent(long offsetBytes, long lengthBytes) implements Derived.Extent {}

    record Geometry(long blockBytes, long subBlockBytes, int populateOnRead, int populateOnWrite) {}

    record GrainRun(int first, int count) {}

    record GrainTableRecord(long salt, int grains, List<List<GrainRun>> copies) {}

    @JsonInclude(JsonInclude.Include.NON_NULL)
    record GroupRecord(UUID id, @Nullable Integer version, long ssdBytes, int capacity, List<SideRecord> sides,
            DirtyMap dirty) implements Derived.GroupRecord {}

    @JsonInclude(JsonInclude.Include.NON_NULL)
    record HistoryRecord(int era, int settledEra, int redirects, int heap, int heapUsage, int cursor,
            long reservedBytes, List<SnapshotRecord> snapshots, @Nullable Origin origin, @Nullable UUID rollingBackTo) {}

    record ImageRecord(VirtualDiskRecord virtualDisk, Custody custody) {}

    record Label(UUID disk, long sizeBytes, Role role) implements Derived.Label {}

    @JsonInclude(JsonInclude.Include.NON_NULL)
    record Limits(@Nullable Long iops, @Nullable Long bytesPerSecond) {}

    record LogRecord(List<List<Extent>> copies, long firstPage) {}

    @JsonInclude(JsonInclude.Include.NON_NULL)
    record Member(UUID disk, long dataOffsetBytes, long dataBytes, @Nullable JsonNode state,
            @Nullable SuccessorRecord successor) implements Derived.Member {}

    enum CacheMode { @JsonProperty("write-through") WRITE_THROUGH, @JsonProperty("write-back") WRITE_BACK }

    record Origin(int map, int era) {}

    record RaidGroup(int id, UUID stamp, String raid, long stripBytes, List<Member> members, DamageRecord damage,
            long addedRows, long regionRows, List<Zone> zones) {}

    @JsonInclude(JsonInclude.Include.NON_NULL)
    record Role(@Nullable Catalog pool, @Nullable SsdLabel cache, @Nullable SharedLabel shared,
            @Nullable VirtualDiskRecord adopted, @Nullable ImageRecord image, @Nullable Witness witness) {
        @JsonCreator(mode = JsonCreator.Mode.PROPERTIES)
        public Role {}

        @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
        static Role withoutData(String word) {
            return new Role(null, null, null, null, null, null);
        }
    }

    @JsonInclude(JsonInclude.Include.NON_NULL)
    record Share(UUID sharedCache, @Nullable Long minBytes, @Nullable Long maxBytes) implements Derived.Share {}

    @JsonInclude(JsonInclude.Include.NON_NULL)
    record SharedLabel(SharedRecord cache, List<SliceRecord> slices, @Nullable GrainTableRecord table) {}

    @JsonInclude(JsonInclude.Include.NON_NULL)
    record SharedRecord(UUID id, String name, long revision, boolean mirror, long extentBytes, int extents,
            List<UUID> disks, @Nullable UUID convertedFrom) implements Derived.SharedRecord {}

    record SideRecord(UUID disk, boolean trusted) {}

    @JsonInclude(JsonInclude.Include.NON_NULL)
    record SliceRecord(UUID virtualDisk, String name, @Nullable Integer number, List<Integer> extents) {
        public SliceRecord {
            extents = Objects.requireNonNullElse(extents, List.of());
        }
    }

    @JsonInclude(JsonInclude.Include.NON_NULL)
    record SnapshotRecord(UUID id, String name, String kind, long createdAt, long sizeBytes, int era, int map,
            SnapshotState state, @Nullable Long lockedUntil, Boolean hasLoss) {
        public SnapshotRecord {
            state = Objects.requireNonNullElse(state, SnapshotState.READY);
            hasLoss = Objects.requireNonNullElse(hasLoss, false);
        }
    }

    enum SnapshotState { @JsonProperty("taking") TAKING, @JsonProperty("ready") READY,
            @JsonProperty("deleted") DELETED }

    @JsonInclude(JsonInclude.Include.NON_NULL)
    record SsdLabel(CacheOwner owner, CacheRecord cache, @Nullable StateCopy state) {}

    @JsonInclude(JsonInclude.Include.NON_NULL)
    record StateCopy(long sizeBytes, Adoption adoption, String reservations, @Nullable Limits limits, boolean isAhead) {}

    record SuccessorRecord(UUID disk, long copiedBytes) {}

    @JsonInclude(JsonInclude.Include.NON_NULL)
    record VirtualDiskRecord(UUID id, String name, long sizeBytes, List<Extent> extents, @Nullable CacheRecord cache,
            @Nullable String reservations, @Nullable Adoption adoption, @Nullable Integer map, Boolean thin,
            @Nullable Long reservedBytes, @Nullable String export, Boolean isArriving, @Nullable UUID movedTo,
            @Nullable HistoryRecord history, @Nullable String schedule, @Nullable String replica,
            @Nullable Limits limits) {
        public VirtualDiskRecord {
            thin = Objects.requireNonNullElse(thin, false);
            isArriving = Objects.requireNonNullElse(isArriving, false);
        }
    }

    record Witness(UUID pool, long leastRevision, long reservedRevision) {}

    @JsonInclude(JsonInclude.Include.NON_NULL)
    record Zone(long address, long offsetBytes, long lengthBytes, JsonNode blankMapPages,
            @Nullable ChecksumTable checksumTable) {}
}
