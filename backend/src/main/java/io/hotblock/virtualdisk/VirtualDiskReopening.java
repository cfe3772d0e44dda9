package io.hotblock.virtualdisk;

import java.util.UUID;

/** A working virtual disk is about to be closed and opened. A listener forbids that by throwing a refusal. */
public record VirtualDiskReopening(UUID id, String name) {}
