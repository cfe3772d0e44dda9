package io.hotblock.imports;

import io.hotblock.disk.Disk;
import io.hotblock.engine.Label;
import io.hotblock.virtualdisk.DiskAdopting;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** Keeps a disk from being adopted without the write-back cache that may hold its newest data. */
@Component
class AdoptionGuard {
    private final Survey survey;
    private final LabelReader reader;

    AdoptionGuard(Survey survey, LabelReader reader) {
        this.survey = survey;
        this.reader = reader;
    }

    @EventListener
    void on(DiskAdopting event) {
        Disk disk = event.disk();
        for (Found.Adopted earlier : survey.take().adopted()) {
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

    private boolean mayHaveBeen(Disk disk, Found.Adopted earlier) {
        Label.VirtualDisk label = earlier.label();
        if (disk.sizeBytes() < label.sizeBytes()) {
            return false;
        }
        return (disk.path().equals(earlier.lastPath()) && disk.sizeBytes() == label.sizeBytes())
                || reader.compare(disk.path(), label.adoption())
                        .filter(found -> found.isSameHardware() || (found.isPlausible() && found.matching() > 0))
                        .isPresent();
    }
}
