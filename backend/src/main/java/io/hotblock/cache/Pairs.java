package io.hotblock.cache;

import io.hotblock.disk.Disk;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;

/** Foresees how the engine will pair a cache's own SSDs. */
final class Pairs {
    private Pairs() {}

    /**
     * Lists partners side by side. Pairs that stay are kept, a side that loses its partner takes the smallest newcomer
     * that is large enough, and the rest pair up by size.
     */
    static List<Disk> inOrder(List<Disk> ssds, List<List<UUID>> standing) {
        List<Disk> rest = new ArrayList<>(ssds);
        rest.sort(Comparator.comparingLong(Disk::sizeBytes));
        List<Disk> ordered = new ArrayList<>();
        List<Disk> widowed = new ArrayList<>();
        for (List<UUID> group : standing) {
            List<Disk> staying =
                    rest.stream().filter(ssd -> group.contains(ssd.id())).toList();
            (staying.size() == 2 ? ordered : widowed).addAll(staying);
        }
        rest.removeAll(ordered);
        for (Disk side : widowed) {
            rest.stream()
                    .filter(ssd -> !widowed.contains(ssd) && ssd.sizeBytes() >= side.sizeBytes())
                    .findFirst()
                    .ifPresent(partner -> {
                        ordered.addAll(List.of(side, partner));
                        rest.removeAll(List.of(side, partner));
                    });
        }
        ordered.addAll(rest);
        return ordered;
    }
}
