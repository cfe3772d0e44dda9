package io.hotblock.monitoring.health;

import io.hotblock.platform.store.ConfigTables;
import io.hotblock.storage.disk.DiskEvents.DiskUnregistered;
import java.util.Optional;
import java.util.UUID;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** Each disk's last surface scan and qualification. */
@Component
class TestResults {
    private final PerDiskRecords<SurfaceScan> scans;
    private final PerDiskRecords<Qualification> qualifications;

    TestResults(ConfigTables tables) {
        scans = new PerDiskRecords<>(tables, "surface scan", SurfaceScan.class);
        qualifications = new PerDiskRecords<>(tables, "qualification", Qualification.class);
    }

    Optional<SurfaceScan> scan(UUID disk) {
        return scans.of(disk);
    }

    Optional<Qualification> qualification(UUID disk) {
        return qualifications.of(disk);
    }

    void keep(UUID disk, SurfaceScan scan) {
        scans.keep(disk, scan);
    }

    void keep(UUID disk, Qualification qualification) {
        qualifications.keep(disk, qualification);
    }

    @EventListener
    void forget(DiskUnregistered event) {
        scans.remove(event.id());
        qualifications.remove(event.id());
    }
}
