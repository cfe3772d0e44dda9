package io.hotblock.virtualdisk;

import java.util.UUID;

/** Hosts may be let in again: an announced deletion did not happen, or an announced reopening has begun. */
public record VirtualDiskKept(UUID id, String name) {}
