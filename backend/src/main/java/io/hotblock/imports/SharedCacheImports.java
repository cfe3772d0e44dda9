package io.hotblock.imports;

import io.hotblock.disk.DiskUse;
import io.hotblock.disk.SpareDisks;
import io.hotblock.disk.SpareDisks.Absent;
import io.hotblock.engine.Label;
import io.hotblock.job.Job;
import io.hotblock.job.Jobs;
import io.hotblock.problem.Refusal;
import io.hotblock.settings.Names;
import io.hotblock.sharedcache.SharedCache;
import io.hotblock.sharedcache.SharedCacheKeeper;
import io.hotblock.sharedcache.SharedCaches;
import io.hotblock.upkeep.Turns;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.springframework.stereotype.Component;

/** Imports shared caches: by themselves, or ahead of the first virtual disk that needs one. */
@Component
class SharedCacheImports {
    private final Survey survey;
    private final SpareDisks spareDisks;
    private final SharedCaches caches;
    private final SharedCacheKeeper keeper;
    private final Turns turns;
    private final Jobs jobs;

    /** A job's result. */
    record ImportedSharedCache(String sharedCache) {}

    SharedCacheImports(
            Survey survey,
            SpareDisks spareDisks,
            SharedCaches caches,
            SharedCacheKeeper keeper,
            Turns turns,
            Jobs jobs) {
        this.survey = survey;
        this.spareDisks = spareDisks;
        this.caches = caches;
        this.keeper = keeper;
        this.turns = turns;
        this.jobs = jobs;
    }

    Job start(UUID id) {
        return jobs.submit("import", require(id).cache().name(), job -> {
            turns.run(id, () -> takeIn(require(id)));
            return new ImportedSharedCache(caches.nameOf(id));
        });
    }

    /** With none of its SSDs to be found, the virtual disk's label tells which to wait for. */
    void bringAlong(Label.Cache tenant) {
        UUID id = tenant.settings().sharedCache();
        turns.run(id, () -> {
            if (caches.find(id).isEmpty()) {
                find(id).ifPresentOrElse(this::takeIn, () -> takeIn(standIn(tenant), Map.of()));
            }
        });
    }

    private Found.Shared require(UUID id) {
        return find(id).orElseThrow(
                        () -> Refusal.notFound("shared cache to import", id).onField("sharedCache"));
    }

    private Optional<Found.Shared> find(UUID id) {
        Optional<Found.Shared> found = survey.take().sharedCaches().stream()
                .filter(shared -> shared.cache().id().equals(id))
                .findAny();
        if (found.isPresent() && found.get().obstacle() != null) {
            throw found.get().obstacle();
        }
        return found;
    }

    /** If its name is taken, it goes by its id: no host or script depends on that name. */
    private void takeIn(Found.Shared found) {
        Label.SharedCache label = found.cache();
        String name =
                label.name().matches(Names.PATTERN) && caches.find(label.name()).isEmpty()
                        ? label.name()
                        : label.id().toString();
        long bytes = label.bytesPerSsd();
        takeIn(new SharedCache(label.id(), name, label.mirror(), null, bytes, bytes, label.disks()), found.paths());
    }

    private void takeIn(SharedCache cache, Map<UUID, String> paths) {
        DiskUse use = cache.use();
        Map<UUID, DiskUse> uses = new LinkedHashMap<>();
        paths.forEach((ssd, path) -> {
            spareDisks.register(path, ssd, use);
            uses.put(ssd, use);
        });
        List<Absent> absent = new ArrayList<>();
        cache.disks().stream()
                .filter(ssd -> !paths.containsKey(ssd))
                .forEach(ssd -> absent.add(new Absent(ssd, cache.bytesPerSsd(), use)));
        spareDisks.claim(uses, absent, () -> caches.save(cache));
        keeper.gather(cache.id());
    }

    private static SharedCache standIn(Label.Cache tenant) {
        UUID id = tenant.settings().sharedCache();
        long bytes = tenant.groups().get(0).ssdBytes();
        return new SharedCache(id, id.toString(), tenant.settings().mirror(), null, bytes, bytes, tenant.disks());
    }
}
