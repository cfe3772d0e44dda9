package io.hotblock.engine;

import io.hotblock.engine.Reply.OpenedView;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;

/** A handle from {@link Command.OpenSnapshot} or {@link Command.OpenReceiver}, which the engine keeps until it is closed. */
public record EngineView(VirtualDiskHandle handle) implements AutoCloseable {

    /** Not on a loop. */
    public static EngineView open(LoopBinding binding, Command command) {
        return of(binding, binding.loop().control(command, OpenedView.class));
    }

    /** As {@link #open}, but it does not wait. */
    public static CompletableFuture<EngineView> startOpening(LoopBinding binding, Command command) {
        return binding.loop()
                .startCommand(command)
                .thenApply(reply ->
                        of(binding, ControlJson.MAPPER.treeToValue(ControlJson.unwrap(reply), OpenedView.class)));
    }

    private static EngineView of(LoopBinding binding, OpenedView opened) {
        return new EngineView(new VirtualDiskHandle(binding, opened.handle(), opened.sizeBytes()));
    }

    /** From any thread, without waiting. The engine lets the requests that it has end first. */
    @Override
    public void close() {
        try {
            handle.binding().execute(() -> {
                var unused = handle.loop().startCommand(new Command.CloseView(handle.handle()));
            });
        } catch (RejectedExecutionException stopped) {
            // It has closed with the engine.
        }
    }
}
