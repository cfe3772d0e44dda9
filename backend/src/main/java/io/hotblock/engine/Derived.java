package io.hotblock.engine;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import io.hotblock.engine.Format.CacheMode;
import io.hotblock.engine.Reply.Hardware;
import io.hotblock.engine.Reply.Health;
import io.hotblock.engine.Reply.Likeness;
import io.hotblock.engine.Reply.Replacement;
import io.hotblock.engine.Reply.TenantStatus;
import io.hotblock.engine.Reply.VirtualDiskSummary;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** What follows from the fields of the generated types. Each implements the interface of its name. */
public interface Derived {
    interface MemberState {
        /** Whether its pool or cache does without the disk. */
        default boolean isOut() {
            return this != Reply.MemberState.ONLINE && this != Reply.MemberState.REBUILDING;
        }
    }

    interface DiskStatus {
        String errorCode();

        /** It is a sparse file whose file system is full, which making room cures. */
        default boolean lacksSpace() {
            return "not-enough-space".equals(errorCode());
        }
    }

    interface PoolStatus {
        List<Reply.DiskStatus> disks();

        List<Reply.GroupStatus> groups();

        long freeBytes();

        List<Replacement> replacements();

        List<VirtualDiskSummary> virtualDisks();

        default Optional<Reply.DiskStatus> member(UUID disk) {
            return disks().stream().filter(member -> member.id().equals(disk)).findAny();
        }

        /** The copies that are under way. */
        default List<Replacement> copies() {
            return replacements().stream().filter(copy -> copy.error() == null).toList();
        }

        default Optional<Reply.GroupStatus> group(int id) {
            return groups().stream().filter(group -> group.id() == id).findAny();
        }

        /** What its labels list under this id, which may be only a part of a move. */
        default Optional<VirtualDiskSummary> listing(UUID virtualDisk) {
            return PoolListing.of(virtualDisks()).find(virtualDisk);
        }

        /** Their names. */
        default List<String> clonesOf(UUID virtualDisk) {
            return PoolListing.of(virtualDisks()).clonesOf(virtualDisk);
        }

        /** What only snapshots hold. */
        default long sumOfSnapshotBytes() {
            return PoolListing.of(virtualDisks()).snapshotBytes();
        }

        default Optional<String> nameOf(UUID virtualDisk) {
            return listing(virtualDisk).map(VirtualDiskSummary::name);
        }

        /** The copies and the originals that moves have made or left here. They are no virtual disks. */
        default List<VirtualDiskSummary> partsOfMoves() {
            return PoolListing.of(virtualDisks()).partsOfMoves();
        }

        /** Whether its thin virtual disks could need more than is free. */
        default boolean isOvercommitted() {
            return PoolListing.of(virtualDisks()).mayNeedBytes() > (double) freeBytes();
        }
    }

    interface VirtualDiskStatus {
        Reply.CacheStatus cache();

        Health state();

        boolean needsReopening();

        /** Whether all is well with it and with its cache. */
        default boolean isSound() {
            return state() == Health.ONLINE
                    && !needsReopening()
                    && (cache() == null || (cache().state() == Health.ONLINE && !cache().hasLoss()));
        }

        /** Whether it serves nothing because dirty data is out of reach. */
        default boolean isStranded() {
            return cache() != null && cache().isOutOfReach();
        }
    }

    interface CacheStatus {
        boolean hasLoss();

        Health state();

        /** Whether it has stopped with dirty data that it cannot read. */
        default boolean isOutOfReach() {
            return hasLoss() && state() == Health.OFFLINE;
        }
    }

    interface SharedCacheStatus {
        String name();

        List<Reply.DiskStatus> disks();

        List<Reply.DiskStatus> leaving();

        List<TenantStatus> tenants();

        /** False if it was opened with none of its SSDs, so that the engine knows nothing but its id. */
        default boolean hasLabels() {
            return !name().isEmpty();
        }

        default boolean isWhole() {
            return hasLabels() && members().allMatch(ssd -> ssd.state() == Reply.MemberState.ONLINE);
        }

        /** Null for an SSD that is neither part of it nor leaving it. */
        default Reply.MemberState stateOf(UUID ssd) {
            return members()
                    .filter(member -> member.id().equals(ssd))
                    .map(Reply.DiskStatus::state)
                    .findAny()
                    .orElse(null);
        }

        default boolean hasTenant(UUID virtualDisk) {
            return tenants().stream().anyMatch(tenant -> tenant.id().equals(virtualDisk));
        }

        default Stream<Reply.DiskStatus> members() {
            return Stream.concat(disks().stream(), leaving().stream());
        }
    }

    interface Content {
        String kind();

        UUID diskId();

        default boolean isLabel() {
            return diskId() != null || Reply.Content.UNKNOWN_FORMAT.equals(kind());
        }
    }

    interface Comparison {
        Likeness likeness();

        Hardware hardware();

        default boolean hasSameData() {
            return likeness() == Likeness.SAME;
        }

        default boolean isSameHardware() {
            return hardware() == Hardware.SAME;
        }

        /** Whether it is the adopted disk itself, as far as that can be told: a copy on other hardware is not. */
        default boolean isRecognised() {
            return isSameHardware() || (hasSameData() && hardware() == Hardware.UNKNOWN);
        }
    }

    interface Extent {
        long offsetBytes();

        long lengthBytes();

        static long totalBytes(List<Format.Extent> extents) {
            return extents.stream().mapToLong(Format.Extent::lengthBytes).sum();
        }

        default long endBytes() {
            return offsetBytes() + lengthBytes();
        }
    }

    @JsonIgnoreProperties(ignoreUnknown = true)
    interface CacheSettings {
        int DEFAULT_DIRTY_LIMIT_PERCENT = 50;

        CacheMode mode();

        Boolean mirror();

        Long sizeBytes();

        Format.Share share();

        /** Null for a cache with SSDs of its own. */
        default UUID sharedCache() {
            return share() == null ? null : share().sharedCache();
        }

        default boolean writesBack() {
            return mode() == CacheMode.WRITE_BACK;
        }

        /** Whether dirty data has only one copy. */
        default boolean unprotected() {
            return writesBack() && !mirror();
        }

        default Format.CacheSettings withSize(Long sizeBytes) {
            return with(sizeBytes, mode(), share());
        }

        default Format.CacheSettings withMode(CacheMode mode) {
            return with(sizeBytes(), mode, share());
        }

        default Format.CacheSettings withShare(Format.Share share) {
            return with(sizeBytes(), mode(), share);
        }

        private Format.CacheSettings with(Long sizeBytes, CacheMode mode, Format.Share share) {
            var old = (Format.CacheSettings) this;
            return new Format.CacheSettings(
                    old.ioType(),
                    old.custom(),
                    sizeBytes,
                    old.sequentialBypassBytes(),
                    mode,
                    mirror(),
                    old.dirtyLimitPercent(),
                    old.writeBackBytesPerSecond(),
                    old.wearBudgetBytesPerDay(),
                    share);
        }
    }

    interface Share {
        Long minBytes();

        Long maxBytes();

        default long leastBytes() {
            return Objects.requireNonNullElse(minBytes(), 0L);
        }

        default long mostOf(long capacityBytes) {
            return maxBytes() == null ? capacityBytes : Math.min(maxBytes(), capacityBytes);
        }
    }

    interface Member {
        /** Absent for a current member, else {@code "out"}, {@code {"away": REVISION}} or {@code {"rebuilding": BYTES}}. */
        JsonNode state();

        default boolean isCurrent() {
            return state() == null || state().isNull();
        }

        default boolean isOut() {
            return !isCurrent() && !state().has("rebuilding");
        }

        default long rebuiltBytes() {
            return state().required("rebuilding").asLong();
        }
    }

    interface Label {
        UUID disk();

        long sizeBytes();

        /** The label that this shared SSD would have if it were the tenant's own. */
        default Format.Label asSeenBy(Format.SsdLabel tenant) {
            return new Format.Label(disk(), sizeBytes(), new Format.Role(null, tenant, null, null, null, null));
        }
    }

    interface SharedRecord {
        long extentBytes();

        int extents();

        default long bytesPerSsd() {
            return extentBytes() * extents();
        }
    }

    interface CacheRecord {
        List<Format.GroupRecord> groups();

        default boolean hasDirtyRegions() {
            return groups().stream()
                    .flatMap(group -> group.dirty().bits().stream())
                    .anyMatch(word -> word.signum() != 0);
        }

        default List<UUID> disks() {
            return groups().stream()
                    .flatMap(group -> group.presentSides().stream())
                    .map(Format.SideRecord::disk)
                    .toList();
        }
    }

    interface GroupRecord {
        /** A place that no SSD takes is null. */
        List<Format.SideRecord> sides();

        default List<Format.SideRecord> presentSides() {
            return sides().stream().filter(Objects::nonNull).toList();
        }
    }
}
