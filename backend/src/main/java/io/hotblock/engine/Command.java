package io.hotblock.engine;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import java.util.UUID;
import tools.jackson.databind.JsonNode;

/** The engine's control commands. {@code protocol/command.rs} says what each one does. */
public sealed interface Command {
    /** A command goes by the name of its record. */
    @JsonProperty("command")
    default String command() {
        String name = getClass().getSimpleName();
        return Character.toLowerCase(name.charAt(0)) + name.substring(1);
    }

    /** A disk, and where it is today. The path of a missing cache member is empty. */
    record DiskRef(
            UUID id,
            String path,
            @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean simulated,
            @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean hosted) {
        public DiskRef(UUID id, String path, boolean simulated) {
            this(id, path, simulated, false);
        }
    }

    /** Exactly one of the three is set. */
    @JsonInclude(JsonInclude.Include.NON_NULL)
    record Backing(UUID pool, Adopted adopted, Rbd rbd) {
        public Backing(UUID pool, Adopted adopted) {
            this(pool, adopted, null);
        }
    }

    record Rbd(
            String config,
            String user,
            String pool,
            String image,
            String name,
            boolean exclusive,
            String stateFile,
            Claim claim) {}

    /** How far the engine may go to get an RBD image's lock. */
    enum Claim {
        @JsonProperty("resume")
        RESUME,
        @JsonProperty("take")
        TAKE,
        @JsonProperty("takeOver")
        TAKE_OVER;

        public static Claim asked(Boolean takeOver) {
            return Boolean.TRUE.equals(takeOver) ? TAKE_OVER : TAKE;
        }
    }

    record Adopted(
            DiskRef disk,
            String hardwareId,
            String name,
            boolean exclusive,
            String stateFile,
            @JsonProperty("import") boolean imports,
            boolean confirmed) {}

    record Status() implements Command {}

    record IoTypes() implements Command {}

    record ProbeDisk(String path) implements Command {}

    record InspectDisk(String path, boolean journal) implements Command {}

    record CompareDisk(String path, String hardwareId, JsonNode fingerprint) implements Command {}

    record ReleaseDisk(String path, UUID owner) implements Command {}

    record ClearSsd(DiskRef disk, UUID owner, List<UUID> tenants, long fromBytes) implements Command {}

    record CreatePool(UUID id, String name, String raid, List<DiskRef> disks, boolean wipe, String stateFile)
            implements Command {}

    record OpenPool(UUID id, List<DiskRef> disks, String stateFile, boolean acceptOlder) implements Command {}

    record CheckPool(UUID id) implements Command {}

    record ReplacePoolDisk(
            UUID pool, UUID old, @JsonProperty("new") DiskRef replacement, boolean wipe) implements Command {}

    record ScrubPool(UUID id, double fromProgress) implements Command {}

    record DistrustPoolDisk(UUID pool, UUID disk) implements Command {}

    record CancelScrub(UUID id) implements Command {}

    record ClosePool(UUID id) implements Command {}

    record DeletePool(UUID id) implements Command {}

    record CreateVirtualDisk(UUID id, UUID pool, String name, long sizeBytes) implements Command {}

    record OpenVirtualDisk(UUID id, Backing backing, List<DiskRef> ssds) implements Command {}

    record GrowVirtualDisk(UUID id, long sizeBytes) implements Command {}

    record SetReservations(UUID virtualDisk, String text) implements Command {}

    record Reservations(UUID virtualDisk) implements Command {}

    record CloseVirtualDisk(UUID id) implements Command {}

    record DeleteVirtualDisk(UUID id, UUID pool) implements Command {}

    /** Only a share of a shared cache needs {@code virtualDisk}. */
    @JsonInclude(JsonInclude.Include.NON_NULL)
    record PlanCache(CacheSettings settings, List<Long> ssdSizesBytes, long virtualDiskBytes, UUID virtualDisk)
            implements Command {
        public PlanCache(CacheSettings settings, List<Long> ssdSizesBytes, long virtualDiskBytes) {
            this(settings, ssdSizesBytes, virtualDiskBytes, null);
        }
    }

    record PlanSharedCache(List<Long> ssdSizesBytes, boolean mirror, Long sizeBytes) implements Command {}

    record SetSharedCache(UUID id, String name, List<DiskRef> disks, boolean mirror, Long sizeBytes, boolean wipe)
            implements Command {}

    record OpenSharedCache(UUID id, List<DiskRef> disks) implements Command {}

    record CloseSharedCache(UUID id) implements Command {}

    record DeleteSharedCache(UUID id) implements Command {}

    record LeaveSharedCache(UUID id, UUID virtualDisk) implements Command {}

    /** {@code pins} are for a virtual disk without a cache. One that has a cache keeps its pins. */
    record SetCache(UUID virtualDisk, CacheSettings settings, List<DiskRef> ssds, boolean wipe, List<Extent> pins)
            implements Command {
        public SetCache(UUID virtualDisk, CacheSettings settings, List<DiskRef> ssds, boolean wipe) {
            this(virtualDisk, settings, ssds, wipe, List.of());
        }
    }

    record RemoveCache(UUID virtualDisk) implements Command {}

    record WriteBack(UUID virtualDisk) implements Command {}

    record CancelDrain(UUID virtualDisk) implements Command {}

    record LostRanges(UUID virtualDisk) implements Command {}

    record AcceptLoss(UUID virtualDisk) implements Command {}

    record WarmCache(UUID virtualDisk, Extent range, Long bytesPerSecond) implements Command {}

    record CancelWarming(UUID virtualDisk) implements Command {}

    record SetPins(UUID virtualDisk, List<Extent> pins) implements Command {}

    record LoadedPins(UUID virtualDisk) implements Command {}

    record Advise(UUID virtualDisk, long largestBytes) implements Command {}

    record Statistics(UUID virtualDisk) implements Command {}

    record Totals() implements Command {}

    record HeatMap(UUID virtualDisk) implements Command {}
}
