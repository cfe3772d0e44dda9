package io.hotblock.virtualdisk;

import java.util.UUID;

/** A virtual disk is gone. */
public record VirtualDiskDeleted(UUID id, String name) {}
