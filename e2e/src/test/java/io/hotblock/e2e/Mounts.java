package io.hotblock.e2e;

import static io.hotblock.e2e.Tools.run;

import java.nio.file.Files;
import java.nio.file.Path;

/** Block devices and ext4 over NBD exports, by way of FUSE and loop devices. Each lasts until its cleanup closes. */
final class Mounts {
    private Mounts() {}

    static void skipIfImpossible(String test) throws Exception {
        Tools.skipUnless(
                run("id", "-u").equals("0") && Tools.hasFuse() && Files.isWritable(Path.of("/dev/loop-control")),
                test + " needs root, loop devices and FUSE");
    }

    /** Returns the device. {@code folder} is for FUSE. */
    static Path attach(Cleanup cleanup, Path folder, String url) throws Exception {
        return attachLoop(cleanup, Tools.mountThroughFuse(cleanup, folder, url), 512);
    }

    static Path mount(Cleanup cleanup, Path device, Path root) throws Exception {
        run("mount", "-t", "ext4", device, Files.createDirectories(root));
        cleanup.later(() -> run("umount", root));
        return root;
    }

    static Path attachLoop(Cleanup cleanup, Path file, int sectorBytes) throws Exception {
        Path device = Path.of(run("losetup", "--find", "--show", "--sector-size", sectorBytes, file));
        cleanup.later(() -> run("losetup", "--detach", device));
        return device;
    }
}
