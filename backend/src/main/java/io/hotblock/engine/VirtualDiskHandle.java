package io.hotblock.engine;

/** An open virtual disk: the way to its loop, and its name in requests, which it keeps on every loop. */
public record VirtualDiskHandle(LoopBinding binding, int handle, long sizeBytes) {
    /** For commands. */
    public EngineLoop loop() {
        return binding.loop();
    }
}
