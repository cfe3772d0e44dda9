package io.hotblock.hosts.nbd;

import io.hotblock.engine.Reply.SnapshotStatus;
import io.hotblock.hosts.export.NbdExports;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a host can learn by block status: where the holes are, or what has changed {@code since} an older snapshot. The
 * second is a dirty bitmap as QEMU's docs/interop/nbd describes it.
 */
record MetaContext(@Nullable SnapshotStatus since) {
    static final int MAX_SELECTED = 16;

    private static final String BITMAPS = "qemu:dirty-bitmap:";
    private static final List<String> WILDCARDS = List.of("base:", "qemu:", BITMAPS);

    private static final int STATE_HOLE = 1;
    private static final int STATE_ZERO = 2;
    private static final int STATE_DIRTY = 1;

    /** No query lists all. Wildcards reach only the nearest snapshots. */
    static List<MetaContext> listed(List<SnapshotStatus> older, List<String> queries) {
        List<String> prefixes = queries.isEmpty()
                ? WILDCARDS
                : WILDCARDS.stream().filter(queries::contains).toList();
        var nearest = older.subList(Math.max(0, older.size() - NbdExports.MAX_LISTED_SNAPSHOTS), older.size());
        Stream<MetaContext> matched =
                all(nearest).filter(context -> prefixes.stream().anyMatch(context.name()::startsWith));
        return Stream.concat(matched, selected(older, queries).stream())
                .distinct()
                .toList();
    }

    static List<MetaContext> selected(List<SnapshotStatus> older, List<String> queries) {
        var names = Set.copyOf(queries);
        return all(older).filter(context -> names.contains(context.name())).toList();
    }

    private static Stream<MetaContext> all(List<SnapshotStatus> older) {
        return Stream.concat(Stream.of(new MetaContext(null)), older.stream().map(MetaContext::new));
    }

    String name() {
        return since == null ? "base:allocation" : BITMAPS + since.name();
    }

    /** The engine calls what has not changed a hole. */
    int flags(boolean hole) {
        if (since == null) {
            return hole ? STATE_HOLE | STATE_ZERO : 0;
        }
        return hole ? 0 : STATE_DIRTY;
    }
}
