package io.hotblock.health;

import io.hotblock.disk.DiskEvents.DiskUnregistered;
import io.hotblock.upkeep.Records;
import java.util.Optional;
import java.util.UUID;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** Each disk's last surface scan and qualification. */
@Component
class TestResults {
    private final DiskNotes<SurfaceScan> scans;
    private final DiskNotes<Qualification> qualifications;

    TestResults(Records records) {
        scans = new DiskNotes<>(records, "surface scan", SurfaceScan.class);
        qualifications = new DiskNotes<>(records, "qualification", Qualification.class);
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
