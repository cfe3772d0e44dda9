package io.hotblock.export;

import io.hotblock.etag.Conditions;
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
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/**
 * Changes exports one at a time: first durably, then at the {@link Gate}. Its lock is held across writes to the
 * store, which is why it is not the gate's.
 */
@Component
public class ExportStore {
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

    /** Refuses what {@link #create} would for a new virtual disk, and changes nothing. */
    public synchronized void check(ExportRequest request) {
        requireOneWaySecrets(requireGuarded(request.rules(Optional.empty())), exportsBut(null));
    }

    public void create(VirtualDisk disk, ExportRequest request) {
        save(disk, request);
    }

    synchronized ExportRules save(VirtualDisk disk, ExportRequest request) {
        ExportRules rules = requireGuarded(request.rules(gate.rules(disk.id())));
        put(disk, rules, exportsBut(disk.id()));
        return rules;
    }

    /** @param others the exports that will stand beside it */
    synchronized void put(VirtualDisk disk, ExportRules rules, Collection<ExportRules> others) {
        if (gate.isBarred(disk.id()) || virtualDisks.find(disk.id()).isEmpty()) {
            throw Refusal.notFound("virtual disk", disk.name());
        }
        requireOneWaySecrets(rules, others);
        records.write(jdbc -> jdbc.sql(
                        "merge into export key (virtual_disk_id) values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")
                .params(disk.id(), names(rules.protocols()), rules.cidrs().toArray(String[]::new), rules.readOnly())
                .param(rules.initiators().toArray(String[]::new))
                .params(columns(rules.chap()))
                .params(columns(rules.mutualChap()))
                .param(rules.requireTls())
                .param(names(rules.durableWrites()))
                .update());
        gate.apply(disk.id(), rules);
    }

    /** No other change comes between the check and {@code change}. */
    synchronized <T> T ifUnchanged(VirtualDisk disk, Conditions conditions, Supplier<T> change) {
        conditions.require(
                "The export of \"%s\"".formatted(disk.name()),
                gate.rules(disk.id()).map(rules -> rules.settings(disk.id())).orElse(null));
        return change.get();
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

    private List<ExportRules> exportsBut(@Nullable UUID id) {
        return virtualDisks.all().stream()
                .filter(disk -> !disk.id().equals(id))
                .flatMap(disk -> gate.rules(disk.id()).stream())
                .toList();
    }

    private static ExportRules requireGuarded(ExportRules rules) {
        if (!rules.withheld().isEmpty()) {
            throw Refusal.invalid(
                    "protocols",
                    rules.whyWithheld() + ", so it would let in any allowed host. Export over iSCSI alone, or "
                            + "without CHAP and initiator names.");
        }
        return rules;
    }

    /** Or the appliance could be made to answer its own challenge, on any of its targets (RFC 7143, 9.2.1). */
    private static void requireOneWaySecrets(ExportRules rules, Collection<ExportRules> others) {
        if (shareSecret(rules.chap(), rules.mutualChap())) {
            throw Refusal.invalid("mutualChap.secret", "The secrets of CHAP and of mutual CHAP must differ.");
        }
        for (ExportRules theirs : others) {
            boolean oneWay = shareSecret(rules.chap(), theirs.mutualChap());
            if (oneWay || shareSecret(rules.mutualChap(), theirs.chap())) {
                throw Refusal.invalid(
                        oneWay ? "chap.secret" : "mutualChap.secret",
                        "Another export uses this secret in the other direction. Choose a different one.");
            }
        }
    }

    private static boolean shareSecret(@Nullable ChapAccount one, @Nullable ChapAccount other) {
        return one != null && other != null && one.secret().equals(other.secret());
    }

    private static String[] names(List<Protocol> protocols) {
        return protocols.stream().map(Protocol::name).toArray(String[]::new);
    }

    private static Object[] columns(@Nullable ChapAccount account) {
        return account == null ? new Object[2] : new Object[] {account.user(), account.secret()};
    }

    private static @Nullable ChapAccount readAccount(ResultSet row, String prefix) throws SQLException {
        String user = row.getString(prefix + "_user");
        return user == null ? null : new ChapAccount(user, row.getString(prefix + "_secret"));
    }

    static ExportRules readRules(ResultSet row) throws SQLException {
        return new ExportRules(
                texts(row, "protocols").map(Protocol::valueOf).toList(),
                texts(row, "allow").map(Network::parse).toList(),
                row.getBoolean("read_only"),
                row.getBoolean("require_tls"),
                texts(row, "durable_writes").map(Protocol::valueOf).toList(),
                texts(row, "initiators").toList(),
                readAccount(row, "chap"),
                readAccount(row, "mutual_chap"));
    }

    private static Stream<String> texts(ResultSet row, String column) throws SQLException {
        return Arrays.stream(row.getObject(column, String[].class));
    }
}
