package io.hotblock.imports;

import io.hotblock.disk.Disk;
import io.hotblock.disk.DiskUse;
import io.hotblock.disk.Prober;
import io.hotblock.disk.SpareDisks;
import io.hotblock.disk.SpareDisks.Absent;
import io.hotblock.engine.Label;
import io.hotblock.engine.Outcome;
import io.hotblock.job.Job;
import io.hotblock.job.JobContext;
import io.hotblock.job.Jobs;
import io.hotblock.pool.ImportedPools;
import io.hotblock.problem.Refusal;
import io.hotblock.upkeep.Turns;
import io.hotblock.virtualdisk.ImportedVirtualDisks;
import io.hotblock.virtualdisk.VirtualDisk;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import org.springframework.stereotype.Component;

/**
 * Imports. Registering disks is harmless, and all else is stored in one transaction: before it nothing is claimed, and
 * after it the keepers open what was imported as they would after a restart. So nothing is ever undone.
 */
@Component
class Importer {
    private static final String JOB_KIND = "import";
    private static final String CONFIRM_HINT = "Send \"confirm\": true.";
    private static final long POLL_MILLIS = 50;

    private final Survey survey;
    private final SpareDisks spareDisks;
    private final Prober prober;
    private final ImportedPools pools;
    private final ImportedVirtualDisks virtualDisks;
    private final Turns turns;
    private final Jobs jobs;
    private final SharedCacheImports sharedCaches;

    /** A job's result. The pool is null for an adopted disk. */
    record Imported(String pool, List<String> virtualDisks) {}

    Importer(
            Survey survey,
            SpareDisks spareDisks,
            Prober prober,
            ImportedPools pools,
            ImportedVirtualDisks virtualDisks,
            Turns turns,
            Jobs jobs,
            SharedCacheImports sharedCaches) {
        this.survey = survey;
        this.spareDisks = spareDisks;
        this.prober = prober;
        this.pools = pools;
        this.virtualDisks = virtualDisks;
        this.turns = turns;
        this.jobs = jobs;
        this.sharedCaches = sharedCaches;
    }

    Job importPool(UUID id, boolean confirmed) {
        return jobs.submit(JOB_KIND, requirePool(id, confirmed).catalog().name(), job -> {
            // It may have waited behind another job.
            Found.Pool pool = requirePool(id, confirmed);
            List<VirtualDisk> carved = turns.call(id, () -> takeIn(pool));
            return new Imported(pool.catalog().name(), open(carved, job));
        });
    }

    Job importAdopted(UUID id, String path, boolean exclusive, boolean confirmed, boolean acceptsChanges) {
        String name =
                requireAdopted(id, path, confirmed, acceptsChanges).label().name();
        return jobs.submit(JOB_KIND, name, job -> {
            Found.Adopted adopted = requireAdopted(id, path, confirmed, acceptsChanges);
            VirtualDisk disk = turns.call(id, () -> {
                VirtualDisk taken = takeIn(adopted, path, exclusive);
                if (acceptsChanges) {
                    virtualDisks.openConfirmed(taken);
                }
                return taken;
            });
            return new Imported(null, open(List.of(disk), job));
        });
    }

    private Found.Pool requirePool(UUID id, boolean confirmed) {
        Found.Pool pool = survey.take().pools().stream()
                .filter(found -> found.catalog().id().equals(id))
                .findAny()
                .orElseThrow(() -> Refusal.notFound("pool to import", id).onField("pool"));
        if (pool.obstacle() != null) {
            throw pool.obstacle();
        }
        if (!pool.absent().isEmpty() && !confirmed) {
            throw Refusal.conflict(
                            "confirmation-required",
                            ("Pool \"%s\" lacks %d of its %d disks, so Hotblock cannot prove that those found hold its "
                                            + "newest data. The others will be overwritten if they return. Connect "
                                            + "them or, if you are sure, confirm the import.")
                                    .formatted(
                                            pool.catalog().name(),
                                            pool.absent().size(),
                                            pool.catalog().members().size()))
                    .hint(CONFIRM_HINT)
                    .onField("confirm");
        }
        return pool;
    }

    private Found.Adopted requireAdopted(UUID id, String path, boolean confirmed, boolean acceptsChanges) {
        Found.Adopted adopted = survey.take().adopted().stream()
                .filter(found -> found.label().id().equals(id))
                .findAny()
                .orElseThrow(
                        () -> Refusal.notFound("adopted disk to import", id).onField("adopted"));
        if (adopted.obstacle() != null) {
            throw adopted.obstacle();
        }
        Label.VirtualDisk label = adopted.label();
        long sizeBytes = spareDisks.sizeBytesAt(path);
        if (sizeBytes < label.sizeBytes()) {
            throw Refusal.conflict(
                            "disk-resized",
                            "%s has %d bytes, and the disk of \"%s\" had %d bytes. Choose that disk."
                                    .formatted(path, sizeBytes, label.name(), label.sizeBytes()))
                    .onField("path");
        }
        if (!acceptsChanges
                && label.adoption() != null
                && !prober.compare(path, label.adoption()).isPlausible()) {
            throw Refusal.conflict(
                            Outcome.DISK_CHANGED.code(),
                            "%s is not the disk that \"%s\" was last served from, or is an older copy. Choose that disk."
                                    .formatted(path, label.name()))
                    .hint("If it is the right disk all the same, send \"acceptChangedDisk\": true.")
                    .onField("path");
        }
        if (!adopted.hasStateFile() && !confirmed) {
            throw Refusal.conflict(
                            "confirmation-required",
                            ("The state file of \"%s\" is lost, so Hotblock cannot prove that nothing has changed %s "
                                            + "since, or that a lone side of a mirror is the newest. Any dirty data in "
                                            + "the cache will be written to it. If you are sure, confirm the import.")
                                    .formatted(label.name(), path))
                    .hint(CONFIRM_HINT)
                    .onField("confirm");
        }
        return adopted;
    }

    private List<VirtualDisk> takeIn(Found.Pool pool) {
        Label.Catalog catalog = pool.catalog();
        var claims = new Claims(pool.paths());
        var use = new DiskUse(DiskUse.Role.POOL, catalog.id(), catalog.name());
        List<UUID> found = catalog.members().stream()
                .map(Label.Member::disk)
                .filter(pool.paths()::containsKey)
                .toList();
        found.forEach(disk -> claims.register(disk, use));
        // The labels do not give an absent disk's size. It is sought among devices of the likeliest one.
        long likelyBytes = spareDisks.sizeBytesAt(pool.paths().get(found.get(0)));
        pool.absent().forEach(disk -> claims.absent.add(new Absent(disk, likelyBytes, use)));
        catalog.virtualDisks().forEach(claims::registerSsds);
        List<VirtualDisk> carved = catalog.virtualDisks().stream()
                .map(label -> virtualDisks.describe(label, catalog.id(), null, false))
                .toList();
        spareDisks.claim(claims.uses, claims.absent, () -> {
            pools.record(catalog, pool.absent());
            carved.forEach(virtualDisks::record);
        });
        carved.forEach(virtualDisks::announce);
        try {
            pools.open(catalog.id());
        } catch (Refusal refusal) {
            throw notOpenYet(refusal);
        }
        return carved;
    }

    private VirtualDisk takeIn(Found.Adopted adopted, String path, boolean exclusive) {
        Label.VirtualDisk label = adopted.label();
        boolean isKnown = label.adoption() != null
                && prober.compare(path, label.adoption()).isRecognised();
        Disk backing = isKnown ? spareDisks.formerlyAdoptedAt(path) : spareDisks.at(path);
        backing.refusalToAdopt().ifPresent(refusal -> {
            throw refusal.onField("path");
        });
        var claims = new Claims(adopted.paths());
        claims.uses.put(backing.id(), new DiskUse(DiskUse.Role.ADOPTED, label.id(), label.name()));
        claims.registerSsds(label);
        // Write-back was possible only on the admin's word that the disk is exclusive.
        VirtualDisk disk = virtualDisks.describe(label, null, backing.id(), exclusive || adopted.isWriteBack());
        if (!adopted.hasStateFile()) {
            virtualDisks.lacksStateFile(disk.id());
        }
        spareDisks.claim(claims.uses, claims.absent, () -> virtualDisks.record(disk));
        virtualDisks.announce(disk);
        return disk;
    }

    /** Cancelling ends only the wait. */
    private List<String> open(List<VirtualDisk> disks, JobContext job) throws InterruptedException {
        for (int done = 0; done < disks.size(); done++) {
            job.progress((double) done / disks.size());
            // A keeper may be loading its cache, for longer than a turn is waited for.
            while (turns.isTaken(disks.get(done).id())) {
                if (job.cancelled()) {
                    throw new CancellationException();
                }
                Thread.sleep(POLL_MILLIS);
            }
            try {
                virtualDisks.open(disks.get(done));
            } catch (Refusal refusal) {
                throw notOpenYet(refusal);
            }
        }
        return disks.stream().map(VirtualDisk::name).toList();
    }

    private static Refusal notOpenYet(Refusal cause) {
        return Refusal.conflict("offline", "The import is recorded, and Hotblock keeps trying. " + cause.detail());
    }

    /** The disks that one import takes. */
    private final class Claims {
        final Map<UUID, DiskUse> uses = new LinkedHashMap<>();
        final List<Absent> absent = new ArrayList<>();
        private final Map<UUID, String> paths;

        Claims(Map<UUID, String> paths) {
            this.paths = paths;
        }

        void register(UUID disk, DiskUse use) {
            spareDisks.register(paths.get(disk), disk, use);
            uses.put(disk, use);
        }

        void registerSsds(Label.VirtualDisk label) {
            if (label.cache() == null) {
                return;
            }
            if (label.cache().settings().share() != null) {
                sharedCaches.bringAlong(label.cache());
                return;
            }
            var use = new DiskUse(DiskUse.Role.CACHE, label.id(), label.name());
            for (Label.Group group : label.cache().groups()) {
                for (Label.Side side : group.presentSides()) {
                    if (paths.containsKey(side.disk())) {
                        register(side.disk(), use);
                    } else {
                        absent.add(new Absent(side.disk(), group.ssdBytes(), use));
                    }
                }
            }
        }
    }
}
