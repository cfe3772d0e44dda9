package io.hotblock.monitoring.alert;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.net.ssl.SSLContext;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A webhook's server, on loopback. */
final class Receiver implements AutoCloseable {
    final List<Call> calls = new CopyOnWriteArrayList<>();
    volatile int status = 204;

    private final HttpServer server;

    @SuppressWarnings("ArrayRecordComponent") // A signature is of the very bytes.
    record Call(String path, Headers headers, byte[] body, int status) {
        JsonNode json() {
            return JsonMapper.shared().readTree(body);
        }
    }

    Receiver() throws IOException {
        this(HttpServer.create());
    }

    static Receiver overTls(SSLContext identity) throws IOException {
        HttpsServer server = HttpsServer.create();
        server.setHttpsConfigurator(new HttpsConfigurator(identity));
        return new Receiver(server);
    }

    private Receiver(HttpServer server) throws IOException {
        this.server = server;
        server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            int answer = status;
            calls.add(new Call(
                    exchange.getRequestURI().getPath(),
                    exchange.getRequestHeaders(),
                    exchange.getRequestBody().readAllBytes(),
                    answer));
            exchange.getResponseHeaders().add("Location", url("/elsewhere"));
            exchange.sendResponseHeaders(answer, -1);
            exchange.close();
        });
        server.start();
    }

    String url(String path) {
        return (server instanceof HttpsServer ? "https" : "http") + "://127.0.0.1:"
                + server.getAddress().getPort() + path;
    }

    /** What it has accepted, as "EVENT KIND". */
    List<String> heard() {
        return calls.stream()
                .filter(call -> call.status() == 204)
                .map(Call::json)
                .map(body -> body.path("event").asString() + " "
                        + body.at("/alert/kind").asString())
                .toList();
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
