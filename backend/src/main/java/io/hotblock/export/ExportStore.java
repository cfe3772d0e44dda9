package io.hotblock.export;

import io.hotblock.problem.Refusal;
import io.hotblock.upkeep.Records;
import io.hotblock.virtualdisk.VirtualDisk;
import io.hotblock.virtualdisk.VirtualDiskDeleted;
import io.hotblock.virtualdisk.VirtualDiskDeleting;
import io.hotblock.virtualdisk.VirtualDiskKept;
import io.hotblock.virtualdisk.VirtualDiskReopening;
import io.hotblock.virtualdisk.VirtualDisks;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.UUID;
import java.util.stream.Stream;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/**
 * Changes exports one at a time: first durably, then at the {@link Gate}. Its lock is held across writes to the
 * store, which is why it is not the gate's.
 */
@Component
class ExportStore {
    private final Records records;
    private final VirtualDisks virtualDisks;
    private final Gate gate;

    ExportStore(Records records, VirtualDisks virtualDisks, Gate gate) {
        this.records = records;
        this.virtualDisks = virtualDisks;
        this.gate = gate;
        records.read("select * from export").query((ResultSet row) -> {
            gate.apply(row.getObject("virtual_disk_id", UUID.class), readRules(row));
        });
    }

    synchronized void save(VirtualDisk disk, ExportRules rules) {
        if (gate.isBarred(disk.id()) || virtualDisks.find(disk.id()).isEmpty()) {
            throw Refusal.notFound("virtual disk", disk.name());
        }
        String[] protocols = rules.protocols().stream().map(Protocol::name).toArray(String[]::new);
        records.write(jdbc -> jdbc.sql("merge into export key (virtual_disk_id) values (?, ?, ?, ?)")
                .params(disk.id(), protocols, rules.cidrs().toArray(String[]::new), rules.readOnly())
                .update());
        gate.apply(disk.id(), rules);
    }

    synchronized void delete(VirtualDisk disk) {
        records.write(jdbc -> jdbc.sql("delete from export where virtual_disk_id = ?")
                .param(disk.id())
                .update());
        gate.withdraw(disk.id());
    }

    @EventListener
    synchronized void on(VirtualDiskDeleting event) {
        gate.bar(event.id(), event.name());
    }

    @EventListener
    synchronized void on(VirtualDiskReopening event) {
        gate.bar(event.id(), event.name());
    }

    @EventListener
    synchronized void on(VirtualDiskKept event) {
        gate.unbar(event.id());
    }

    @EventListener
    synchronized void on(VirtualDiskDeleted event) {
        gate.withdraw(event.id());
        gate.unbar(event.id());
    }

    private static ExportRules readRules(ResultSet row) throws SQLException {
        return new ExportRules(
                texts(row, "protocols").map(Protocol::valueOf).toList(),
                texts(row, "allow").map(Network::parse).toList(),
                row.getBoolean("read_only"));
    }

    private static Stream<String> texts(ResultSet row, String column) throws SQLException {
        return Arrays.stream(row.getObject(column, String[].class));
    }
}
