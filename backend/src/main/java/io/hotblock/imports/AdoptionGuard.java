package io.hotblock.imports;

import io.hotblock.disk.Disk;
import io.hotblock.virtualdisk.DiskAdopting;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** Keeps a disk from being adopted without the write-back cache that may hold its newest data. */
@Component
class AdoptionGuard {
    private final Survey survey;

    AdoptionGuard(Survey survey) {
        this.survey = survey;
    }

    @EventListener
    void on(DiskAdopting event) {
        Disk disk = event.disk();
        for (Found.Adopted earlier : survey.take().adopted()) {
            if (earlier.isWriteBack()
                    && disk.path().equals(earlier.lastPath())
                    && disk.sizeBytes() == earlier.label().sizeBytes()) {
                String reason = "was virtual disk \"%s\", whose write-back cache on %s may hold newer data. Import it "
                        + "(POST /imports) to get that too. If those SSDs are out of date, disconnect or reuse them.";
                throw disk.refusal(
                                "import-required",
                                reason.formatted(
                                        earlier.label().name(),
                                        String.join(", ", earlier.paths().values())))
                        .with("adopted", earlier.label().id())
                        .onField("adoptDisk");
            }
        }
    }
}
