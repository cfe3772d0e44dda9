package io.hotblock.alert;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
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
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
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
        return "http://127.0.0.1:" + server.getAddress().getPort() + path;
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
