package io.hotblock.caching.defaults;

import io.hotblock.caching.cache.CacheAccounting;
import io.hotblock.caching.cache.CacheRules;
import io.hotblock.caching.cache.CacheService;
import io.hotblock.caching.shared.SharedCache;
import io.hotblock.caching.shared.SharedCaches;
import io.hotblock.engine.EngineState;
import io.hotblock.engine.Format.CacheSettings;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.pool.DefaultCaches;
import io.hotblock.storage.pool.Pool;
import io.hotblock.storage.virtualdisk.CacheRequest;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Checks and sets pools' default caches. A default passes if a new virtual disk could have it. */
@Component
class DefaultCacheService implements DefaultCaches {
    private static final String FIELD = "defaultCache";
    private static final long SAMPLE_DISK_BYTES = 1L << 30;

    private final PoolDefaults defaults;
    private final AwaitedCaches awaited;
    private final CacheService caches;
    private final SharedCaches sharedCaches;
    private final CacheAccounting accounting;

    DefaultCacheService(
            PoolDefaults defaults,
            AwaitedCaches awaited,
            CacheService caches,
            SharedCaches sharedCaches,
            CacheAccounting accounting) {
        this.defaults = defaults;
        this.awaited = awaited;
        this.caches = caches;
        this.sharedCaches = sharedCaches;
        this.accounting = accounting;
    }

    @Override
    public @Nullable CacheRequest of(UUID pool) {
        return defaults.requestOf(pool).orElse(null);
    }

    @Override
    public @Nullable String whyUnavailable(UUID pool, EngineState engineState) {
        return awaited.whyUnavailable(pool, engineState).orElse(null);
    }

    @Override
    public int awaitedBy(UUID pool) {
        return awaited.countIn(pool);
    }

    /** A default that stays as it is passes, whatever has become of the licence or the shared cache. */
    @Override
    public void check(Pool pool, CacheRequest request) {
        try {
            CacheSettings wanted = settingsOf(request);
            CacheRequest standing = of(pool.id());
            if (!CacheRequest.joining(request.sharedCache(), wanted, wanted.unprotected())
                    .equals(standing)) {
                caches.checkFirst(
                        VirtualDisk.inPool(UUID.randomUUID(), pool.name(), SAMPLE_DISK_BYTES, pool.id(), true),
                        request);
            }
        } catch (Refusal refusal) {
            throw within(refusal);
        }
    }

    /** Neither a deletion of the shared cache nor the end of its mirror can come between the look and the record. */
    @Override
    public void set(Pool pool, @Nullable CacheRequest request) {
        if (request == null) {
            defaults.delete(pool.id());
            awaited.callOff(pool.id());
            return;
        }
        try {
            accounting.atomically(() -> {
                CacheSettings settings = settingsOf(request);
                SharedCache shared = sharedCaches.require(request.sharedCache());
                CacheRules.shareProtection(request, shared.name(), accounting.staysMirrored(shared.id()))
                        .ifPresent(refusal -> {
                            throw refusal;
                        });
                defaults.save(pool.id(), settings);
                return null;
            });
        } catch (Refusal refusal) {
            throw within(refusal);
        }
        awaited.hurry(pool.id());
    }

    private CacheSettings settingsOf(CacheRequest request) {
        checkForm(request);
        return sharedCaches
                .find(request.sharedCache())
                .orElseThrow(() ->
                        Refusal.notFound("shared cache", request.sharedCache()).onField("sharedCache"))
                .settingsFor(request);
    }

    static void checkForm(CacheRequest request) {
        if (request.sharedCache() == null) {
            throw Refusal.invalid(
                    "sharedCache", "A default cache must name a shared cache that exists, in \"sharedCache\".");
        }
        request.checkFields();
    }

    private static Refusal within(Refusal refusal) {
        return refusal.onField(refusal.properties().get("field") instanceof String field ? FIELD + "." + field : FIELD);
    }
}
