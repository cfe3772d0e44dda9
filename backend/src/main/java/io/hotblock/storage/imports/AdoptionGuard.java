package io.hotblock.storage.imports;

import io.hotblock.engine.Format.VirtualDiskRecord;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.DiskAdopting;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** Keeps a disk from being adopted without the write-back cache that may hold its newest data. */
@Component
class AdoptionGuard {
    private final LabelScan scan;
    private final LabelReader reader;

    AdoptionGuard(LabelScan scan, LabelReader reader) {
        this.scan = scan;
        this.reader = reader;
    }

    @EventListener
    void on(DiskAdopting event) {
        Disk disk = event.disk();
        for (LabelScanResult.Adopted earlier : scan.take().adopted()) {
            if (earlier.isWriteBack() && mayHaveBeen(disk, earlier)) {
                String reason = "was virtual disk \"%s\", whose write-back cache on %s may hold newer data. Import it "
                        + "to get that too. If those SSDs are out of date, disconnect or reuse them.";
                throw disk.refusal(
                                "import-required",
                                reason.formatted(
                                        earlier.label().name(),
                                        String.join(", ", earlier.paths().values())))
                        .hint("Send POST /imports.")
                        .with("adopted", earlier.label().id())
                        .onField("adoptDisk");
            }
        }
    }

    private boolean mayHaveBeen(Disk disk, LabelScanResult.Adopted earlier) {
        VirtualDiskRecord label = earlier.label();
        if (disk.sizeBytes() < label.sizeBytes()) {
            return false;
        }
        return (disk.path().equals(earlier.lastPath()) && disk.sizeBytes() == label.sizeBytes())
                || reader.compare(disk.path(), label.adoption())
                        .filter(found -> found.isSameHardware() || (found.isPlausible() && found.matching() > 0))
                        .isPresent();
    }
}
