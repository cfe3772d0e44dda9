package io.hotblock.hosts.export;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.AppenderBase;
import io.hotblock.TestAppliance;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.slf4j.LoggerFactory;

/**
 * Put it in a try-with-resources, outside every client of the appliance. Closing it waits until hosts hold no buffer,
 * memory quota, session or connection slot, and fails if an error, or a warning with an exception, was logged.
 */
public final class Leaks implements AutoCloseable {
    private static final List<String> GAUGES = List.of("connections", "sessions", "borrowed.bytes", "buffers");

    private final MeterRegistry meters;
    private final Logger root = (Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME);
    private final List<String> errors = new CopyOnWriteArrayList<>();
    private final AppenderBase<ILoggingEvent> listener = new AppenderBase<>() {
        @Override
        protected void append(ILoggingEvent event) {
            boolean thrown = event.getThrowableProxy() != null;
            if (event.getLevel().isGreaterOrEqual(thrown ? Level.WARN : Level.ERROR)) {
                errors.add(event.getFormattedMessage() + "\n" + ThrowableProxyUtil.asString(event.getThrowableProxy()));
            }
        }
    };

    public Leaks(TestAppliance appliance) {
        meters = appliance.bean(MeterRegistry.class);
        listener.start();
        root.addAppender(listener);
    }

    /** The gauge {@code hotblock.host.NAME}. */
    public long held(String name) {
        return (long) meters.get("hotblock.host." + name).gauge().value();
    }

    @Override
    public void close() {
        try {
            await().untilAsserted(() ->
                    GAUGES.forEach(name -> assertThat(held(name)).as(name).isZero()));
        } finally {
            root.detachAppender(listener);
        }
        assertThat(errors).as("logged errors").isEmpty();
    }
}
