package io.hotblock.virtualdisk;

import java.util.UUID;

/** An announced deletion did not happen. */
public record VirtualDiskKept(UUID id, String name) {}
