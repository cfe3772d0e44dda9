package io.hotblock.cli;

import static io.hotblock.cli.TerminalFormats.size;

import io.hotblock.cli.client.TerminalText;
import io.hotblock.engine.Reply.MapReport;
import io.hotblock.engine.Reply.VirtualDiskSummary;
import java.util.ArrayList;
import java.util.List;

/** What a check of a pool's map has found, in plain words. */
final class VerificationReport {

    private VerificationReport() {}

    static List<String> of(MapReport report) {
        List<String> lines = new ArrayList<>();
        lines.add("Pool \"%s\": checked %d pages, which map %s."
                .formatted(report.name(), report.checkedPages(), size(report.mappedBytes())));
        for (VirtualDiskSummary disk : report.virtualDisks()) {
            lines.add("  %s \"%s\": %s, and takes %s"
                    .formatted(
                            disk.isArriving() || disk.movedTo() != null ? "Part of the move of" : "Virtual disk",
                            disk.name(),
                            size(disk.sizeBytes()),
                            size(disk.usedBytes())));
        }
        if (report.weakPages() > 0) {
            lines.add("Pages with one bad copy, which the pool mends when it is open: " + report.weakPages());
        }
        if (report.leakedBytes() > 0) {
            lines.add("Written, but owned by nothing: " + size(report.leakedBytes()));
        }
        lines.add(report.faults().isEmpty() ? "The map is sound." : "The map has faults:");
        report.faults().forEach(fault -> lines.add("  " + fault));
        return lines.stream().map(TerminalText::safe).toList();
    }
}
