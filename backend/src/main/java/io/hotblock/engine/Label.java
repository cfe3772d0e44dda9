package io.hotblock.engine;

import com.fasterxml.jackson.annotation.JsonCreator;
import java.math.BigInteger;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import tools.jackson.databind.JsonNode;

/** What a disk or a state file says that it is. The {@code format} crate explains the fields. */
public record Label(UUID disk, long sizeBytes, Role role) {

    /** The label that this shared SSD would have if it were the tenant's own. */
    public Label asSeenBy(Ssd tenant) {
        return new Label(disk, sizeBytes, new Role(null, tenant, null, null, null, null));
    }

    /** One of these is set, or none for a disk that was released. */
    public record Role(Catalog pool, Ssd cache, VirtualDisk adopted, Image image, SharedSsd shared, Witness witness) {
        @JsonCreator(mode = JsonCreator.Mode.PROPERTIES)
        public Role {}

        /** A role without content is a bare word. */
        @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
        public static Role named(String word) {
            return new Role(null, null, null, null, null, null);
        }
    }

    public record Catalog(
            UUID id, String name, long revision, String raid, List<Member> members, List<VirtualDisk> virtualDisks) {}

    /** {@code state} is absent for a current member, else {@code "out"}, {@code {"away": REVISION}} or {@code {"rebuilding": BYTES}}. */
    public record Member(UUID disk, long dataBytes, JsonNode state) {
        public boolean isCurrent() {
            return state == null || state.isNull();
        }

        public boolean isOut() {
            return !isCurrent() && !state.has("rebuilding");
        }

        public long rebuiltBytes() {
            return state.required("rebuilding").asLong();
        }
    }

    /** What a pool's state file holds. */
    public record Witness(UUID pool, long leastRevision) {}

    public record VirtualDisk(UUID id, String name, long sizeBytes, Cache cache, Adoption adoption) {}

    /** Only the engine reads the fingerprint. */
    public record Adoption(long revision, JsonNode fingerprint) {}

    public record StateCopy(long sizeBytes, Adoption adoption) {}

    public record Image(VirtualDisk virtualDisk) {}

    /** Its copy of the cache has no dirty maps. Only an adopted disk's has a {@code state}. */
    public record Ssd(Owner owner, Cache cache, StateCopy state) {}

    public record SharedSsd(SharedCache cache, List<Slice> slices) {}

    public record SharedCache(
            UUID id, String name, long revision, boolean mirror, long extentBytes, long extents, List<UUID> disks) {
        public long bytesPerSsd() {
            return extentBytes * extents;
        }
    }

    public record Slice(UUID virtualDisk, String name, List<Long> extents) {}

    public record Owner(UUID virtualDisk, String name, AdoptedDisk adopted) {}

    public record AdoptedDisk(String path, long sizeBytes) {}

    public record Cache(UUID id, long revision, CacheSettings settings, List<Group> groups) {
        public boolean hasDirtyRegions() {
            return groups.stream()
                    .flatMap(group -> group.dirty().bits().stream())
                    .anyMatch(word -> word.signum() != 0);
        }

        public List<UUID> disks() {
            return groups.stream()
                    .flatMap(group -> group.presentSides().stream())
                    .map(Side::disk)
                    .toList();
        }
    }

    /** A place in {@code sides} that no SSD takes is null. */
    public record Group(long ssdBytes, List<Side> sides, DirtyMap dirty) {
        public List<Side> presentSides() {
            return sides.stream().filter(Objects::nonNull).toList();
        }
    }

    public record Side(UUID disk, boolean trusted) {}

    public record DirtyMap(List<BigInteger> bits) {}
}
