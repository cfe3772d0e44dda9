package io.hotblock.pool;

import io.hotblock.engine.Health;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A pool as the API shows it. {@code freeBytes} is unknown while it cannot be opened. */
@Schema(name = "Pool")
public record PoolView(
        UUID id,
        String name,
        String raid,
        Health state,
        @Nullable String error,
        long capacityBytes,
        @Nullable Long freeBytes,
        List<UUID> disks,
        boolean simulated) {}
