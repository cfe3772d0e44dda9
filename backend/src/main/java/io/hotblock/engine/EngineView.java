package io.hotblock.engine;

import io.hotblock.engine.Reply.OpenedView;
import java.util.concurrent.CompletableFuture;

/** A handle from {@link Command.OpenSnapshot} or {@link Command.OpenReceiver}, which the engine keeps until it is closed. */
public record EngineView(VirtualDiskHandle handle) implements AutoCloseable {

    /** {@code loop} is the virtual disk's. Not on a loop. */
    public static EngineView open(EngineLoop loop, Command command) {
        return of(loop, loop.control(command, OpenedView.class));
    }

    /** As {@link #open}, but it does not wait. */
    public static CompletableFuture<EngineView> startOpening(EngineLoop loop, Command command) {
        return loop.startCommand(command)
                .thenApply(
                        reply -> of(loop, ControlJson.MAPPER.treeToValue(ControlJson.unwrap(reply), OpenedView.class)));
    }

    private static EngineView of(EngineLoop loop, OpenedView opened) {
        return new EngineView(new VirtualDiskHandle(loop, opened.handle(), opened.sizeBytes()));
    }

    /** From any thread, without waiting. The engine lets the requests that it has end first. */
    @Override
    public void close() {
        var unused = handle.loop().startCommand(new Command.CloseView(handle.handle()));
    }
}
