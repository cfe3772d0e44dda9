package io.hotblock.pool;

import java.util.UUID;

/** What is recorded of a pool. Its disks are those that it has claimed. */
public record Pool(UUID id, String name, String raid, long capacityBytes) {}
