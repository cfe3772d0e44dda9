package io.hotblock.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The REST API. Every call must succeed, and one that starts a job waits for its success. */
public final class Api {
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private static final JsonMapper JSON = JsonMapper.shared();

    private final HttpClient http;
    private final String baseUrl;
    private final String token;

    Api(String baseUrl, String token) {
        this(HTTP, baseUrl, token);
    }

    Api(HttpClient http, String baseUrl, String token) {
        this.http = http;
        this.baseUrl = baseUrl;
        this.token = token;
    }

    static boolean isReady(String baseUrl) throws InterruptedException {
        try {
            var request = requestTo(baseUrl + "/actuator/health/readiness").build();
            return HTTP.send(request, HttpResponse.BodyHandlers.discarding()).statusCode() == 200;
        } catch (IOException notListeningYet) {
            return false;
        }
    }

    public JsonNode get(String path) throws Exception {
        return call("GET", path, null);
    }

    public JsonNode call(String method, String path, Object body) throws Exception {
        HttpResponse<String> reply = send(method, path, body);
        JsonNode json = JSON.readTree(reply.body());
        return reply.statusCode() == 202 ? awaitJob(json.get("id").asString()) : json;
    }

    /** Waits for no job. */
    public HttpResponse<String> send(String method, String path, Object body) throws Exception {
        var content = body == null
                ? HttpRequest.BodyPublishers.noBody()
                : HttpRequest.BodyPublishers.ofString(JSON.writeValueAsString(body));
        var request = requestTo(baseUrl + "/api/v1" + path)
                .header("Authorization", "Bearer " + token)
                .header("Content-Type", "application/json")
                .method(method, content);
        var reply = http.send(request.build(), HttpResponse.BodyHandlers.ofString());
        assertThat(reply.statusCode())
                .as("%s %s: %s", method, path, reply.body())
                .isBetween(200, 299);
        return reply;
    }

    public String metrics() throws Exception {
        var request = requestTo(baseUrl + "/actuator/prometheus").header("Authorization", "Bearer " + token);
        var reply = http.send(request.build(), HttpResponse.BodyHandlers.ofString());
        assertThat(reply.statusCode()).isEqualTo(200);
        return reply.body();
    }

    /** A page of the console. */
    public String page(String path) throws Exception {
        return http.send(requestTo(baseUrl + path).build(), HttpResponse.BodyHandlers.ofString())
                .body();
    }

    /** Returns the disk's id. */
    public String addDisk(Path path, String media) throws Exception {
        return call("POST", "/disks", Map.of("path", path.toString(), "media", media))
                .get("id")
                .asString();
    }

    /** Makes a pool with one exported virtual disk, and returns its NBD URL. */
    public String addVirtualDisk(String name, long sizeBytes, String... disks) throws Exception {
        call("POST", "/pools", Map.of("name", name + "-pool", "raid", "raid0", "disks", disks));
        call("POST", "/virtual-disks", Map.of("name", name, "pool", name + "-pool", "sizeBytes", sizeBytes));
        return export(name);
    }

    public String export(String name) throws Exception {
        return exportOver(name, "nbd").get("nbdUrl").asString();
    }

    /** Returns the iSCSI URL. */
    public String exportOverIscsiToo(String name) throws Exception {
        return exportOver(name, "nbd", "iscsi").get("iscsiUrl").asString();
    }

    private JsonNode exportOver(String name, String... protocols) throws Exception {
        var body = Map.of("protocols", protocols, "allow", List.of("127.0.0.1"));
        return call("PUT", "/virtual-disks/" + name + "/export", body);
    }

    public void snapshot(String virtualDisk, String name) throws Exception {
        call("POST", "/virtual-disks/" + virtualDisk + "/snapshots", Map.of("name", name));
    }

    /** Exports the clone, and returns its NBD URL. */
    public String addClone(String name, String virtualDisk, String snapshot) throws Exception {
        var origin = Map.of("virtualDisk", virtualDisk, "snapshot", snapshot);
        call("POST", "/virtual-disks", Map.of("name", name, "cloneOf", origin));
        return export(name);
    }

    public void setCache(String name, String ioType, String... ssds) throws Exception {
        setCache(name, Map.of("ioType", ioType, "disks", ssds));
    }

    public void setCache(String name, Map<String, Object> settings) throws Exception {
        if (get("/license").get("state").asString().equals("none")) {
            call("POST", "/license/evaluation", null);
        }
        call("PUT", "/virtual-disks/" + name + "/ssd-cache", settings);
    }

    public void removeCache(String name) throws Exception {
        call("DELETE", "/virtual-disks/" + name + "/ssd-cache", null);
    }

    public long statistic(String name, String field) throws Exception {
        return get("/virtual-disks/" + name + "/stats").required(field).asLong();
    }

    /** Repeats {@code reads} until the cache has served some of them, so that a test of the cache does test it. */
    public void repeatUntilHits(String name, Step reads) throws Exception {
        long beforeBytes = statistic(name, "readHitBytes");
        Tools.waitFor("hits on " + name, () -> {
            reads.run();
            return statistic(name, "readHitBytes") > beforeBytes;
        });
    }

    public interface Step {
        void run() throws Exception;
    }

    private JsonNode awaitJob(String id) throws Exception {
        String path = "/jobs/" + id;
        Tools.waitFor(
                "job " + id,
                () -> !List.of("queued", "running")
                        .contains(get(path).get("state").asString()));
        JsonNode job = get(path);
        assertThat(job.get("state").asString()).as(job.toString()).isEqualTo("succeeded");
        return job;
    }

    private static HttpRequest.Builder requestTo(String url) {
        return HttpRequest.newBuilder(URI.create(url)).timeout(Duration.ofSeconds(Tools.PATIENCE_SECONDS));
    }
}
