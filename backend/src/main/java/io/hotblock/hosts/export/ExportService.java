package io.hotblock.hosts.export;

import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskDeleted;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskDeleting;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskKept;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskReopening;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import io.hotblock.web.etag.Conditions;
import java.time.Clock;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.event.EventListener;
import org.springframework.dao.DataAccessException;
import org.springframework.stereotype.Component;
import org.springframework.transaction.TransactionException;

/**
 * Changes exports one at a time: first durably, then at the {@link HostAccess}. Its lock is held across writes to the
 * store, which is why it is not that of {@link HostAccess}. The caller then has the {@link ExportCatalog} follow.
 */
@Component
class ExportService {
    private static final Logger log = LoggerFactory.getLogger(ExportService.class);

    private final Exports exports;
    private final Clock clock;
    private final VirtualDisks virtualDisks;
    private final HostAccess access;

    ExportService(Exports exports, Clock clock, VirtualDisks virtualDisks, HostAccess access) {
        this.exports = exports;
        this.clock = clock;
        this.virtualDisks = virtualDisks;
        this.access = access;
        exports.all().forEach(this::enforce);
    }

    /** Refuses what {@link #save} would for a new virtual disk, and changes nothing. */
    synchronized void check(ExportRequest request) {
        requireOneWaySecrets(requireGuarded(request.rules(Optional.empty())), exportsBut(null));
    }

    synchronized ExportRules save(VirtualDisk disk, ExportRequest request) {
        ExportRules rules = requireGuarded(request.rules(access.rules(disk.id())));
        ExportRules before = exports.of(disk.id()).rules();
        put(disk, rules, before != null && before.hasAccountsOf(rules), exportsBut(disk.id()));
        return rules;
    }

    /**
     * Puts a backup's export back. One that came from its pool, and is newer than the backup, stays as it is, and takes
     * only the secrets that it lacks, if they have not changed since.
     *
     * @param others the exports that will stand beside it
     * @return the export that stands afterwards, or null
     */
    synchronized @Nullable ExportRules restore(
            VirtualDisk disk, ExportRules saved, long savedRevision, Collection<ExportRules> others) {
        ExportVersion now = exports.of(disk.id());
        boolean hasSecrets = savedRevision >= now.secretsRevision();
        if (!now.fromPool() || savedRevision >= now.revision()) {
            ExportRules rules = now.rules() == null ? saved : saved.completedFrom(now.rules());
            put(
                    disk,
                    rules,
                    hasSecrets
                            && now.rules() != null
                            && now.rules().completedFrom(rules).hasAccountsOf(rules),
                    others);
        } else if (hasSecrets && now.rules() != null && now.rules().needsSecret()) {
            ExportRules completed = now.rules().completedFrom(saved);
            requireOneWaySecrets(completed, others);
            record(disk.id(), now.withRules(completed));
        }
        return exports.of(disk.id()).rules();
    }

    /** Takes what a pool's catalog holds, unless the store has that or something newer. */
    synchronized void adopt(UUID id, ExportVersion stored) {
        ExportVersion known = exports.of(id);
        if (stored.revision() < known.revision()
                || stored.equals(known.forPool())
                || virtualDisks.find(id).isEmpty()) {
            return;
        }
        boolean hasSecrets =
                known.rules() != null && stored.rules() != null && known.revision() >= stored.secretsRevision();
        ExportVersion next = hasSecrets ? stored.withRules(stored.rules().completedFrom(known.rules())) : stored;
        exports.keep(id, next);
        enforce(id, next);
        try {
            exports.save(id, next);
        } catch (DataAccessException | TransactionException e) {
            log.warn(
                    "The export of virtual disk {} is in force, and is taken from its pool again at the next start: {}",
                    id,
                    e.toString());
        }
    }

    private void put(VirtualDisk disk, ExportRules rules, boolean keepsSecrets, Collection<ExportRules> others) {
        if (access.isBarred(disk.id()) || virtualDisks.find(disk.id()).isEmpty()) {
            throw Refusal.notFound("virtual disk", disk.name());
        }
        requireOneWaySecrets(rules, others);
        record(disk.id(), exports.of(disk.id()).changedTo(rules, keepsSecrets, clock.instant()));
    }

    private void record(UUID id, ExportVersion version) {
        exports.save(id, version);
        enforce(id, version);
    }

    private void enforce(UUID id, ExportVersion version) {
        if (version.rules() == null) {
            access.withdraw(id);
        } else {
            access.apply(id, version.rules());
        }
    }

    /** No other change comes between the check and {@code change}. */
    synchronized <T> T ifUnchanged(VirtualDisk disk, Conditions conditions, Supplier<T> change) {
        conditions.require(
                "The export of \"%s\"".formatted(disk.name()),
                access.rules(disk.id()).map(rules -> rules.settings(disk.id())).orElse(null));
        return change.get();
    }

    synchronized void delete(VirtualDisk disk) {
        if (virtualDisks.find(disk.id()).isPresent()) {
            record(disk.id(), exports.of(disk.id()).changedTo(null, false, clock.instant()));
        }
    }

    @EventListener
    synchronized void on(VirtualDiskDeleting event) {
        access.bar(event.id(), event.name());
    }

    @EventListener
    synchronized void on(VirtualDiskReopening event) {
        access.bar(event.id(), event.name());
    }

    @EventListener
    synchronized void on(VirtualDiskKept event) {
        access.unbar(event.id());
    }

    @EventListener
    synchronized void on(VirtualDiskDeleted event) {
        exports.forget(event.id());
        access.withdraw(event.id());
        access.unbar(event.id());
    }

    private List<ExportRules> exportsBut(@Nullable UUID id) {
        return virtualDisks.all().stream()
                .filter(disk -> !disk.id().equals(id))
                .flatMap(disk -> access.rules(disk.id()).stream())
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
        return one != null
                && other != null
                && one.secret() != null
                && one.secret().equals(other.secret());
    }
}
