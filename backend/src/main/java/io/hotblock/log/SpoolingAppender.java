package io.hotblock.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.OutputStreamAppender;
import ch.qos.logback.core.UnsynchronizedAppenderBase;
import ch.qos.logback.core.encoder.Encoder;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import org.slf4j.LoggerFactory;

/**
 * Takes the place of Spring's console appender, which would block its caller on a pipe that nobody reads. Logging is
 * one for the whole process, so each log that is open gets every line.
 */
final class SpoolingAppender extends UnsynchronizedAppenderBase<ILoggingEvent> {
    static final Set<ServiceLog> LOGS = new CopyOnWriteArraySet<>();
    static final Spool CONSOLE = Spool.start("log-console", lines -> System.out.print(lines), ServiceLog::gapNotice);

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
