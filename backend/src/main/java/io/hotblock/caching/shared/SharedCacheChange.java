package io.hotblock.caching.shared;

import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.PositiveOrZero;
import jakarta.validation.constraints.Size;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A change to a shared cache. A null field stays as it is.
 *
 * @param sizeBytes its whole capacity; 0 for all of its SSDs
 * @param acceptUnprotected lets the mirror end under virtual disks in write-back
 */
record SharedCacheChange(
        @Nullable @Size(max = 256) List<@NotNull UUID> disks,
        @Nullable Boolean mirror,
        @Nullable @PositiveOrZero Long sizeBytes,
        @Nullable Boolean acceptUnprotected,
        @Nullable Boolean wipe) {

    boolean wipes() {
        return Boolean.TRUE.equals(wipe);
    }
}
