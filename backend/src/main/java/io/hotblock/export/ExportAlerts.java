package io.hotblock.export;

import io.hotblock.alert.AlertSource;
import io.hotblock.alert.Finding;
import io.hotblock.alert.Severity;
import io.hotblock.alert.Subject;
import io.hotblock.virtualdisk.VirtualDisk;
import io.hotblock.virtualdisk.VirtualDisks;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.springframework.stereotype.Component;

/** What is wrong with exports and their hosts. */
@Component
class ExportAlerts implements AlertSource {
    private final VirtualDisks virtualDisks;
    private final Gate gate;

    ExportAlerts(VirtualDisks virtualDisks, Gate gate) {
        this.virtualDisks = virtualDisks;
        this.gate = gate;
    }

    @Override
    public List<Finding> findings() {
        List<Finding> findings = new ArrayList<>();
        for (VirtualDisk disk : virtualDisks.all()) {
            gate.rules(disk.id())
                    .filter(rules -> !rules.withheld().isEmpty())
                    .ifPresent(rules -> findings.add(withheld(disk, rules)));
            List<String> stalled = gate.connected(disk.id()).stream()
                    .filter(MemoryWatch::isLongStalled)
                    .map(session -> session.peer().address())
                    .distinct()
                    .toList();
            if (!stalled.isEmpty()) {
                findings.add(stalled(disk, stalled));
            }
        }
        return findings;
    }

    @Override
    public Duration warmUp() {
        return Duration.ZERO;
    }

    private static Finding withheld(VirtualDisk disk, ExportRules rules) {
        return new Finding(
                "export-unguarded",
                Severity.WARNING,
                subject(disk),
                "Virtual disk %s is no longer served over one of its protocols: %s, which its export has."
                        .formatted(disk.name(), rules.whyWithheld()),
                "Move those hosts to iSCSI and save the export again, or export it without CHAP and initiator names.");
    }

    private static Finding stalled(VirtualDisk disk, List<String> hosts) {
        return new Finding(
                "host-stalled",
                Severity.WARNING,
                subject(disk),
                "On virtual disk %s, %s stopped reading replies or sending data in the middle of requests."
                        .formatted(disk.name(), String.join(" and ", hosts)),
                "Check the host and its network. It is disconnected if other hosts need the memory that it holds.");
    }

    private static Subject subject(VirtualDisk disk) {
        return Subject.of(Subject.Type.VIRTUAL_DISK, disk.id(), disk.name());
    }
}
