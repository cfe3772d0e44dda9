package io.hotblock.hosts.export;

import io.hotblock.platform.backup.BackupPart;
import io.hotblock.platform.backup.Restoration;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.settings.NameRules;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDiskNames;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Pattern;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/**
 * Exports, with their CHAP secrets. A restore leaves no host a way in that the backup lacks, except that an export
 * which an import has brought back from its pool, and which is newer than the backup, stays as the pool has it.
 */
@Component
@Order(50)
class ExportBackup implements BackupPart<ExportBackup.Saved> {
    private static final String NEWER_IN_POOL =
            "It was changed after this backup, and stays as its pool has it. Change it by hand if need be.";

    private final VirtualDisks virtualDisks;
    private final ExportService service;

    private final Exports exports;
    private final ExportCatalog catalog;
    private final VirtualDiskNames names;

    /** @param durableByDefault null in backups from when only iSCSI's writes were */
    record Saved(
            @NotNull List<@NotNull @Valid SavedExport> exports,
            @Nullable Boolean durableByDefault) {}

    /** The last three are null in backups from before pools held exports. */
    record SavedExport(
            @NotNull UUID id,
            @NotNull String name,
            long sizeBytes,
            boolean carved,
            @NotNull @Valid ExportRequest rules,
            @Nullable @Pattern(regexp = NameRules.PATTERN) String exportName,
            @Nullable Long revision,
            @Nullable Boolean secretNeeded) {}

    ExportBackup(
            VirtualDisks virtualDisks,
            ExportService service,
            Exports exports,
            ExportCatalog catalog,
            VirtualDiskNames names) {
        this.virtualDisks = virtualDisks;
        this.service = service;

        this.exports = exports;
        this.catalog = catalog;
        this.names = names;
    }

    @Override
    public String name() {
        return "exports";
    }

    @Override
    public Class<Saved> type() {
        return Saved.class;
    }

    @Override
    public Saved save() {
        return new Saved(
                virtualDisks.all().stream()
                        .flatMap(disk -> describe(disk, exports.of(disk.id())).stream())
                        .toList(),
                true);
    }

    private static Optional<SavedExport> describe(VirtualDisk disk, ExportVersion export) {
        return Optional.ofNullable(export.rules())
                .map(rules -> new SavedExport(
                        disk.id(),
                        disk.name(),
                        disk.sizeBytes(),
                        disk.poolId() != null,
                        ExportRequest.of(rules),
                        disk.exportName(),
                        export.revision(),
                        rules.needsSecret()));
    }

    @Override
    public void check(Saved saved) {
        saved.exports().forEach(export -> rulesOf(export, saved));
    }

    @Override
    public void restore(Saved saved, Restoration restoration) {
        Map<UUID, ExportRules> restored = new HashMap<>();
        for (SavedExport export : saved.exports()) {
            restoration.attempt("export of " + export.name(), () -> {
                VirtualDisk disk = find(export);
                catalog.requireKnown(disk);
                ExportRules rules = rulesOf(export, saved);
                if (export.exportName() != null) {
                    names.restoreExportName(export.id(), export.exportName());
                }
                ExportRules standing = service.restore(
                        disk, rules, Objects.requireNonNullElse(export.revision(), 0L), restored.values());
                catalog.record(disk.id());
                if (standing != null) {
                    restored.put(disk.id(), standing);
                }
                if (standing == null || !standing.equals(rules.completedFrom(standing))) {
                    throw Refusal.conflict("newer-in-pool", NEWER_IN_POOL);
                }
                if (!rules.withheld().isEmpty()) {
                    restoration.skip("a protocol of the export of " + export.name(), rules.whyWithheld() + ".");
                }
            });
        }
        for (VirtualDisk disk : virtualDisks.all()) {
            if (!restored.containsKey(disk.id()) && exports.of(disk.id()).rules() != null) {
                restoration.attempt("removal of the export of " + disk.name(), () -> {
                    if (exports.of(disk.id()).fromPool()) {
                        throw Refusal.conflict("newer-in-pool", NEWER_IN_POOL);
                    }
                    service.delete(disk);
                    catalog.record(disk.id());
                });
            }
        }
    }

    /** What migration 18 does to the store. */
    private static ExportRules rulesOf(SavedExport export, Saved saved) {
        List<Protocol> durable = export.rules().durableWrites();
        boolean hasOldDefault = saved.durableByDefault() == null && durable != null && durable.contains(Protocol.ISCSI);
        ExportRequest request = hasOldDefault ? export.rules().durableByDefault() : export.rules();
        return Boolean.TRUE.equals(export.secretNeeded()) ? request.rulesAsGiven() : request.rules(Optional.empty());
    }

    /** A new virtual disk with an old name may hold another's data. But a disk that is adopted again has a new id. */
    private VirtualDisk find(SavedExport export) {
        return virtualDisks.find(export.id()).orElseGet(() -> {
            VirtualDisk namesake = virtualDisks.require(export.name());
            if (export.carved() || namesake.poolId() != null || namesake.sizeBytes() != export.sizeBytes()) {
                throw Refusal.conflict("not-found", "The virtual disk that has its name now is another one.");
            }
            return namesake;
        });
    }
}
