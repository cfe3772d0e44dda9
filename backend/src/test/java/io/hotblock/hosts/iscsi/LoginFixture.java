package io.hotblock.hosts.iscsi;

import static io.hotblock.hosts.iscsi.LoginClient.NAME;
import static io.hotblock.hosts.iscsi.LoginClient.TO_FULL_FEATURE;
import static java.nio.charset.StandardCharsets.UTF_8;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import io.hotblock.TestAppliance;
import io.hotblock.hosts.export.ExportFixture;
import io.hotblock.platform.settings.ServeSettings;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

/** An appliance with two portal groups, and a new target for each test. */
abstract class LoginFixture extends ExportFixture {
    static final String FIRST_BIND = "127.0.0.1";
    static final String SECOND_BIND = "127.0.0.9";

    final List<String> logged = new CopyOnWriteArrayList<>();
    String target;

    private final List<LoginClient> clients = new ArrayList<>();
    private final AppenderBase<ILoggingEvent> appender = new AppenderBase<>() {
        @Override
        protected void append(ILoggingEvent event) {
            logged.add(event.getLevel() + " " + event.getFormattedMessage());
        }
    };

    @Override
    protected TestAppliance start(Path folder) {
        ServeSettings usual = TestAppliance.settings(folder, null);
        return TestAppliance.start(settings(usual, FIRST_BIND, FIRST_BIND, SECOND_BIND));
    }

    static ServeSettings settings(ServeSettings usual, String advertised, String... binds) {
        return new ServeSettings(
                usual.dataDir(),
                usual.diskDir(),
                usual.httpBind(),
                Stream.of(binds)
                        .map(NetUtil::createInetAddressFromIpAddressString)
                        .toList(),
                advertised,
                usual.httpPort(),
                usual.nbdPort(),
                usual.iscsiPort(),
                null);
    }

    @Override
    @BeforeEach
    protected void exportVirtualDisk() {
        name = createVirtualDisk();
        exportWith(Map.of());
        // The log's limit on refusals starts afresh.
        appliance.advanceClock(Duration.ofMinutes(1));
        logged.clear();
        appender.start();
        rootLogger().addAppender(appender);
    }

    @AfterEach
    void cleanUp() throws IOException {
        rootLogger().detachAppender(appender);
        for (LoginClient client : clients) {
            client.close();
        }
        clients.clear();
        appliance.delete(exportPath()).ok();
    }

    JsonNode exportWith(Map<String, ?> fields) {
        Map<String, Object> body =
                new HashMap<>(Map.of("protocols", List.of("iscsi"), "allow", List.of("127.0.0.0/8")));
        body.putAll(fields);
        JsonNode export = appliance.put(exportPath(), body).ok();
        target = export.get("iscsiTarget").asString(target);
        return export;
    }

    LoginClient connect() throws IOException {
        return connect(FIRST_BIND, FIRST_BIND);
    }

    LoginClient connect(String from, String to) throws IOException {
        LoginClient client = new LoginClient(from, to, appliance.iscsiPort());
        clients.add(client);
        return client;
    }

    /** The keys of a first request, and more. */
    String[] introduction(String... more) {
        return Stream.concat(Stream.of("InitiatorName=" + NAME, "TargetName=" + target), Stream.of(more))
                .toArray(String[]::new);
    }

    LoginClient logIn(LoginClient client) throws IOException {
        client.login(TO_FULL_FEATURE, introduction()).ok();
        return client;
    }

    /** What a tool of libiscsi prints, whether it succeeds or not. */
    static String tool(Map<String, String> environment, String... line) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(line).redirectErrorStream(true);
        builder.environment().putAll(environment);
        return new String(builder.start().getInputStream().readAllBytes(), UTF_8);
    }

    private static Logger rootLogger() {
        return (Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME);
    }
}
