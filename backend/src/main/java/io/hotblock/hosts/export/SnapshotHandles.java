package io.hotblock.hosts.export;

import io.hotblock.engine.Command;
import io.hotblock.engine.EngineView;
import io.hotblock.engine.Reply.SnapshotStatus;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The engine's handles for a session on a snapshot: one for its data, and one for each older snapshot that it compares. */
final class SnapshotHandles {
    private final UUID snapshot;
    private final CompletableFuture<EngineView> data;
    private final Map<UUID, CompletableFuture<EngineView>> changes = new HashMap<>();

    /** Starts to open them. Whatever comes of that, the caller must {@link #close} them. */
    SnapshotHandles(ExportInfo export, List<SnapshotStatus> older) {
        snapshot = export.snapshot().id();
        data = open(export, null);
        older.forEach(since -> changes.computeIfAbsent(since.id(), id -> open(export, id)));
    }

    CompletableFuture<Void> opened() {
        return CompletableFuture.allOf(all().toArray(CompletableFuture<?>[]::new));
    }

    /** Once they are {@link #opened}. */
    int handle(@Nullable UUID since) {
        return (since == null ? data : changes.get(since)).join().handle().handle();
    }

    boolean needsAnyOf(Collection<UUID> snapshots) {
        return snapshots.stream().anyMatch(id -> id.equals(snapshot) || changes.containsKey(id));
    }

    void close() {
        for (CompletableFuture<EngineView> view : all()) {
            var unused = view.thenAccept(EngineView::close);
        }
    }

    private CompletableFuture<EngineView> open(ExportInfo export, @Nullable UUID since) {
        return EngineView.startOpening(
                export.binding(), new Command.OpenSnapshot(export.virtualDiskId(), snapshot, since));
    }

    private List<CompletableFuture<EngineView>> all() {
        List<CompletableFuture<EngineView>> all = new ArrayList<>(changes.values());
        all.add(data);
        return all;
    }
}
