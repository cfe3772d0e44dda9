package io.hotblock.storage.imports;

import io.hotblock.engine.Format.CacheMode;
import io.hotblock.engine.Format.CacheRecord;
import io.hotblock.engine.Format.Catalog;
import io.hotblock.engine.Format.SharedRecord;
import io.hotblock.engine.Format.VirtualDiskRecord;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.pool.Catalogs;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** What could be imported, as the API shows it. */
record Imports(List<FoundPool> pools, List<FoundAdoptedDisk> adopted, List<FoundSharedCache> sharedCaches) {

    record FoundSharedCache(
            UUID id,
            String name,
            boolean mirror,
            List<FoundDisk> disks,
            List<String> virtualDisks,
            boolean importable,
            @Nullable String reason) {}

    /** {@code raid} is that of its first group, and {@code disks} are those of all. */
    record FoundPool(
            UUID id,
            String name,
            String raid,
            List<FoundGroup> groups,
            List<FoundDisk> disks,
            List<FoundVirtualDisk> virtualDisks,
            boolean needsConfirmation,
            boolean importable,
            @Nullable String reason) {}

    record FoundGroup(int id, String raid, List<FoundDisk> disks) {}

    record FoundVirtualDisk(
            String name,
            long sizeBytes,
            boolean thin,
            @Nullable FoundCache cache) {}

    record FoundAdoptedDisk(
            UUID id,
            String name,
            long sizeBytes,
            @Nullable String lastPath,
            boolean hasStateFile,
            @Nullable FoundCache cache,
            boolean importable,
            @Nullable String reason) {}

    record FoundCache(String ioType, CacheMode mode, boolean mayBeDirty, List<FoundDisk> disks) {}

    /** The path is null if the disk was not found. */
    record FoundDisk(UUID id, @Nullable String path) {}

    static Imports of(LabelScanResult found) {
        return new Imports(
                found.pools().stream().map(Imports::pool).toList(),
                found.adopted().stream().map(Imports::adopted).toList(),
                found.sharedCaches().stream().map(Imports::shared).toList());
    }

    private static FoundSharedCache shared(LabelScanResult.Shared shared) {
        SharedRecord cache = shared.cache();
        return new FoundSharedCache(
                cache.id(),
                cache.name(),
                cache.mirror(),
                disks(cache.disks(), shared.paths()),
                shared.virtualDisks(),
                shared.obstacle() == null,
                reason(shared.obstacle()));
    }

    private static FoundPool pool(LabelScanResult.Pool pool) {
        Catalog catalog = pool.catalog();
        List<FoundGroup> groups = Catalogs.groupsInUse(catalog).stream()
                .map(group ->
                        new FoundGroup(group.id(), group.raid(), disks(Catalogs.disksOf(List.of(group)), pool.paths())))
                .toList();
        return new FoundPool(
                catalog.id(),
                catalog.name(),
                groups.isEmpty() ? "" : groups.get(0).raid(),
                groups,
                disks(pool.members(), pool.paths()),
                Catalogs.virtualDisks(catalog).stream()
                        .map(disk -> new FoundVirtualDisk(
                                disk.name(), disk.sizeBytes(), disk.thin(), cache(disk.cache(), true, pool.paths())))
                        .toList(),
                pool.obstacle() == null && !pool.absent().isEmpty(),
                pool.obstacle() == null,
                reason(pool.obstacle()));
    }

    private static FoundAdoptedDisk adopted(LabelScanResult.Adopted adopted) {
        VirtualDiskRecord label = adopted.label();
        return new FoundAdoptedDisk(
                label.id(),
                label.name(),
                label.sizeBytes(),
                adopted.lastPath(),
                adopted.hasStateFile(),
                cache(label.cache(), adopted.hasStateFile(), adopted.paths()),
                adopted.obstacle() == null,
                reason(adopted.obstacle()));
    }

    private static FoundCache cache(CacheRecord cache, boolean hasDirtyMaps, Map<UUID, String> paths) {
        if (cache == null) {
            return null;
        }
        return new FoundCache(
                cache.settings().ioType(),
                cache.settings().mode(),
                hasDirtyMaps ? cache.hasDirtyRegions() : cache.settings().writesBack(),
                disks(cache.disks(), paths));
    }

    private static List<FoundDisk> disks(List<UUID> ids, Map<UUID, String> paths) {
        return ids.stream().map(id -> new FoundDisk(id, paths.get(id))).toList();
    }

    private static String reason(Refusal obstacle) {
        return obstacle == null ? null : obstacle.detail();
    }
}
