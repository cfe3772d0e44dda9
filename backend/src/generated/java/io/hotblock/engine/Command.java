package io.hotblock.engine;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import javax.annotation.processing.Generated;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Do not edit. The Rust types of the same names explain the fields. */
@Generated("engine-native/bindings")
public sealed interface Command {
    @JsonInclude(JsonInclude.Include.NON_NULL)
    record AdoptedRef(DiskRef disk, @Nullable String hardwareId, String name, boolean exclusive, String stateFile,
            @JsonProperty("import") Boolean imports, Boolean confirmed) {
        public AdoptedRef {
            imports = Objects.requireNonNullElse(imports, false);
            confirmed = Objects.requireNonNullElse(confirmed, false);
        }
    }

    @JsonInclude(JsonInclude.Include.NON_NULL)
    record Backing(@Nullable UUID pool, @Nullable ImageRef rbd, @Nullable AdoptedRef adopted) {}

    @JsonProperty("command")
    default String command() {
        String name = getClass().getSimpleName();
        return Character.toLowerCase(name.charAt(0)) + name.substring(1);
    }

    record Status() implements Command {}
    record IoTypes() implements Command {}
    record ProbeDisk(String path) implements Command {}
    record InspectDisk(String path, boolean journal) implements Command {}
    record CompareDisk(String path, @Nullable String hardwareId, JsonNode fingerprint) implements Command {}
    record ReleaseDisk(String path, UUID owner) implements Command {}
    record ClearSsd(DiskRef disk, UUID owner, List<UUID> tenants, long fromBytes) implements Command {}
    record CreatePool(UUID id, String name, String raid, List<DiskRef> disks, boolean wipe,
            @Nullable String stateFile) implements Command {}
    record OpenPool(UUID id, List<DiskRef> disks, @Nullable String stateFile, Boolean acceptOlder) implements Command {
        public OpenPool {
            acceptOlder = Objects.requireNonNullElse(acceptOlder, false);
        }
    }
    record CheckPool(UUID id) implements Command {}
    record AddPoolGroup(UUID pool, String raid, List<DiskRef> disks, boolean wipe) implements Command {}
    record PlanRemoval(UUID pool, int group) implements Command {}
    record RemovePoolGroup(UUID pool, int group) implements Command {}
    record CancelRemoval(UUID pool) implements Command {}
    record VerifyPool(UUID id) implements Command {}
    record InspectPool(List<String> paths) implements Command {}
    record ReplacePoolDisk(UUID pool, UUID old, @JsonProperty("new") DiskRef replacement,
            boolean wipe) implements Command {}
    record ScrubPool(UUID id, @Nullable Double fromProgress) implements Command {}
    record DistrustPoolDisk(UUID pool, UUID disk) implements Command {}
    record CancelScrub(UUID id) implements Command {}
    record ClosePool(UUID id) implements Command {}
    record DeletePool(UUID id) implements Command {}
    record CreateVirtualDisk(UUID id, UUID pool, String name, long sizeBytes, Boolean thin,
            @Nullable SnapshotRef cloneOf, @Nullable String replica) implements Command {
        public CreateVirtualDisk {
            thin = Objects.requireNonNullElse(thin, false);
        }
    }
    record OpenVirtualDisk(UUID id, Backing backing, List<DiskRef> ssds,
            @Nullable String sampleFile) implements Command {}
    record HandOverVirtualDisk(UUID id, List<DiskRef> ssds, @Nullable String sampleFile) implements Command {}
    record SetConditions(UUID virtualDisk, boolean seeks, @Nullable Long ratedBytesPerDay) implements Command {}
    record GrowVirtualDisk(UUID id, long sizeBytes) implements Command {}
    record RenameVirtualDisk(UUID id, String name) implements Command {}
    record SetLimits(UUID virtualDisk, Format.Limits limits) implements Command {}
    record SetThin(UUID virtualDisk, boolean thin) implements Command {}
    record MoveVirtualDisk(UUID id, UUID pool, @Nullable Boolean thin) implements Command {}
    record CancelMove(UUID virtualDisk) implements Command {}
    record CompleteMove(UUID id, UUID pool) implements Command {}
    record DropMoveRemains(UUID id, UUID pool) implements Command {}
    record SetExport(UUID pool, UUID virtualDisk, String text) implements Command {}
    record Exports(UUID pool) implements Command {}
    record Export(UUID pool, UUID virtualDisk) implements Command {}
    record SetReservations(UUID virtualDisk, String text) implements Command {}
    record Reservations(UUID virtualDisk) implements Command {}
    record CloseVirtualDisk(UUID id) implements Command {}
    record DeleteVirtualDisk(UUID id, @Nullable UUID pool, @Nullable Long now) implements Command {}
    record TakeSnapshot(List<UUID> virtualDisks, NewSnapshot snapshot) implements Command {}
    record Snapshots(UUID pool, UUID virtualDisk, boolean measure) implements Command {}
    record DeleteSnapshots(UUID virtualDisk, List<UUID> snapshots, long now) implements Command {}
    record LockSnapshot(UUID virtualDisk, UUID snapshot, long until) implements Command {}
    record RollBack(UUID virtualDisk, UUID snapshot, @Nullable NewSnapshot keep) implements Command {}
    record SnapshotChanges(UUID virtualDisk, UUID snapshot, @Nullable UUID since, long fromBytes,
            int limit) implements Command {}
    record OpenSnapshot(UUID virtualDisk, UUID snapshot, @Nullable UUID since) implements Command {}
    record OpenReceiver(UUID virtualDisk) implements Command {}
    record CloseView(int handle) implements Command {}
    record SetReplica(UUID virtualDisk, String text) implements Command {}
    record SetSchedule(UUID virtualDisk, String text) implements Command {}
    record PlanSharedCache(List<Long> ssdSizesBytes, boolean mirror, @Nullable Long sizeBytes) implements Command {}
    record SetSharedCache(UUID id, String name, List<DiskRef> disks, boolean mirror, @Nullable Long sizeBytes,
            boolean wipe) implements Command {}
    record ShareCache(UUID virtualDisk, UUID id, String name, @Nullable Long sizeBytes) implements Command {}
    record OpenSharedCache(UUID id, List<DiskRef> disks) implements Command {}
    record CloseSharedCache(UUID id) implements Command {}
    record DeleteSharedCache(UUID id) implements Command {}
    record LeaveSharedCache(UUID id, UUID virtualDisk) implements Command {}
    record PlanCache(Format.CacheSettings settings, List<Long> ssdSizesBytes, long virtualDiskBytes,
            @Nullable UUID virtualDisk) implements Command {}
    record PlanRaid(List<Long> diskSizesBytes) implements Command {}
    record RaidSurvives(String raid, List<Boolean> usable) implements Command {}
    record PlanPairs(UUID virtualDisk, Format.CacheSettings settings, List<SsdSize> ssds) implements Command {}
    record PlanPins(List<Format.Extent> pins, long blockBytes, long virtualDiskBytes) implements Command {}
    record PlanReplay(Format.CacheSettings settings) implements Command {}
    record SetCache(UUID virtualDisk, Format.CacheSettings settings, List<DiskRef> ssds, boolean wipe,
            List<Format.Extent> pins) implements Command {
        public SetCache {
            pins = Objects.requireNonNullElse(pins, List.of());
        }
    }
    record RemoveCache(UUID virtualDisk) implements Command {}
    record WriteBack(UUID virtualDisk) implements Command {}
    record CancelDrain(UUID virtualDisk) implements Command {}
    record LostRanges(UUID virtualDisk) implements Command {}
    record AcceptLoss(UUID virtualDisk) implements Command {}
    record WarmCache(UUID virtualDisk, Format.Extent range, @Nullable Long bytesPerSecond) implements Command {}
    record CancelWarming(UUID virtualDisk) implements Command {}
    record SetPins(UUID virtualDisk, List<Format.Extent> pins) implements Command {}
    record LoadedPins(UUID virtualDisk) implements Command {}
    record Advise(UUID virtualDisk, long largestBytes) implements Command {}
    record Statistics(UUID virtualDisk) implements Command {}
    record AllStatistics() implements Command {}
    record Totals() implements Command {}
    record RecentTotals() implements Command {}
    record StatusChanges(long since, boolean thorough, List<UUID> named) implements Command {}
    record Contention() implements Command {}
    record HeatMap(UUID virtualDisk) implements Command {}

    record DiskRef(UUID id, String path, Boolean simulated, Boolean hosted, Boolean ssd) {
        public DiskRef {
            simulated = Objects.requireNonNullElse(simulated, false);
            hosted = Objects.requireNonNullElse(hosted, false);
            ssd = Objects.requireNonNullElse(ssd, false);
        }
    }

    enum ImageClaim { @JsonProperty("resume") RESUME, @JsonProperty("take") TAKE, @JsonProperty("takeOver") TAKE_OVER }

    record ImageRef(String config, String user, String pool, String image, String name, boolean exclusive,
            String stateFile, ImageClaim claim) {}

    record NewSnapshot(UUID id, String name, String kind, long createdAt) {}

    record SnapshotRef(UUID virtualDisk, UUID snapshot) {}

    record SsdSize(UUID id, long sizeBytes) {}
}
