package io.hotblock.engine;

/** An open virtual disk: the loop that owns it, and its name in requests to that loop. */
public record VirtualDiskHandle(EngineLoop loop, int handle, long sizeBytes) {}
