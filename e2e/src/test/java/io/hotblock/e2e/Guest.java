package io.hotblock.e2e;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** The Linux that {@code e2e/guest/build} made, in QEMU. It can reach only the ports that are forwarded to it. */
final class Guest implements AutoCloseable {
    private static final Path FOLDER = Path.of(System.getProperty("hotblock.guest", "target/guest"));
    private static final String PREFIX = "guest: ";
    private static final int LIFE_MINUTES = 30;
    private static final String MACHINE = "qemu-system-x86_64 -accel tcg -m 1536 -nodefaults -no-reboot -display none"
            + " -serial stdio -kernel kernel -initrd initrd";

    /**
     * QEMU accepts a connection before it knows whether the appliance is there. If that closes at once, Debian 12's
     * iscsid can fail to bind ever after, so it meets silence instead, as from a machine that is off.
     */
    private static final String STAY_SILENT = "cat >/dev/null";

    private final Process qemu;
    private final BufferedReader console;

    /**
     * @param settings the environment of the guest's {@code init}
     * @param hardware options of QEMU
     */
    Guest(Map<String, String> settings, List<String> hardware) throws IOException {
        assertThat(FOLDER.resolve("initrd"))
                .as("the guest, which `make guest-test` builds")
                .exists();
        String environment = settings.entrySet().stream()
                .map(setting -> setting.getKey() + "=" + setting.getValue())
                .collect(Collectors.joining(" "));
        List<String> command = new ArrayList<>(List.of(MACHINE.split(" ", -1)));
        command.addAll(List.of("-append", "console=ttyS0 loglevel=1 panic=-1 " + environment));
        command.addAll(hardware);
        qemu = new ProcessBuilder(command)
                .directory(FOLDER.toFile())
                .redirectErrorStream(true)
                .start();
        console = qemu.inputReader(ISO_8859_1);
        CompletableFuture.delayedExecutor(LIFE_MINUTES, TimeUnit.MINUTES).execute(qemu::destroyForcibly);
    }

    /** The value of a {@code -nic}, for a network that exists only within QEMU. */
    static String network(String... options) {
        return "user,model=virtio-net-pci,restrict=on," + String.join(",", options);
    }

    /** The guest finds the appliance's NBD port at this address. */
    static String nbdAt(String guestAddress, int port) {
        return forward(guestAddress + ":10809", "127.0.0.1", port, "exit");
    }

    static String iscsiAt(String guestAddress, String address, int port) {
        return forward(guestAddress + ":3260", address, port, STAY_SILENT);
    }

    /** A forward to "tcp:" would carry one connection only. QEMU sends the guest a command's errors too. */
    private static String forward(String from, String address, int port, String whenRefused) {
        return "guestfwd=tcp:%s-cmd:sh -c 'image/bin/busybox nc %s %d 2>/dev/null || %s'"
                .formatted(from, address, port, whenRefused);
    }

    /** Shows the guest's console until it says this, and returns the rest of that line. */
    String await(String words) throws IOException {
        for (String line = console.readLine(); line != null; line = console.readLine()) {
            System.out.println("| " + line);
            int at = line.indexOf(PREFIX + words);
            if (at >= 0) {
                return line.substring(at + PREFIX.length() + words.length()).strip();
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
