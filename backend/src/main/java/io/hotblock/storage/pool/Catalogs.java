package io.hotblock.storage.pool;

import io.hotblock.engine.Format.Catalog;
import io.hotblock.engine.Format.Member;
import io.hotblock.engine.Format.RaidGroup;
import io.hotblock.engine.Format.VirtualDiskRecord;
import java.util.List;
import java.util.UUID;

/** What follows from a pool's catalog, as a label has it. */
public final class Catalogs {

    private Catalogs() {}

    /** Those that the pool needs. A group without zones is joining or leaving, and holds nothing. */
    public static List<RaidGroup> groupsInUse(Catalog catalog) {
        return catalog.groups().stream()
                .filter(group -> !group.zones().isEmpty())
                .toList();
    }

    public static List<UUID> disksOf(List<RaidGroup> groups) {
        return groups.stream()
                .flatMap(group -> group.members().stream())
                .map(Member::disk)
                .toList();
    }

    /** Without the copies and the originals that moves have made or left. */
    public static List<VirtualDiskRecord> virtualDisks(Catalog catalog) {
        return catalog.virtualDisks().stream()
                .filter(disk -> !disk.isArriving() && disk.movedTo() == null)
                .toList();
    }
}
