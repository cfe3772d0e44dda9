package io.hotblock.e2e.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.e2e.Appliance;
import io.hotblock.e2e.Tools;
import java.io.IOException;
import java.io.OutputStream;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;

/**
 * Many clients that send legal requests to the API, each its next as soon as it has a reply. They parse nothing, so as
 * to leave the cores to the appliance.
 *
 * @param stalled how many more connections send half a request, and then nothing
 */
record Storm(String name, int clients, int stalled, List<Request> requests) {
    static final List<Storm> ALL = List.of(
            new Storm("Restores", 100, 0, List.of(restore(95_000), restore(255_000))),
            new Storm(
                    "Long replies",
                    100,
                    0,
                    List.of(
                            get("/api/v1/audit?limit=1000"),
                            get("/api/v1/jobs?limit=1000"),
                            get("/api/v1/openapi.json"),
                            get("/api/v1/history?span=week"),
                            get("/api/v1/virtual-disks/vd/advice"),
                            get("/actuator/prometheus"))),
            new Storm(
                    "Passwords and bundles",
                    40,
                    0,
                    List.of(
                            new Request("PATCH /api/v1/users/admin", "{\"password\": \"always the same\"}"),
                            new Request("POST /api/v1/support-bundles?wait=true", "{}"))),
            new Storm("Connections", 200, 1000, List.of(get("/api/v1/pools"))));

    record Request(String line, String body) {
        byte[] bytes(String token) {
            return (line + " HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nAuthorization: Bearer " + token
                            + "\r\nContent-Type: application/json\r\nContent-Length: " + body.length() + "\r\n\r\n"
                            + body)
                    .getBytes(UTF_8);
        }
    }

    private static Request get(String path) {
        return new Request("GET " + path, "");
    }

    /** Empty objects are what costs most memory for its bytes. */
    private static Request restore(int objects) {
        return new Request(
                "POST /api/v1/restores",
                "{\"format\":1,\"version\":\"1\",\"created\":\"2026-01-01T00:00:00Z\",\"parts\":{\"x\":["
                        + "{},".repeat(objects) + "{}]}}");
    }

    /** It fails unless the appliance has carried some of its requests out. */
    void rage(Appliance appliance, double seconds) throws Exception {
        String token =
                Files.readString(appliance.dataDir().resolve("admin.token")).strip();
        URI url = URI.create(appliance.baseUrl());
        List<byte[]> texts =
                requests.stream().map(request -> request.bytes(token)).toList();
        var over = new AtomicBoolean();
        var successes = new LongAdder();
        var threads = Executors.newFixedThreadPool(clients);
        List<Future<?>> running = new ArrayList<>();
        List<Socket> sockets = new ArrayList<>();
        try {
            for (int count = 0; count < stalled; count++) {
                sockets.add(new Socket(url.getHost(), url.getPort()));
                sockets.get(count).getOutputStream().write(texts.get(0), 0, texts.get(0).length / 2);
            }
            for (int client = 0; client < clients; client++) {
                byte[] text = texts.get(client % texts.size());
                running.add(threads.submit(() -> {
                    while (!over.get()) {
                        successes.add(succeeds(url, text) ? 1 : 0);
                    }
                }));
            }
            Thread.sleep((long) (1000 * seconds));
        } finally {
            over.set(true);
            threads.shutdown();
            for (Socket socket : sockets) {
                socket.close();
            }
        }
        for (Future<?> client : running) {
            client.get();
        }
        assertThat(successes.sum()).as("successes in the storm " + name).isPositive();
    }

    private static boolean succeeds(URI url, byte[] text) {
        try (var socket = new Socket(url.getHost(), url.getPort())) {
            socket.setSoTimeout(1000 * Tools.PATIENCE_SECONDS);
            socket.getOutputStream().write(text);
            String start = new String(socket.getInputStream().readNBytes("HTTP/1.1 2".length()), UTF_8);
            socket.getInputStream().transferTo(OutputStream.nullOutputStream());
            return start.equals("HTTP/1.1 2");
        } catch (IOException cutOff) {
            return false;
        }
    }
}
