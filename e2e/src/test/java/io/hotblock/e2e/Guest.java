package io.hotblock.e2e;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** The Linux that {@code e2e/guest/build} made, in QEMU. It can reach two ports of loopback, and nothing else. */
final class Guest implements AutoCloseable {
    private static final Path FOLDER = Path.of(System.getProperty("hotblock.guest", "target/guest"));
    private static final String PREFIX = "guest: ";
    private static final int LIFE_MINUTES = 15;

    /**
     * QEMU accepts a connection before it knows whether the appliance is there. If that closes at once, Debian 12's
     * iscsid can fail to bind ever after, so it meets silence instead, as from a machine that is off.
     */
    private static final String STAY_SILENT = "cat >/dev/null";

    private final Process qemu;
    private final BufferedReader console;

    /** The settings become the environment of the guest's {@code init}. */
    Guest(int nbdPort, int iscsiPort, Map<String, String> settings) throws IOException {
        assertThat(FOLDER.resolve("initrd"))
                .as("the guest, which `make guest-test` builds")
                .exists();
        String environment = settings.entrySet().stream()
                .map(setting -> setting.getKey() + "=" + setting.getValue())
                .collect(Collectors.joining(" "));
        qemu = new ProcessBuilder(
                        "qemu-system-x86_64",
                        "-accel",
                        "tcg",
                        "-m",
                        "768",
                        "-nodefaults",
                        "-no-reboot",
                        "-display",
                        "none",
                        "-serial",
                        "stdio",
                        "-kernel",
                        "kernel",
                        "-initrd",
                        "initrd",
                        "-append",
                        "console=ttyS0 loglevel=1 panic=-1 " + environment,
                        "-nic",
                        "user,model=virtio-net-pci,restrict=on," + forward(10809, nbdPort, "exit") + ","
                                + forward(3260, iscsiPort, STAY_SILENT))
                .directory(FOLDER.toFile())
                .redirectErrorStream(true)
                .start();
        console = qemu.inputReader(ISO_8859_1);
        CompletableFuture.delayedExecutor(LIFE_MINUTES, TimeUnit.MINUTES).execute(qemu::destroyForcibly);
    }

    /** A forward to "tcp:" would carry one connection only. QEMU sends the guest a command's errors too. */
    private static String forward(int guestPort, int port, String whenRefused) {
        return "guestfwd=tcp:10.0.2.100:%d-cmd:sh -c 'image/bin/busybox nc 127.0.0.1 %d 2>/dev/null || %s'"
                .formatted(guestPort, port, whenRefused);
    }

    /** Shows the guest's console until it says this. */
    void await(String words) throws IOException {
        for (String line = console.readLine(); line != null; line = console.readLine()) {
            System.out.println("| " + line);
            if (line.contains(PREFIX + words)) {
                return;
            }
        }
        throw new AssertionError("The guest ended before it said \"" + words + "\". Its console is above.");
    }

    void proceed() throws IOException {
        qemu.getOutputStream().write('\n');
        qemu.getOutputStream().flush();
    }

    @Override
    public void close() {
        qemu.destroyForcibly().onExit().join();
    }
}
