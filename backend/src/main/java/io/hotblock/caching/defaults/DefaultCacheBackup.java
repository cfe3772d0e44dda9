package io.hotblock.caching.defaults;

import io.hotblock.caching.shared.SharedCache;
import io.hotblock.caching.shared.SharedCaches;
import io.hotblock.platform.backup.BackupPart;
import io.hotblock.platform.backup.Restoration;
import io.hotblock.platform.job.Jobs;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.imports.SharedCacheImporter;
import io.hotblock.storage.pool.Pool;
import io.hotblock.storage.pool.Pools;
import io.hotblock.storage.virtualdisk.CacheRequest;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotNull;
import java.util.List;
import java.util.UUID;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** The pools' default caches, which are in no label. A restore needs no licence for them, since they cache nothing yet. */
@Component
@Order(45)
class DefaultCacheBackup implements BackupPart<DefaultCacheBackup.Saved> {
    private final Pools pools;
    private final PoolDefaults defaults;
    private final DefaultCacheService service;
    private final SharedCaches sharedCaches;
    private final SharedCacheImporter importer;
    private final Jobs jobs;

    record Saved(@NotNull List<@NotNull @Valid SavedDefault> pools) {}

    record SavedDefault(
            @NotNull UUID pool,
            @NotNull UUID sharedCacheId,
            @NotNull @Valid CacheRequest cache) {}

    DefaultCacheBackup(
            Pools pools,
            PoolDefaults defaults,
            DefaultCacheService service,
            SharedCaches sharedCaches,
            SharedCacheImporter importer,
            Jobs jobs) {
        this.pools = pools;
        this.defaults = defaults;
        this.service = service;
        this.sharedCaches = sharedCaches;
        this.importer = importer;
        this.jobs = jobs;
    }

    @Override
    public String name() {
        return "defaultCaches";
    }

    @Override
    public Class<Saved> type() {
        return Saved.class;
    }

    @Override
    public Saved save() {
        return new Saved(pools.all().stream()
                .flatMap(pool -> defaults
                        .of(pool.id())
                        .flatMap(settings -> defaults.requestOf(pool.id())
                                .map(request -> new SavedDefault(pool.id(), settings.sharedCache(), request)))
                        .stream())
                .toList());
    }

    @Override
    public void check(Saved saved) {
        saved.pools().forEach(each -> DefaultCacheService.checkForm(each.cache()));
    }

    @Override
    public void restore(Saved saved, Restoration restoration) {
        for (SavedDefault each : saved.pools()) {
            pools.find(each.pool())
                    .ifPresent(pool ->
                            restoration.attempt("default cache of pool " + pool.name(), () -> restore(pool, each)));
        }
    }

    /** A shared cache that no virtual disk uses yet has not come along with the pools. It may have another name here. */
    private void restore(Pool pool, SavedDefault saved) {
        UUID id = saved.sharedCacheId();
        if (!sharedCaches.exists(id)) {
            jobs.await(importer.start(id).id());
        }
        SharedCache shared = sharedCaches
                .find(id)
                .orElseThrow(
                        () -> Refusal.notFound("shared cache", saved.cache().sharedCache()));
        service.set(
                pool,
                CacheRequest.joining(
                        shared.name(),
                        shared.settingsFor(saved.cache()),
                        Boolean.TRUE.equals(saved.cache().acceptUnprotected())));
    }
}
