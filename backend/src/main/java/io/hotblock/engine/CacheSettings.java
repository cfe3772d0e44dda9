package io.hotblock.engine;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.Objects;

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
        Long writeBackBytesPerSecond) {
    public static final int DEFAULT_DIRTY_LIMIT_PERCENT = 50;

    public CacheSettings {
        mode = Objects.requireNonNullElse(mode, CacheMode.WRITE_THROUGH);
        mirror = Boolean.TRUE.equals(mirror);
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
                writeBackBytesPerSecond);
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
                writeBackBytesPerSecond);
    }
}
