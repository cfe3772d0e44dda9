package io.hotblock.caching.shared;

import io.hotblock.engine.DiskState;
import io.hotblock.engine.EngineState;
import io.hotblock.engine.Reply.DiskStatus;
import io.hotblock.engine.Reply.Health;
import io.hotblock.engine.Reply.SharedCacheStatus;
import io.hotblock.storage.disk.DiskView;
import io.hotblock.storage.disk.Disks;
import java.util.List;
import java.util.UUID;
import org.springframework.stereotype.Component;

/** Says how a shared cache is, and why. */
@Component
public class SharedCacheHealth {
    private final SharedCacheReconciler reconciler;
    private final Disks disks;

    /** The error is null while it is online. */
    public record Condition(Health state, String error, List<UUID> failedDisks, boolean lacksSpace) {}

    SharedCacheHealth(SharedCacheReconciler reconciler, Disks disks) {
        this.reconciler = reconciler;
        this.disks = disks;
    }

    public Condition of(SharedCache cache, EngineState engineState) {
        SharedCacheStatus status = engineState.sharedCaches().get(cache.id());
        if (status == null) {
            return new Condition(Health.OFFLINE, reconciler.whyClosed(cache.id()), List.of(), false);
        }
        List<DiskView> out = cache.disks().stream()
                .flatMap(id -> disks.find(id).stream())
                .map(ssd -> disks.view(ssd, engineState))
                .filter(ssd -> ssd.state() != DiskState.ONLINE)
                .toList();
        if (out.isEmpty()) {
            return new Condition(
                    status.state(),
                    status.state() == Health.ONLINE ? null : "Its SSDs are being taken back.",
                    List.of(),
                    false);
        }
        DiskView first = out.get(0);
        return new Condition(
                status.state() == Health.OFFLINE || out.size() == cache.disks().size()
                        ? Health.OFFLINE
                        : Health.DEGRADED,
                "The SSD %s %s. %s"
                        .formatted(
                                first.path(),
                                first.state() == DiskState.MISSING ? "is missing" : "is out",
                                first.error()),
                out.stream().map(DiskView::id).toList(),
                status.disks().stream().anyMatch(DiskStatus::lacksSpace));
    }
}
