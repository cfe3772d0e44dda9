package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.Format.CacheMode;
import io.hotblock.engine.Format.CacheSettings;
import io.hotblock.engine.Format.Geometry;
import io.hotblock.engine.Format.Share;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.settings.NameRules;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Pattern;
import jakarta.validation.constraints.Positive;
import jakarta.validation.constraints.PositiveOrZero;
import jakarta.validation.constraints.Size;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The cache that an admin asks for. A null field takes its default, or in a PATCH stays as it is.
 *
 * @param newSharedCache the name of a shared cache to make and join; {@code disks}, {@code mirror} and
 *     {@code sizeBytes} are then that one's
 * @param wearBudgetBytesPerDay what all its SSDs together may be written; by default as their ratings allow, and 0 for no limit
 */
public record CacheRequest(
        @Nullable @Size(max = 64) String ioType,
        @Nullable @Size(max = 256) List<@NotNull UUID> disks,
        @Nullable @Size(max = 64) String sharedCache,

        @Nullable @Pattern(regexp = NameRules.PATTERN, message = NameRules.MESSAGE)
        String newSharedCache,

        @Nullable @PositiveOrZero Long minShareBytes,
        @Nullable @PositiveOrZero Long maxShareBytes,
        @Nullable @Valid CustomIoType custom,
        @Nullable CacheMode mode,
        @Nullable Boolean mirror,
        @Nullable Boolean acceptUnprotected,
        @Nullable @Positive Long sizeBytes,
        @Nullable @Positive Long sequentialBypassBytes,
        @Nullable @Min(1) @Max(90) Integer dirtyLimitPercent,
        @Nullable @PositiveOrZero Long writeBackBytesPerSecond,
        @Nullable @PositiveOrZero Long wearBudgetBytesPerDay,
        @Nullable Boolean wipe) {

    public static final String CUSTOM = "custom";
    public static final String ADAPTIVE = "adaptive";
    /** Less is a size that has lost its unit. */
    private static final long LEAST_WEAR_BUDGET_BYTES = 1_000_000;

    public record CustomIoType(
            @NotNull @Positive Integer blockBytes,
            @NotNull @Positive Integer subBlockBytes,
            @NotNull @Min(0) @Max(255) Integer populateOnRead,
            @NotNull @Min(0) @Max(255) Integer populateOnWrite) {

        public static CustomIoType of(Geometry geometry) {
            return geometry == null
                    ? null
                    : new CustomIoType(
                            (int) geometry.blockBytes(),
                            (int) geometry.subBlockBytes(),
                            geometry.populateOnRead(),
                            geometry.populateOnWrite());
        }

        Geometry geometry() {
            return new Geometry(blockBytes, subBlockBytes, populateOnRead, populateOnWrite);
        }
    }

    /** A write-through cache on the whole of these SSDs. */
    public static CacheRequest of(String ioType, List<UUID> disks) {
        return new CacheRequest(
                ioType, disks, null, null, null, null, null, null, null, null, null, null, null, null, null, null);
    }

    /** The request that changes nothing. */
    public static CacheRequest repeating(RecordedCache cache, SharedCacheDirectory sharedCaches) {
        return of(null, null).over(cache, sharedCaches);
    }

    /** The request for a share with these settings. */
    public static CacheRequest joining(String sharedCache, CacheSettings settings, boolean acceptUnprotected) {
        return new CacheRequest(
                settings.ioType(),
                null,
                sharedCache,
                null,
                settings.share().minBytes(),
                settings.share().maxBytes(),
                CustomIoType.of(settings.custom()),
                settings.mode(),
                null,
                acceptUnprotected,
                null,
                settings.sequentialBypassBytes(),
                settings.dirtyLimitPercent(),
                settings.writeBackBytesPerSecond(),
                settings.wearBudgetBytesPerDay(),
                null);
    }

    public List<UUID> ssds() {
        return Objects.requireNonNullElse(disks, List.of());
    }

    public boolean mirrors() {
        return Boolean.TRUE.equals(mirror);
    }

    public boolean wipes() {
        return Boolean.TRUE.equals(wipe);
    }

    /** Refuses fields that do not go together. */
    public void checkFields() {
        if (wearBudgetBytesPerDay != null
                && wearBudgetBytesPerDay > 0
                && wearBudgetBytesPerDay < LEAST_WEAR_BUDGET_BYTES) {
            throw Refusal.invalid("wearBudgetBytesPerDay", "A wear budget is at least 1 MB a day, or 0 for no limit.");
        }
        var bounds = share(null);
        if (sharedCache != null && newSharedCache != null) {
            throw Refusal.invalid("newSharedCache", "Give either \"sharedCache\" or \"newSharedCache\".");
        } else if (sharedCache == null && newSharedCache == null) {
            if (bounds.minBytes() != null || bounds.maxBytes() != null) {
                throw Refusal.invalid(
                        bounds.minBytes() != null ? "minShareBytes" : "maxShareBytes",
                        "Only a share of a shared cache has bounds. Give \"sharedCache\", or use \"sizeBytes\".");
            }
        } else if (sharedCache != null && !ssds().isEmpty()) {
            throw Refusal.invalid("disks", "Give either \"disks\" or \"sharedCache\".");
        } else if (sharedCache != null && sizeBytes != null) {
            throw Refusal.invalid(
                    "sizeBytes", "A share has no fixed size. Use \"minShareBytes\" and \"maxShareBytes\".");
        } else if (bounds.mostOf(Long.MAX_VALUE) < bounds.leastBytes()) {
            throw Refusal.invalid("minShareBytes", "The minimum share is larger than the maximum.");
        }
    }

    /** For a cache on SSDs of its own. */
    public CacheSettings ownSettings() {
        return settings(sizeBytes, mirrors(), null);
    }

    public CacheSettings settingsIn(UUID shared, boolean isMirrored) {
        return settings(null, isMirrored, share(shared));
    }

    private CacheSettings settings(Long ownBytes, boolean isMirrored, Share share) {
        return new CacheSettings(
                Objects.requireNonNullElse(ioType, ADAPTIVE),
                custom == null ? null : custom.geometry(),
                ownBytes,
                sequentialBypassBytes,
                mode,
                isMirrored,
                dirtyLimitPercent,
                unlessZero(writeBackBytesPerSecond),
                wearBudgetBytesPerDay,
                share);
    }

    /** This request as a PATCH of {@code base}. Naming SSDs leaves a shared cache, and naming one of those leaves the SSDs. */
    public CacheRequest over(RecordedCache base, SharedCacheDirectory sharedCaches) {
        String shared = ssds().isEmpty() && newSharedCache == null
                ? either(sharedCache, sharedCaches.nameOf(base.sharedCache()))
                : sharedCache;
        Share bounds = shared == null || base.sharedCache() == null
                ? new Share(null, null, null)
                : base.settings().share();
        CacheSettings old = base.settings();
        String type = either(ioType, old.ioType());
        return new CacheRequest(
                type,
                shared == null && base.sharedCache() == null ? either(disks, base.disks()) : disks,
                shared,
                newSharedCache,
                either(minShareBytes, bounds.minBytes()),
                either(maxShareBytes, bounds.maxBytes()),
                CUSTOM.equals(type) ? either(custom, CustomIoType.of(old.custom())) : custom,
                either(mode, old.mode()),
                shared == null ? either(mirror, old.mirror()) : mirror,
                either(acceptUnprotected, old.unprotected()),
                shared == null && base.sharedCache() == null ? either(sizeBytes, old.sizeBytes()) : sizeBytes,
                either(sequentialBypassBytes, old.sequentialBypassBytes()),
                either(dirtyLimitPercent, old.dirtyLimitPercent()),
                either(writeBackBytesPerSecond, old.writeBackBytesPerSecond()),
                either(wearBudgetBytesPerDay, old.wearBudgetBytesPerDay()),
                wipe);
    }

    private Share share(UUID id) {
        return new Share(id, unlessZero(minShareBytes), unlessZero(maxShareBytes));
    }

    private static Long unlessZero(Long bound) {
        return Objects.equals(bound, 0L) ? null : bound;
    }

    private static <T> T either(T given, T otherwise) {
        return given != null ? given : otherwise;
    }
}
