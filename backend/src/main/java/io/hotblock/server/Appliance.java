package io.hotblock.server;

import com.zaxxer.hikari.HikariDataSource;
import io.hotblock.HotblockApplication;
import io.hotblock.problem.CommandFailure;
import io.hotblock.settings.ServeSettings;
import io.hotblock.settings.Version;
import io.hotblock.store.DataFolder;
import io.hotblock.store.Store;
import java.io.IOException;
import java.net.InetAddress;
import java.net.URI;
import java.nio.file.Files;
import java.time.Clock;
import java.util.Map;
import java.util.stream.IntStream;
import org.slf4j.LoggerFactory;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;

/** One running Hotblock. Closing it stops it cleanly. */
public final class Appliance implements AutoCloseable {
    private final ServeSettings settings;
    private final DataFolder dataFolder;
    private final ConfigurableApplicationContext context;

    private Appliance(ServeSettings settings, DataFolder dataFolder, ConfigurableApplicationContext context) {
        this.settings = settings;
        this.dataFolder = dataFolder;
        this.context = context;
    }

    /** Returns once exports are being served. What the admin can put right is thrown as a {@link CommandFailure}. */
    public static Appliance start(ServeSettings settings, Clock clock) {
        if (settings.diskDir() != null && !Files.isDirectory(settings.diskDir())) {
            throw new CommandFailure("There is no folder %s (--disk-dir).".formatted(settings.diskDir()));
        }
        var dataFolder = DataFolder.claim(settings.dataDir());
        try {
            requirePorts(settings);
            var appliance = new Appliance(settings, dataFolder, run(settings, clock));
            LoggerFactory.getLogger(Appliance.class)
                    .info("Hotblock {} is ready at {}", Version.current(), appliance.url());
            return appliance;
        } catch (RuntimeException e) {
            dataFolder.close();
            throw plainest(e);
        }
    }

    /** Finds a port that is taken at once, before any disk is opened. */
    private static void requirePorts(ServeSettings settings) {
        if (IntStream.of(settings.httpPort(), settings.nbdPort(), settings.iscsiPort())
                        .distinct()
                        .count()
                < 3) {
            throw new CommandFailure("--http-port, --nbd-port and --iscsi-port must differ.");
        }
        try {
            Ports.require(InetAddress.getByName(settings.httpBind()), settings.httpPort(), "--http-bind, --http-port");
        } catch (IOException e) {
            throw CommandFailure.cannot("resolve --http-bind", e);
        }
        for (InetAddress bind : settings.dataBinds()) {
            Ports.require(bind, settings.nbdPort(), "--data-bind, --nbd-port");
            Ports.require(bind, settings.iscsiPort(), "--data-bind, --iscsi-port");
        }
    }

    private static ConfigurableApplicationContext run(ServeSettings settings, Clock clock) {
        var application = new SpringApplication(HotblockApplication.class);
        application.setRegisterShutdownHook(false);
        // An application.properties in the folder that the command happens to run in is not ours.
        application.setDefaultProperties(Map.of("spring.config.location", "classpath:/application.properties"));
        application.addInitializers((GenericApplicationContext context) -> {
            var store = Store.open(settings.dataDir());
            context.registerBean("dataSource", HikariDataSource.class, () -> store);
            context.registerBean("serveSettings", ServeSettings.class, () -> settings);
            context.registerBean("clock", Clock.class, () -> clock);
        });
        return application.run("--server.address=" + settings.httpBind(), "--server.port=" + settings.httpPort());
    }

    private static RuntimeException plainest(RuntimeException error) {
        for (Throwable cause = error; cause != null; cause = cause.getCause()) {
            if (cause instanceof CommandFailure failure) {
                return failure;
            }
        }
        return error;
    }

    public ServeSettings settings() {
        return settings;
    }

    /** Where the REST API's server listens, with no path. */
    public URI url() {
        var host = settings.httpBind().contains(":") ? "[" + settings.httpBind() + "]" : settings.httpBind();
        return URI.create("http://" + host + ":" + settings.httpPort());
    }

    public <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    @Override
    public void close() {
        try (dataFolder) {
            context.close();
        }
        LoggerFactory.getLogger(Appliance.class).info("Hotblock has stopped");
    }
}
