package io.hotblock.virtualdisk;

import java.util.UUID;

/** A virtual disk was carved from a pool, adopted, or put on an RBD image. */
public record VirtualDiskCreated(UUID id, String name) {}
