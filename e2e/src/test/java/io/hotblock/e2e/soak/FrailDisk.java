package io.hotblock.e2e.soak;

import io.hotblock.e2e.Appliance;
import io.hotblock.e2e.Cleanup;
import io.hotblock.e2e.Tools;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;

/** A registered FUSE file whose server fails every request while a marker file exists. */
record FrailDisk(String name, String id, Path marker) {
    static FrailDisk add(Cleanup cleanup, Appliance appliance, String name, long sizeBytes, String media)
            throws Exception {
        Path socket = appliance.diskDir().resolveSibling(name + ".socket");
        Path marker = appliance.diskDir().resolveSibling(name + ".failing");
        Tools.spawn(
                cleanup,
                "nbdkit",
                "-f",
                "--exit-with-parent",
                "--log=null",
                "--threads=4",
                "-U",
                socket,
                "--filter=error",
                "memory",
                sizeBytes,
                "error-rate=100%",
                "error-file=" + marker);
        Tools.waitFor("nbdkit", () -> Files.exists(socket));
        Redirect errors =
                Redirect.to(appliance.diskDir().resolveSibling(name + ".errors").toFile());
        Path file = Tools.mountThroughFuse(
                cleanup, appliance.diskDir().resolve(name), "nbd+unix:///?socket=" + socket, errors);
        return new FrailDisk(name, appliance.api().addDisk(file, media), marker);
    }

    String path() {
        return "/disks/" + id;
    }

    boolean isFailing() {
        return Files.exists(marker);
    }

    void fail() throws IOException {
        Files.createFile(marker);
    }

    void recover() throws IOException {
        Files.deleteIfExists(marker);
    }
}
