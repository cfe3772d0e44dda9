package io.hotblock.platform.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.OutputStreamAppender;
import ch.qos.logback.core.UnsynchronizedAppenderBase;
import ch.qos.logback.core.encoder.Encoder;
import io.hotblock.platform.problem.CommandFailure;
import io.hotblock.platform.settings.Version;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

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
        spool = Spool.start("log-file", folder::beginRun, folder.log()::append, ServiceLog::gapNotice);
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

    private static String gapNotice(long lines) {
        return line("WARN ", "ServiceLog: %d lines could not be written here, and are lost".formatted(lines));
    }

    private static String line(String level, String text) {
        return "%s %s %s\n".formatted(TIME.format(OffsetDateTime.now(ZoneId.systemDefault())), level, text);
    }

    /**
     * Takes the place of Spring's console appender, which would block its caller on a pipe that nobody reads. Logging is
     * one for the whole process, so each log that is open gets every line.
     */
    private static final class SpoolingAppender extends UnsynchronizedAppenderBase<ILoggingEvent> {
        static final Set<ServiceLog> LOGS = new CopyOnWriteArraySet<>();
        static final Spool CONSOLE =
                Spool.start("log-console", () -> {}, lines -> System.out.print(lines), ServiceLog::gapNotice);

        private final Encoder<ILoggingEvent> encoder;

        private SpoolingAppender(Encoder<ILoggingEvent> encoder) {
            this.encoder = encoder;
        }

        static synchronized void install() {
            var root = (Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME);
            if (root.getAppender("CONSOLE") instanceof OutputStreamAppender<ILoggingEvent> console) {
                var appender = new SpoolingAppender(console.getEncoder());
                appender.setContext(root.getLoggerContext());
                appender.start();
                root.addAppender(appender);
                root.detachAppender(console);
            }
        }

        @Override
        protected void append(ILoggingEvent event) {
            String line = new String(encoder.encode(event), UTF_8);
            CONSOLE.add(line);
            LOGS.forEach(log -> log.add(line));
        }
    }
}
