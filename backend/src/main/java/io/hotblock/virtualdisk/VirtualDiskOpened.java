package io.hotblock.virtualdisk;

import java.util.UUID;

/** A virtual disk has a new handle, and takes requests. */
public record VirtualDiskOpened(UUID id, String name) {}
