package io.hotblock.imports;

import io.hotblock.engine.Label;
import io.hotblock.problem.Refusal;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** What the labels hold that this appliance does not know. */
record Found(List<Pool> pools, List<Adopted> adopted, List<Shared> sharedCaches) {

    /**
     * @param virtualDisks the names of those that have space in it
     * @param obstacle null if it can be imported
     */
    record Shared(Label.SharedCache cache, List<String> virtualDisks, Map<UUID, String> paths, Refusal obstacle) {}

    /**
     * @param paths where its hard disks and its caches' SSDs were found
     * @param obstacle null if it can be imported
     */
    record Pool(Label.Catalog catalog, Map<UUID, String> paths, Refusal obstacle) {
        /** Its members that were not found. */
        List<UUID> absent() {
            return catalog.members().stream()
                    .map(Label.Member::disk)
                    .filter(disk -> !paths.containsKey(disk))
                    .toList();
        }
    }

    /**
     * @param label from its state file, or else put together from its SSDs' labels
     * @param lastPath null if no SSD tells it
     * @param paths where its cache's SSDs were found
     * @param obstacle null if it can be imported
     */
    record Adopted(
            Label.VirtualDisk label, String lastPath, boolean hasStateFile, Map<UUID, String> paths, Refusal obstacle) {

        boolean isWriteBack() {
            return label.cache() != null && label.cache().settings().writesBack();
        }
    }
}
