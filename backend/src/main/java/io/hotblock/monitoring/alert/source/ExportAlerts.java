package io.hotblock.monitoring.alert.source;

import io.hotblock.hosts.export.BufferReclaimer;
import io.hotblock.hosts.export.ExportCatalog;
import io.hotblock.hosts.export.ExportRules;
import io.hotblock.hosts.export.HostAccess;
import io.hotblock.monitoring.alert.AlertSource;
import io.hotblock.monitoring.alert.Finding;
import io.hotblock.monitoring.alert.Severity;
import io.hotblock.monitoring.alert.Subject;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.springframework.stereotype.Component;

/** What is wrong with exports and their hosts. */
@Component
public class ExportAlerts implements AlertSource {
    private final VirtualDisks virtualDisks;
    private final HostAccess access;
    private final ExportCatalog catalog;

    ExportAlerts(VirtualDisks virtualDisks, HostAccess access, ExportCatalog catalog) {
        this.virtualDisks = virtualDisks;
        this.access = access;
        this.catalog = catalog;
    }

    @Override
    public List<Finding> findings() {
        List<Finding> findings = new ArrayList<>();
        for (VirtualDisk disk : suspects()) {
            access.rules(disk.id())
                    .filter(rules -> !rules.withheld().isEmpty())
                    .ifPresent(rules -> findings.add(withheld(disk, rules)));
            access.rules(disk.id())
                    .filter(ExportRules::needsSecret)
                    .ifPresent(rules -> findings.add(secretNeeded(disk)));
            catalog.whyUnrecorded(disk.id()).ifPresent(why -> findings.add(unrecorded(disk, why)));
            List<String> stalled = access.connected(disk.id()).stream()
                    .filter(BufferReclaimer::isLongStalled)
                    .map(session -> session.peer().address())
                    .distinct()
                    .toList();
            if (!stalled.isEmpty()) {
                findings.add(stalled(disk, stalled));
            }
        }
        return findings;
    }

    private List<VirtualDisk> suspects() {
        Set<UUID> ids = new HashSet<>(access.flawed());
        ids.addAll(catalog.failed());
        access.connected().stream()
                .filter(BufferReclaimer::isLongStalled)
                .forEach(session -> ids.add(session.export().virtualDiskId()));
        return ids.stream()
                .flatMap(id -> virtualDisks.find(id).stream())
                .sorted(Comparator.comparing(VirtualDisk::name))
                .toList();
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

    private static Finding secretNeeded(VirtualDisk disk) {
        return new Finding(
                "export-needs-secret",
                Severity.CRITICAL,
                subject(disk),
                "The export of virtual disk \"%s\" came back from its pool, which holds no CHAP secret. It lets no host in."
                        .formatted(disk.name()),
                "Save the export with its secrets, or restore a backup that has them.");
    }

    private static Finding unrecorded(VirtualDisk disk, String why) {
        return new Finding(
                "export-not-recorded",
                Severity.WARNING,
                subject(disk),
                Sentences.join(
                        "The last change to the export of virtual disk \"%s\" is in force, but its pool lacks it, so an import would not bring it back."
                                .formatted(disk.name()),
                        why),
                "Bring the pool online. If its labels are full, shorten the export's lists. It is then stored by itself.");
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
