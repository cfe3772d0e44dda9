package io.hotblock.e2e.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.e2e.Cleanup;
import io.hotblock.e2e.Ports;
import io.hotblock.e2e.Tools;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Other people's NBD servers, each serving one file on loopback. */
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

    static NbdLoad.Export qemuNbd(Cleanup cleanup, Path file, Place place) throws Exception {
        return serve(
                cleanup,
                file,
                List.of("qemu-nbd", "--persistent", "--shared=4", "--format=raw", "--bind=127.0.0.1"),
                "--pid-file=",
                place == Place.RAM ? List.of(file) : List.of("--cache=none", "--aio=io_uring", file));
    }

    /** Both servers write their process's id once they listen. */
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
