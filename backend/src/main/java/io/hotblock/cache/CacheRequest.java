package io.hotblock.cache;

import io.hotblock.engine.CacheMode;
import io.hotblock.engine.CacheSettings;
import io.hotblock.engine.CacheSettings.Share;
import io.hotblock.engine.Geometry;
import io.hotblock.problem.Refusal;
import io.hotblock.settings.Names;
import io.hotblock.sharedcache.SharedCache;
import io.hotblock.sharedcache.SharedCaches;
import io.hotblock.virtualdisk.RecordedCache;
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
 */
public record CacheRequest(
        @Nullable @Size(max = 64) String ioType,
        @Nullable @Size(max = 256) List<@NotNull UUID> disks,
        @Nullable @Size(max = 64) String sharedCache,

        @Nullable @Pattern(regexp = Names.PATTERN, message = Names.MESSAGE)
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
        @Nullable Boolean wipe) {

    static final String CUSTOM = "custom";
    static final String ADAPTIVE = "adaptive";

    public record CustomIoType(
            @NotNull @Positive Integer blockBytes,
            @NotNull @Positive Integer subBlockBytes,
            @NotNull @Min(0) @Max(255) Integer populateOnRead,
            @NotNull @Min(0) @Max(255) Integer populateOnWrite) {

        static CustomIoType of(Geometry geometry) {
            return geometry == null
                    ? null
                    : new CustomIoType(
                            geometry.blockBytes(),
                            geometry.subBlockBytes(),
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
                ioType, disks, null, null, null, null, null, null, null, null, null, null, null, null, null);
    }

    /** The request that changes nothing. */
    static CacheRequest repeating(RecordedCache cache, SharedCaches sharedCaches) {
        return of(null, null).over(cache, sharedCaches);
    }

    List<UUID> ssds() {
        return Objects.requireNonNullElse(disks, List.of());
    }

    boolean mirrors() {
        return Boolean.TRUE.equals(mirror);
    }

    boolean wipes() {
        return Boolean.TRUE.equals(wipe);
    }

    /** Refuses fields that do not go together. */
    void checkFields() {
        var bounds = new Share(null, minShareBytes, maxShareBytes);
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

    /** {@code shared} is the shared cache that it names or would make, or null. */
    CacheSettings settings(SharedCache shared) {
        return new CacheSettings(
                Objects.requireNonNullElse(ioType, ADAPTIVE),
                custom == null ? null : custom.geometry(),
                shared == null ? sizeBytes : null,
                sequentialBypassBytes,
                mode,
                shared == null ? mirrors() : shared.mirror(),
                dirtyLimitPercent,
                Objects.equals(writeBackBytesPerSecond, 0L) ? null : writeBackBytesPerSecond,
                shared == null ? null : new Share(shared.id(), minShareBytes, maxShareBytes));
    }

    /** This request as a PATCH of {@code base}. Naming SSDs leaves a shared cache, and naming one of those leaves the SSDs. */
    CacheRequest over(RecordedCache base, SharedCaches sharedCaches) {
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
                wipe);
    }

    private static <T> T either(T given, T otherwise) {
        return given != null ? given : otherwise;
    }
}
