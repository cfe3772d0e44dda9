package io.hotblock.engine;

import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import io.hotblock.platform.problem.CommandFailure;
import java.nio.file.Files;
import java.nio.file.Path;

/** The functions of {@code hotblock.h}. Pointers travel as longs, so that a call allocates nothing. */
final class EngineLibrary {
    static final int OPEN_WITH_THREADS = 1;
    static final int TURN_AGAIN = 1 << 30;
    static final int KEPT = 1 << 30;
    static final int RETURNED = 1 << 29;

    private static final String PATH_PROPERTY = "hotblock.engine.library";
    private static final int ABI_VERSION = 2;

    private static boolean loaded;

    private EngineLibrary() {}

    static synchronized void load() {
        if (loaded) {
            return;
        }
        String path = System.getProperty(PATH_PROPERTY, "");
        if (!Files.isRegularFile(Path.of(path))) {
            throw new CommandFailure(
                    "The engine library is not at '%s'. Set the system property %s to the path of libhotblock.so."
                            .formatted(path, PATH_PROPERTY));
        }
        Native.register(
                EngineLibrary.class,
                NativeLibrary.getInstance(Path.of(path).toAbsolutePath().toString()));
        int version = hb_abi_version();
        if (version != ABI_VERSION) {
            throw new CommandFailure(
                    "%s has interface version %d, but this service needs %d. Install both from one release."
                            .formatted(path, version, ABI_VERSION));
        }
        loaded = true;
    }

    static native int hb_abi_version();

    static native long hb_loop_open(int flags);

    static native int hb_loop_event_fd(long loop);

    static native int hb_loop_timer_fd(long loop);

    static native int hb_loop_turn(long loop, long requests, int count, long completions, int capacity);

    static native void hb_loop_control(long loop, long tag, byte[] json, int jsonBytes);

    static native int hb_loop_take_reply(long loop, long tag, byte[] into, int capacity);

    static native void hb_loop_close(long loop);

    static native long hb_replay_open(byte[] json, int jsonBytes);

    static native int hb_replay_feed(long replay, long[] requests, int count);

    static native int hb_replay_report(long replay, byte[] into, int capacity);

    static native void hb_replay_close(long replay);
}
