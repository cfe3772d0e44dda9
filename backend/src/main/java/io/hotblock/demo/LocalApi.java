package io.hotblock.demo;

import io.hotblock.problem.CommandFailure;
import io.hotblock.server.Appliance;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The demo sets its appliance up as an admin would: through the REST API. */
final class LocalApi {
    private final HttpClient http = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();
    private final String url;
    private final String token;

    LocalApi(Appliance appliance) throws IOException {
        url = appliance.url() + "/api/v1";
        token = Files.readString(appliance.settings().dataDir().resolve("admin.token"))
                .strip();
    }

    String url() {
        return url;
    }

    String token() {
        return token;
    }

    JsonNode get(String path) throws IOException, InterruptedException {
        return send("GET", path, HttpRequest.BodyPublishers.noBody());
    }

    /** Fails unless the request succeeds, and the job too, if it is one. */
    JsonNode call(String method, String path, Map<String, ?> body) throws IOException, InterruptedException {
        return send(
                method,
                path,
                HttpRequest.BodyPublishers.ofString(JsonMapper.shared().writeValueAsString(body)));
    }

    private JsonNode send(String method, String path, HttpRequest.BodyPublisher body)
            throws IOException, InterruptedException {
        var request = HttpRequest.newBuilder(URI.create(url + path))
                .header("Authorization", "Bearer " + token)
                .header("Content-Type", "application/json")
                .method(method, body);
        var response = http.send(request.build(), HttpResponse.BodyHandlers.ofString());
        var reply = JsonMapper.shared().readTree(response.body());
        var problem = response.statusCode() >= 400 ? reply : reply.path("error");
        if (problem.isObject()) {
            throw new CommandFailure("%s %s failed: %s"
                    .formatted(method, path, problem.path("detail").asString()));
        }
        return reply;
    }
}
