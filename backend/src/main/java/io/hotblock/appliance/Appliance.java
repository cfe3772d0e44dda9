package io.hotblock.appliance;

import com.zaxxer.hikari.HikariDataSource;
import io.hotblock.HotblockApplication;
import io.hotblock.access.tls.ApplianceCertificate;
import io.hotblock.platform.log.ServiceLog;
import io.hotblock.platform.problem.CommandFailure;
import io.hotblock.platform.settings.LocalAddress;
import io.hotblock.platform.settings.ServeSettings;
import io.hotblock.platform.settings.Version;
import io.hotblock.platform.store.DataFolder;
import io.hotblock.platform.store.FolderHealth;
import io.hotblock.platform.store.Store;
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
    private final ServiceLog log;
    private final ConfigurableApplicationContext context;

    private Appliance(
            ServeSettings settings, DataFolder dataFolder, ServiceLog log, ConfigurableApplicationContext context) {
        this.settings = settings;
        this.dataFolder = dataFolder;
        this.log = log;
        this.context = context;
    }

    /** Returns once exports are being served. What the admin can put right is thrown as a {@link CommandFailure}. */
    public static Appliance start(ServeSettings settings, Clock clock) {
        if (settings.diskDir() != null && !Files.isDirectory(settings.diskDir())) {
            throw new CommandFailure("There is no folder %s (--disk-dir).".formatted(settings.diskDir()));
        }
        var dataFolder = DataFolder.claim(settings.dataDir());
        var log = ServiceLog.open(settings.dataDir());
        try {
            withdrawAddress(settings);
            requirePorts(settings);
            var appliance = new Appliance(settings, dataFolder, log, run(settings, clock, log));
            appliance.publishAddress();
            LoggerFactory.getLogger(Appliance.class)
                    .info("Hotblock {} is ready at {}", Version.current(), appliance.url());
            return appliance;
        } catch (RuntimeException e) {
            log.startFailed(plainest(e));
            log.close();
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
        ListenPorts.require(settings.httpAddress(), settings.httpPort(), "--http-bind, --http-port");
        for (InetAddress bind : settings.dataBinds()) {
            ListenPorts.require(bind, settings.nbdPort(), "--data-bind, --nbd-port");
            ListenPorts.require(bind, settings.iscsiPort(), "--data-bind, --iscsi-port");
        }
    }

    private static ConfigurableApplicationContext run(ServeSettings settings, Clock clock, ServiceLog log) {
        var application = new SpringApplication(HotblockApplication.class);
        application.setRegisterShutdownHook(false);
        // An application.properties in the folder that the command happens to run in is not ours.
        application.setDefaultProperties(Map.of("spring.config.location", "classpath:/application.properties"));
        application.addInitializers((GenericApplicationContext context) -> {
            ServiceLog.takeOverLogging();
            // As a ready-made singleton it is not closed with the context, whose end it must record.
            context.getBeanFactory().registerSingleton("serviceLog", log);
            var store = Store.open(settings.dataDir());
            context.registerBean("dataSource", HikariDataSource.class, () -> store);
            context.registerBean("folderHealth", FolderHealth.class, store::health);
            context.registerBean("serveSettings", ServeSettings.class, () -> settings);
            context.registerBean("clock", Clock.class, () -> clock);
        });
        return application.run("--server.address=" + settings.httpBind(), "--server.port=" + settings.httpPort());
    }

    /** Hosts need none of this, so a full data folder is no reason to refuse the start. */
    private void publishAddress() {
        try {
            String certificate =
                    settings.https() ? bean(ApplianceCertificate.class).pem() : null;
            new LocalAddress(settings.dataDir()).publish(url(), certificate);
        } catch (IOException e) {
            LoggerFactory.getLogger(Appliance.class)
                    .warn(
                            "Cannot write the URL to the data folder, so commands need --url and --token-file: {}",
                            e.toString());
        }
    }

    private static void withdrawAddress(ServeSettings settings) {
        try {
            new LocalAddress(settings.dataDir()).withdraw();
        } catch (IOException e) {
            LoggerFactory.getLogger(Appliance.class).warn("Cannot delete the URL in the data folder: {}", e.toString());
        }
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

    /** Where this machine reaches the console and the REST API, with no path. */
    public URI url() {
        InetAddress bind = settings.httpAddress();
        String host = (bind.isAnyLocalAddress() ? InetAddress.getLoopbackAddress() : bind).getHostAddress();
        return URI.create("%s://%s:%s"
                .formatted(
                        settings.https() ? "https" : "http",
                        host.contains(":") ? "[" + host + "]" : host,
                        settings.httpPort()));
    }

    public <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    @Override
    public void close() {
        try (dataFolder;
                log) {
            withdrawAddress(settings);
            context.close();
            LoggerFactory.getLogger(Appliance.class).info("Hotblock has stopped");
        }
    }
}
