package io.hotblock.e2e.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.e2e.Cleanup;
import io.hotblock.e2e.Ports;
import io.hotblock.e2e.Tools;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The NBD servers that Hotblock is compared with, each serving one file on loopback. */
final class Peers {
    private Peers() {}

    /** With its cache filter, whose own file lies beside the one that it serves. The cache is warm. */
    static NbdLoad.Export nbdkit(Cleanup cleanup, Path file) throws Exception {
        NbdLoad.Export export = serve(
                cleanup,
                file,
                List.of("env", "TMPDIR=" + file.getParent(), "nbdkit", "-f", "--exit-with-parent", "-i", "127.0.0.1"),
                "--pidfile=",
                List.of("--filter=cache", "file", file, "cache-on-read=true", "cache-min-block-size=4K"));
        Tools.run("nbdcopy", export.url(), "null:");
        return export;
    }

    static NbdLoad.Export qemuNbd(Cleanup cleanup, Path file) throws Exception {
        return serve(
                cleanup,
                file,
                List.of("qemu-nbd", "--persistent", "--shared=4", "--format=raw", "--bind=127.0.0.1"),
                "--pid-file=",
                List.of(file));
    }

    /** The project's own, which only moves the bytes. On the device, all its writes are durable. */
    static Contender floor(Cleanup cleanup, Path file, Place place) throws Exception {
        List<String> program = List.of(NbdLoad.PROGRAM.toString(), "floor", "--direct=" + (place == Place.DEVICE));
        return NbdLoad.of("Floor", List.of(serve(cleanup, file, program, "--pid-file=", List.of(file))));
    }

    /** Each server writes its process's id once it listens. */
    private static NbdLoad.Export serve(Cleanup cleanup, Path file, List<?> program, String pidOption, List<?> rest)
            throws Exception {
        int port = Ports.reserve();
        Path pidFile = file.resolveSibling(port + ".pid");
        Process server = Tools.spawn(
                cleanup,
                Stream.of(program, List.of("--port=" + port, pidOption + pidFile), rest)
                        .flatMap(List::stream)
                        .toArray());
        Tools.waitFor(program.toString(), () -> Files.exists(pidFile) || !server.isAlive());
        assertThat(server.isAlive()).withFailMessage("%s ended", program).isTrue();
        return new NbdLoad.Export("nbd://127.0.0.1:" + port + "/", server.pid());
    }
}
