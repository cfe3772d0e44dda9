package io.hotblock.virtualdisk;

import java.util.UUID;

/**
 * A cache is about to be loaded. If a listener throws a refusal, its virtual disk opens without the SSDs, or stays
 * closed if they hold dirty data.
 */
public record CacheLoading(UUID virtualDiskId, RecordedCache cache) {}
