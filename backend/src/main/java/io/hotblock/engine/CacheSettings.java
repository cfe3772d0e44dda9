package io.hotblock.engine;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.Objects;
import java.util.UUID;

/** What the admin chose for a cache. Null stands for the default, which {@code mode} and {@code mirror} take at once. */
@JsonInclude(JsonInclude.Include.NON_NULL)
@JsonIgnoreProperties(ignoreUnknown = true)
public record CacheSettings(
        String ioType,
        Geometry custom,
        Long sizeBytes,
        Long sequentialBypassBytes,
        CacheMode mode,
        Boolean mirror,
        Integer dirtyLimitPercent,
        Long writeBackBytesPerSecond,
        Share share) {
    public static final int DEFAULT_DIRTY_LIMIT_PERCENT = 50;

    /** A cache's place in a shared cache. A bound that is null or 0 is none. */
    @JsonInclude(JsonInclude.Include.NON_NULL)
    public record Share(UUID sharedCache, Long minBytes, Long maxBytes) {
        public Share {
            minBytes = Objects.equals(minBytes, 0L) ? null : minBytes;
            maxBytes = Objects.equals(maxBytes, 0L) ? null : maxBytes;
        }

        public long leastBytes() {
            return Objects.requireNonNullElse(minBytes, 0L);
        }

        public long mostOf(long capacityBytes) {
            return maxBytes == null ? capacityBytes : Math.min(maxBytes, capacityBytes);
        }
    }

    public CacheSettings {
        mode = Objects.requireNonNullElse(mode, CacheMode.WRITE_THROUGH);
        mirror = Boolean.TRUE.equals(mirror);
    }

    /** Null for a cache with SSDs of its own. */
    public UUID sharedCache() {
        return share == null ? null : share.sharedCache();
    }

    public boolean writesBack() {
        return mode == CacheMode.WRITE_BACK;
    }

    /** Whether dirty data has only one copy. */
    public boolean unprotected() {
        return writesBack() && !mirror;
    }

    public CacheSettings withSize(Long newSizeBytes) {
        return new CacheSettings(
                ioType,
                custom,
                newSizeBytes,
                sequentialBypassBytes,
                mode,
                mirror,
                dirtyLimitPercent,
                writeBackBytesPerSecond,
                share);
    }

    public CacheSettings withMode(CacheMode newMode) {
        return new CacheSettings(
                ioType,
                custom,
                sizeBytes,
                sequentialBypassBytes,
                newMode,
                mirror,
                dirtyLimitPercent,
                writeBackBytesPerSecond,
                share);
    }

    public CacheSettings withShare(Share newShare) {
        return new CacheSettings(
                ioType,
                custom,
                sizeBytes,
                sequentialBypassBytes,
                mode,
                mirror,
                dirtyLimitPercent,
                writeBackBytesPerSecond,
                newShare);
    }
}
