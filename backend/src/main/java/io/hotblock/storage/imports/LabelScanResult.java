package io.hotblock.storage.imports;

import io.hotblock.engine.Format.Catalog;
import io.hotblock.engine.Format.SharedRecord;
import io.hotblock.engine.Format.VirtualDiskRecord;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.pool.Catalogs;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** What the labels hold that this appliance does not know. */
public record LabelScanResult(List<Pool> pools, List<Adopted> adopted, List<Shared> sharedCaches) {

    /**
     * A shared cache that was found.
     *
     * @param virtualDisks the names of those that have space in it
     * @param obstacle null if it can be imported
     */
    public record Shared(SharedRecord cache, List<String> virtualDisks, Map<UUID, String> paths, Refusal obstacle) {}

    /**
     * A pool that was found.
     *
     * @param paths where its hard disks and its caches' SSDs were found
     * @param obstacle null if it can be imported
     */
    record Pool(Catalog catalog, Map<UUID, String> paths, Refusal obstacle) {
        /** The disks that it needs, in the order of its groups. */
        List<UUID> members() {
            return Catalogs.disksOf(Catalogs.groupsInUse(catalog));
        }

        /** Its members that were not found. */
        List<UUID> absent() {
            return members().stream().filter(disk -> !paths.containsKey(disk)).toList();
        }
    }

    /**
     * An adopted disk that was found.
     *
     * @param label from its state file, or else put together from its SSDs' labels
     * @param lastPath null if no SSD tells it
     * @param paths where its cache's SSDs were found
     * @param obstacle null if it can be imported
     */
    record Adopted(
            VirtualDiskRecord label, String lastPath, boolean hasStateFile, Map<UUID, String> paths, Refusal obstacle) {

        boolean isWriteBack() {
            return label.cache() != null && label.cache().settings().writesBack();
        }
    }
}
