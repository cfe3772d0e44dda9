package io.hotblock.storage.imports;

import io.hotblock.engine.Format.Catalog;
import io.hotblock.engine.Format.GroupRecord;
import io.hotblock.engine.Format.RaidGroup;
import io.hotblock.engine.Format.SideRecord;
import io.hotblock.engine.Format.VirtualDiskRecord;
import io.hotblock.engine.Outcome;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.JobContext;
import io.hotblock.platform.job.Jobs;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.DiskUse;
import io.hotblock.storage.disk.Prober;
import io.hotblock.storage.disk.UnusedDisks;
import io.hotblock.storage.disk.UnusedDisks.Absent;
import io.hotblock.storage.pool.Catalogs;
import io.hotblock.storage.pool.ImportedPools;
import io.hotblock.storage.virtualdisk.ExportNames;
import io.hotblock.storage.virtualdisk.ImportedVirtualDisks;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.stream.Collectors;
import org.springframework.stereotype.Component;

/**
 * Imports. Registering disks is harmless, and all else is stored in one transaction: before it nothing is claimed, and
 * after it the reconcilers open what was imported as they would after a restart. So nothing is ever undone.
 */
@Component
class ImportService {
    private static final String JOB_KIND = "import";
    private static final String CONFIRM_HINT = "Send \"confirm\": true.";
    private static final long POLL_MILLIS = 50;

    private final LabelScan scan;
    private final UnusedDisks unusedDisks;
    private final Prober prober;
    private final ImportedPools pools;
    private final ImportedVirtualDisks virtualDisks;
    private final ObjectLocks locks;
    private final Jobs jobs;
    private final SharedCacheImporter sharedCaches;

    /** A job's result. The pool is null for an adopted disk. */
    record Imported(String pool, List<String> virtualDisks) {}

    ImportService(
            LabelScan scan,
            UnusedDisks unusedDisks,
            Prober prober,
            ImportedPools pools,
            ImportedVirtualDisks virtualDisks,
            ObjectLocks locks,
            Jobs jobs,
            SharedCacheImporter sharedCaches) {
        this.scan = scan;
        this.unusedDisks = unusedDisks;
        this.prober = prober;
        this.pools = pools;
        this.virtualDisks = virtualDisks;
        this.locks = locks;
        this.jobs = jobs;
        this.sharedCaches = sharedCaches;
    }

    Job importPool(UUID id, boolean confirmed) {
        return jobs.submit(JOB_KIND, requirePool(id, confirmed).catalog().name(), job -> {
            // It may have waited behind another job.
            LabelScanResult.Pool pool = requirePool(id, confirmed);
            List<VirtualDisk> carved = locks.call(id, () -> takeIn(pool));
            return new Imported(pool.catalog().name(), open(carved, job));
        });
    }

    Job importAdopted(UUID id, String path, boolean exclusive, boolean confirmed, boolean acceptsChanges) {
        String name =
                requireAdopted(id, path, confirmed, acceptsChanges).label().name();
        return jobs.submit(JOB_KIND, name, job -> {
            LabelScanResult.Adopted adopted = requireAdopted(id, path, confirmed, acceptsChanges);
            VirtualDisk disk = locks.call(id, () -> {
                VirtualDisk taken = takeIn(adopted, path, exclusive);
                if (acceptsChanges) {
                    virtualDisks.openConfirmed(taken);
                }
                return taken;
            });
            return new Imported(null, open(List.of(disk), job));
        });
    }

    private LabelScanResult.Pool requirePool(UUID id, boolean confirmed) {
        LabelScanResult.Pool pool = scan.take().pools().stream()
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
                                            pool.members().size()))
                    .hint(CONFIRM_HINT)
                    .onField("confirm");
        }
        return pool;
    }

    private LabelScanResult.Adopted requireAdopted(UUID id, String path, boolean confirmed, boolean acceptsChanges) {
        LabelScanResult.Adopted adopted = scan.take().adopted().stream()
                .filter(found -> found.label().id().equals(id))
                .findAny()
                .orElseThrow(
                        () -> Refusal.notFound("adopted disk to import", id).onField("adopted"));
        if (adopted.obstacle() != null) {
            throw adopted.obstacle();
        }
        VirtualDiskRecord label = adopted.label();
        long sizeBytes = unusedDisks.sizeBytesAt(path);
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

    private List<VirtualDisk> takeIn(LabelScanResult.Pool pool) {
        Catalog catalog = pool.catalog();
        var claims = new Claims(pool.paths());
        var use = new DiskUse(DiskUse.Role.POOL, catalog.id(), catalog.name());
        // The opening frees those of a group that was joining or leaving.
        Catalogs.disksOf(catalog.groups()).stream()
                .filter(pool.paths()::containsKey)
                .forEach(disk -> claims.register(disk, use));
        for (RaidGroup group : Catalogs.groupsInUse(catalog)) {
            Map<Boolean, List<UUID>> byFound = Catalogs.disksOf(List.of(group)).stream()
                    .collect(Collectors.partitioningBy(pool.paths()::containsKey));
            // The labels do not give an absent disk's size. It is sought among devices of the likeliest one.
            long likelyBytes =
                    unusedDisks.sizeBytesAt(pool.paths().get(byFound.get(true).get(0)));
            byFound.get(false).forEach(disk -> claims.absent.add(new Absent(disk, likelyBytes, use)));
        }
        List<VirtualDiskRecord> labels = Catalogs.virtualDisks(catalog);
        labels.forEach(claims::registerSsds);
        catalog.virtualDisks().stream()
                .filter(VirtualDiskRecord::isArriving)
                .forEach(label -> registerUnclaimedSsds(label, pool.paths()));
        Map<UUID, String> exportNames = ExportNames.of(labels);
        List<VirtualDisk> carved = labels.stream()
                .map(label -> virtualDisks.describePooled(label, catalog.id(), exportNames.get(label.id())))
                .toList();
        unusedDisks.claim(claims.uses, claims.absent, () -> {
            pools.record(catalog, pool.absent());
            carved.forEach(virtualDisks::record);
            labels.forEach(virtualDisks::recordLocks);
        });
        try {
            pools.open(catalog.id());
        } catch (Refusal refusal) {
            throw notOpenYet(refusal);
        }
        return carved;
    }

    /** If the copy that a move has made turns out to count, its opening claims them. */
    private void registerUnclaimedSsds(VirtualDiskRecord arriving, Map<UUID, String> paths) {
        if (!virtualDisks.isKnown(arriving.id())) {
            new Claims(paths).registerSsds(arriving);
        }
    }

    private VirtualDisk takeIn(LabelScanResult.Adopted adopted, String path, boolean exclusive) {
        VirtualDiskRecord label = adopted.label();
        boolean isKnown = label.adoption() != null
                && prober.compare(path, label.adoption()).isRecognised();
        Disk backing = isKnown ? unusedDisks.formerlyAdoptedAt(path) : unusedDisks.at(path);
        backing.refusalToAdopt().ifPresent(refusal -> {
            throw refusal.onField("path");
        });
        var claims = new Claims(adopted.paths());
        claims.uses.put(backing.id(), new DiskUse(DiskUse.Role.ADOPTED, label.id(), label.name()));
        claims.registerSsds(label);
        // Write-back was possible only on the admin's word that the disk is exclusive.
        VirtualDisk disk = virtualDisks.describeAdopted(label, backing.id(), exclusive || adopted.isWriteBack());
        if (!adopted.hasStateFile()) {
            virtualDisks.lacksStateFile(disk.id());
        }
        unusedDisks.claim(claims.uses, claims.absent, () -> virtualDisks.record(disk));
        return disk;
    }

    /** Cancelling ends only the wait. */
    private List<String> open(List<VirtualDisk> disks, JobContext job) throws InterruptedException {
        for (int done = 0; done < disks.size(); done++) {
            job.progress((double) done / disks.size());
            // A reconciler may be loading its cache, for longer than a lock is waited for.
            while (locks.isTaken(disks.get(done).id())) {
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
            unusedDisks.register(paths.get(disk), disk, use);
            uses.put(disk, use);
        }

        void registerSsds(VirtualDiskRecord label) {
            if (label.cache() == null) {
                return;
            }
            if (label.cache().settings().share() != null) {
                sharedCaches.bringAlong(label.cache());
                return;
            }
            var use = new DiskUse(DiskUse.Role.CACHE, label.id(), label.name());
            for (GroupRecord group : label.cache().groups()) {
                for (SideRecord side : group.presentSides()) {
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
