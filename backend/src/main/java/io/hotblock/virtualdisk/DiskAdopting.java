package io.hotblock.virtualdisk;

import io.hotblock.disk.Disk;

/** A disk is about to be served as it is. A listener forbids that by throwing a refusal. */
public record DiskAdopting(Disk disk) {}
