package io.hotblock.virtualdisk;

import java.util.UUID;

/** A virtual disk's handle is retired, so connections that use it must end. */
public record VirtualDiskClosed(UUID id, String name) {}
