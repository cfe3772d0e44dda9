package io.hotblock.sharedcache;

import java.util.UUID;

/** A shared cache has been opened, or has an SSD back. */
public record SharedCacheOpened(UUID id) {}
