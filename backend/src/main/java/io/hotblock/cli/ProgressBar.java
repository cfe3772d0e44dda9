package io.hotblock.cli;

import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.apache.commons.io.input.ProxyInputStream;

/** Shows how much of a stream has been read, on one line that it erases when closed. */
final class ProgressBar extends ProxyInputStream {
    private static final int WIDTH = 30;
    private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(200);
    static final String ERASE_LINE = "\r\033[K";

    private final long totalBytes;
    private final PrintWriter terminal;
    private long readBytes;
    private long drawnAt = System.nanoTime() - PAUSE_NANOS;
    private boolean erased;

    /** A total of 0 means that it is unknown, as for a pipe. */
    ProgressBar(InputStream source, long totalBytes, PrintWriter terminal) {
        super(source);
        this.totalBytes = totalBytes;
        this.terminal = terminal;
    }

    static boolean standardErrorIsTerminal() {
        return isTerminal(2) && !"dumb".equals(System.getenv("TERM"));
    }

    /** {@code System.console()} tells only of standard input and output together. */
    static boolean isTerminal(int descriptor) {
        try {
            return Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor))
                    .toString()
                    .matches("/dev/(pts/|tty|console).*");
        } catch (IOException e) {
            return false;
        }
    }

    static String bar(int percent) {
        int done = percent * WIDTH / 100;
        return "[%s%s] %3d%%  ".formatted("#".repeat(done), "-".repeat(WIDTH - done), percent);
    }

    @Override
    protected synchronized void afterRead(int count) {
        readBytes += Math.max(0, count);
        if (erased || System.nanoTime() - drawnAt < PAUSE_NANOS) {
            return;
        }
        drawnAt = System.nanoTime();
        String bar = totalBytes > 0 ? bar((int) Math.min(100, readBytes * 100 / totalBytes)) : "";
        terminal.print(ERASE_LINE + bar + TerminalFormats.size(readBytes) + " read");
        terminal.flush();
    }

    @Override
    public synchronized void close() throws IOException {
        erased = true;
        terminal.print(ERASE_LINE);
        terminal.flush();
        super.close();
    }
}
