package io.hotblock.virtualdisk;

import java.util.UUID;

/** A virtual disk was carved from a pool, or adopted. */
public record VirtualDiskCreated(UUID id, String name) {}
