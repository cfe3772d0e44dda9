package io.hotblock.appliance.replication;

import io.hotblock.platform.backup.BackupPart;
import io.hotblock.platform.backup.Restoration;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotNull;
import java.util.List;
import java.util.UUID;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** The settings of replication. A virtual disk keeps its id in an import, so they find it again. */
@Component
@Order(100)
class ReplicationBackup implements BackupPart<ReplicationBackup.Saved> {
    private final VirtualDisks virtualDisks;
    private final Replications replications;
    private final ReplicationService service;

    record Saved(@NotNull List<@Valid SavedReplication> replications) {}

    record SavedReplication(
            @NotNull UUID id,
            @NotNull String name,
            @NotNull @Valid ReplicationSettings settings) {}

    ReplicationBackup(VirtualDisks virtualDisks, Replications replications, ReplicationService service) {
        this.virtualDisks = virtualDisks;
        this.replications = replications;
        this.service = service;
    }

    @Override
    public String name() {
        return "replications";
    }

    @Override
    public Class<Saved> type() {
        return Saved.class;
    }

    @Override
    public Saved save() {
        return new Saved(replications.all().entrySet().stream()
                .map(entry -> new SavedReplication(
                        entry.getKey().id(),
                        entry.getKey().name(),
                        entry.getValue().settings()))
                .toList());
    }

    @Override
    public void restore(Saved saved, Restoration restoration) {
        for (SavedReplication each : saved.replications()) {
            restoration.attempt(
                    "replication of " + each.name(),
                    () -> service.restore(
                            virtualDisks
                                    .find(each.id())
                                    .orElseThrow(() -> Refusal.notFound("virtual disk", each.name())),
                            each.settings()));
        }
    }
}
