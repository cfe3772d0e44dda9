package io.hotblock.log;

import io.hotblock.problem.CommandFailure;
import io.hotblock.settings.Version;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** One run's log: in the {@link LogFolder}, and its newest lines in memory, for when that is full or hangs. */
public final class ServiceLog implements AutoCloseable {
    private static final int RECENT_CHARS = 512 << 10;
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("yyyy-MM-dd'T'HH:mm:ss.SSSXXX");

    private final Spool spool;
    private final Deque<String> recent = new ArrayDeque<>();
    private int recentChars;

    /** The lines that did not reach the file, and why. */
    public record Losses(long lostLines, @Nullable String error) {}

    private ServiceLog(LogFolder folder) {
        var destination = new Spool.Destination() {
            @Override
            public void prepare() throws IOException {
                folder.beginRun();
            }

            @Override
            public void write(String lines) throws IOException {
                folder.log().append(lines);
            }
        };
        spool = Spool.start("log-file", destination, ServiceLog::gapNotice);
    }

    /** Neither fails nor waits, whatever the state of the folder. The caller holds the data folder. */
    public static ServiceLog open(Path dataDir) {
        var log = new ServiceLog(LogFolder.of(dataDir));
        long process = ProcessHandle.current().pid();
        log.add(line("INFO ", "%s %s as process %d".formatted(LogFolder.STARTING, Version.current(), process)));
        SpoolingAppender.LOGS.add(log);
        return log;
    }

    /** Call whenever Spring has set logging up, which it does anew for each start. */
    public static void takeOverLogging() {
        SpoolingAppender.install();
    }

    /** For the file alone: the command line reports a failed start itself. */
    public void startFailed(RuntimeException error) {
        var trace = new StringWriter();
        if (!(error instanceof CommandFailure)) {
            error.printStackTrace(new PrintWriter(trace));
        }
        String message = error instanceof CommandFailure ? error.getMessage() : error.toString();
        add(line("ERROR", LogFolder.START_FAILED + message.replaceAll("\\p{Cntrl}", " ")) + trace);
    }

    public synchronized String recentLines() {
        return String.join("", recent);
    }

    public Losses losses() {
        return new Losses(spool.lostLines(), spool.error());
    }

    /** Waits a few seconds at most for the file to catch up. */
    public void flush() {
        spool.flush();
    }

    @Override
    public void close() {
        SpoolingAppender.LOGS.remove(this);
        SpoolingAppender.CONSOLE.flush();
        spool.close();
    }

    synchronized void add(String line) {
        spool.add(line);
        recent.addLast(line);
        recentChars += line.length();
        while (recentChars > RECENT_CHARS) {
            recentChars -= recent.removeFirst().length();
        }
    }

    static String gapNotice(long lines) {
        return line("WARN ", "ServiceLog: %d lines could not be written here, and are lost".formatted(lines));
    }

    private static String line(String level, String text) {
        return "%s %s %s\n".formatted(TIME.format(OffsetDateTime.now(ZoneId.systemDefault())), level, text);
    }
}
