package io.hotblock.storage.disk;

import org.jspecify.annotations.Nullable;

/**
 * The whole block device that a disk is, or is a partition of.
 *
 * @param writeCache whether the kernel takes it to have a volatile write cache
 */
public record Drive(String path, long sizeBytes, @Nullable Boolean writeCache) {}
