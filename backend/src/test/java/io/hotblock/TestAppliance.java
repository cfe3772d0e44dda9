package io.hotblock;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.appliance.Appliance;
import io.hotblock.appliance.ListenPorts;
import io.hotblock.platform.settings.ServeSettings;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpHeaders;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * The whole service in this process, on free ports and a folder of the test's, with a client for its API. Paths are
 * below /api/v1 unless they begin with /actuator. A body that is a string is sent as it is, any other as JSON.
 */
public final class TestAppliance implements AutoCloseable {
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private final ServeSettings settings;
    private volatile Duration clockOffset = Duration.ZERO;
    private @Nullable Appliance appliance;
    private String token = "";

    public record Reply(int status, HttpHeaders headers, String text) {
        public JsonNode json() {
            return JsonMapper.shared().readTree(text);
        }

        /** The problem's code, or "" if this is no problem. */
        public String code() {
            return json().path("code").asString("");
        }

        public String detail() {
            return json().path("detail").asString("");
        }

        /** The body of a reply that must be a success. */
        public JsonNode ok() {
            assertThat(status).as(text).isBetween(200, 299);
            return json();
        }
    }

    private TestAppliance(ServeSettings settings) {
        this.settings = settings;
    }

    public static TestAppliance start(Path folder) {
        return start(settings(folder, null));
    }

    public static TestAppliance start(ServeSettings settings) {
        return new TestAppliance(settings).start();
    }

    /** Starts it again after {@link #stop}, on the same folders and ports. */
    public TestAppliance start() {
        appliance = Appliance.start(settings, new ShiftedClock());
        try {
            token = Files.readString(dataDir().resolve("admin.token")).strip();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return this;
    }

    public static ServeSettings settings(Path folder, @Nullable Path licenseKey) {
        try {
            return new ServeSettings(
                    folder.resolve("data"),
                    Files.createDirectories(folder.resolve("disks")),
                    "127.0.0.1",
                    List.of(InetAddress.getLoopbackAddress()),
                    "127.0.0.1",
                    ListenPorts.free(),
                    ListenPorts.free(),
                    ListenPorts.free(),
                    licenseKey);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public void stop() {
        if (appliance != null) {
            appliance.close();
            appliance = null;
        }
    }

    public void restart() {
        stop();
        start();
    }

    @Override
    public void close() {
        stop();
    }

    public void advanceClock(Duration time) {
        clockOffset = clockOffset.plus(time);
    }

    public <T> T bean(Class<T> type) {
        return appliance.bean(type);
    }

    public Path dataDir() {
        return settings.dataDir();
    }

    public Path diskDir() {
        return settings.diskDir();
    }

    public int nbdPort() {
        return settings.nbdPort();
    }

    public int iscsiPort() {
        return settings.iscsiPort();
    }

    public String token() {
        return token;
    }

    public Reply get(String path) {
        return send("GET", path, null);
    }

    public Reply post(String path) {
        return send("POST", path, null);
    }

    public Reply post(String path, @Nullable Object body) {
        return send("POST", path, body);
    }

    public Reply put(String path, Object body) {
        return send("PUT", path, body);
    }

    public Reply patch(String path, Object body) {
        return send("PATCH", path, body);
    }

    public Reply delete(String path) {
        return send("DELETE", path, null);
    }

    public Reply send(String method, String path, @Nullable Object body) {
        var content = body == null
                ? HttpRequest.BodyPublishers.noBody()
                : HttpRequest.BodyPublishers.ofString(
                        body instanceof String text ? text : JsonMapper.shared().writeValueAsString(body));
        return send(request(path).method(method, content));
    }

    public Reply send(HttpRequest.Builder request) {
        try {
            var reply = HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
            return new Reply(reply.statusCode(), reply.headers(), reply.body());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }

    /** A request with the token and the JSON content type, to be changed and sent. */
    public HttpRequest.Builder request(String path) {
        return anonymousRequest(path).header("Authorization", "Bearer " + token);
    }

    public HttpRequest.Builder anonymousRequest(String path) {
        var prefix = path.startsWith("/actuator") ? "" : "/api/v1";
        return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + settings.httpPort() + prefix + path))
                .timeout(Duration.ofMinutes(2))
                .header("Content-Type", "application/json");
    }

    private final class ShiftedClock extends Clock {
        @Override
        public Instant instant() {
            return Instant.now().plus(clockOffset);
        }

        @Override
        public ZoneId getZone() {
            return ZoneOffset.UTC;
        }

        @Override
        public Clock withZone(ZoneId zone) {
            return Clock.offset(Clock.system(zone), clockOffset);
        }
    }
}
