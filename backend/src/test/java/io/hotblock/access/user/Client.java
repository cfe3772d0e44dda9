package io.hotblock.access.user;

import io.hotblock.TestAppliance;
import io.hotblock.TestAppliance.Reply;
import java.net.http.HttpRequest.BodyPublishers;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/** A caller that keeps its cookie as a browser does, and its CSRF token as the console does. */
public final class Client {
    public static final String PASSWORD = "correct horse";

    final Map<String, String> headers = new HashMap<>();
    private final TestAppliance box;

    public Client(TestAppliance box) {
        this.box = box;
    }

    public static Client withToken(TestAppliance box, String secret) {
        var client = new Client(box);
        client.headers.put("Authorization", "Bearer " + secret);
        return client;
    }

    public static Client signedIn(TestAppliance box, String name, String password) {
        var client = new Client(box);
        client.signIn(name, password).ok();
        return client;
    }

    public static Client ofNewUser(TestAppliance box, String name, String role) {
        box.post("/users", Map.of("name", name, "role", role, "password", PASSWORD))
                .ok();
        return signedIn(box, name, PASSWORD);
    }

    /** Poses as a proxy on this machine that passes on a request from {@code address}. */
    public Client from(String address) {
        headers.put("X-Forwarded-For", address);
        return this;
    }

    public Reply signIn(String name, String password) {
        headers.put("X-CSRF-TOKEN", get("/session").ok().get("csrfToken").asString());
        var reply = send("POST", "/session", Map.of("username", name, "password", password));
        if (reply.status() == 200) {
            headers.put("X-CSRF-TOKEN", reply.json().get("csrfToken").asString());
        }
        return reply;
    }

    public Client newToken(Map<String, String> body) {
        return withToken(box, send("POST", "/tokens", body).ok().get("secret").asString());
    }

    /** The role that the service sees, or "" for nobody. */
    public String role() {
        return get("/session").ok().at("/user/role").asString("");
    }

    public Reply get(String path) {
        return send("GET", path, null);
    }

    public Reply send(String method, String path, @Nullable Object body) {
        var content = body == null
                ? BodyPublishers.noBody()
                : BodyPublishers.ofString(JsonMapper.shared().writeValueAsString(body));
        var request = box.anonymousRequest(path).method(method, content);
        headers.forEach(request::setHeader);
        var reply = box.send(request);
        reply.headers()
                .firstValue("Set-Cookie")
                .ifPresent(cookie -> headers.put("Cookie", cookie.substring(0, cookie.indexOf(';'))));
        return reply;
    }
}
