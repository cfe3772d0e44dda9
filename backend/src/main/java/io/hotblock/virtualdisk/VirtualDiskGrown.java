package io.hotblock.virtualdisk;

import java.util.UUID;

/** A virtual disk is now {@code sizeBytes} large. */
public record VirtualDiskGrown(UUID id, String name, long sizeBytes) {}
