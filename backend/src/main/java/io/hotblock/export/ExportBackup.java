package io.hotblock.export;

import io.hotblock.backup.BackupPart;
import io.hotblock.backup.Restoration;
import io.hotblock.problem.Refusal;
import io.hotblock.virtualdisk.VirtualDisk;
import io.hotblock.virtualdisk.VirtualDisks;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotNull;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** Exports, with their CHAP secrets. A restore leaves no host a way in that the backup lacks. */
@Component
@Order(50)
class ExportBackup implements BackupPart<ExportBackup.Saved> {
    private final VirtualDisks virtualDisks;
    private final ExportStore store;
    private final Gate gate;

    /** @param durableByDefault null in backups from when only iSCSI's writes were */
    record Saved(
            @NotNull List<@NotNull @Valid SavedExport> exports,
            @Nullable Boolean durableByDefault) {}

    record SavedExport(
            @NotNull UUID id,
            @NotNull String name,
            long sizeBytes,
            boolean carved,
            @NotNull @Valid ExportRequest rules) {}

    ExportBackup(VirtualDisks virtualDisks, ExportStore store, Gate gate) {
        this.virtualDisks = virtualDisks;
        this.store = store;
        this.gate = gate;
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
        List<SavedExport> exports = virtualDisks.all().stream()
                .flatMap(disk -> gate.rules(disk.id()).map(rules -> describe(disk, rules)).stream())
                .toList();
        return new Saved(exports, true);
    }

    private static SavedExport describe(VirtualDisk disk, ExportRules rules) {
        var request = new ExportRequest(
                rules.protocols(),
                rules.cidrs(),
                rules.readOnly(),
                rules.requireTls(),
                rules.durableWrites(),
                rules.initiators(),
                chap(rules.chap()),
                chap(rules.mutualChap()));
        return new SavedExport(disk.id(), disk.name(), disk.sizeBytes(), disk.poolId() != null, request);
    }

    private static ExportRequest.@Nullable Chap chap(@Nullable ChapAccount account) {
        return account == null ? null : new ExportRequest.Chap(account.user(), account.secret());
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
                ExportRules rules = rulesOf(export, saved);
                store.put(disk, rules, restored.values());
                restored.put(disk.id(), rules);
                if (!rules.withheld().isEmpty()) {
                    restoration.skip("a protocol of the export of " + export.name(), rules.whyWithheld() + ".");
                }
            });
        }
        for (VirtualDisk disk : virtualDisks.all()) {
            if (!restored.containsKey(disk.id()) && gate.rules(disk.id()).isPresent()) {
                restoration.attempt("removal of the export of " + disk.name(), () -> store.delete(disk));
            }
        }
    }

    /** What migration 18 does to the store. */
    private static ExportRules rulesOf(SavedExport export, Saved saved) {
        List<Protocol> durable = export.rules().durableWrites();
        boolean hasOldDefault = saved.durableByDefault() == null && durable != null && durable.contains(Protocol.ISCSI);
        return (hasOldDefault ? export.rules().durableByDefault() : export.rules()).rules(Optional.empty());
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
