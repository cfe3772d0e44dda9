package io.hotblock.appliance;

import io.hotblock.platform.problem.CommandFailure;
import java.io.IOException;

/** The service manager, where Hotblock runs as a unit of {@code Type=notify}. */
public final class Systemd {
    private Systemd() {}

    /** Java cannot send to a Unix datagram socket, so systemd's own tool does. */
    public static void reportReady() throws InterruptedException {
        if (System.getenv("NOTIFY_SOCKET") == null) {
            return;
        }
        try {
            new ProcessBuilder("systemd-notify", "--ready").inheritIO().start().waitFor();
        } catch (IOException e) {
            throw CommandFailure.cannot("run systemd-notify, which NOTIFY_SOCKET asks for", e);
        }
    }
}
