package io.hotblock.virtualdisk;

import java.util.UUID;

/** A virtual disk is about to be deleted. A listener forbids that by throwing a refusal. */
public record VirtualDiskDeleting(UUID id, String name) {}
