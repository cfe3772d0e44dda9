package io.hotblock.web.admission;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hotblock.SharedAppliance;
import io.hotblock.TestAppliance.Reply;
import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.Jobs;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.http.HttpRequest.BodyPublishers;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Callers that are slow, silent or gone keep nobody else out. */
class AdmissionTest extends SharedAppliance {
    private static final String HERE = "127.0.0.1";
    private static final String ELSEWHERE = "127.0.0.2";
    private static final String BACKUP =
            "{\"format\": 1, \"version\": \"1\", \"created\": \"2026-01-01T00:00:00Z\", \"parts\": {\"x\": [%s0]}}";

    private final List<Socket> sockets = new ArrayList<>();

    @AfterEach
    void hangUp() throws IOException {
        for (Socket socket : sockets) {
            socket.close();
        }
        sockets.clear();
    }

    private Socket send(String from, String text) throws IOException {
        var socket = new Socket();
        sockets.add(socket);
        socket.setReceiveBufferSize(1024);
        socket.setSoTimeout(60_000);
        socket.bind(new InetSocketAddress(InetAddress.getAllByName(from)[0], 0));
        socket.connect(new InetSocketAddress(
                InetAddress.getAllByName(HERE)[0],
                box.request("/").build().uri().getPort()));
        socket.getOutputStream().write(text.getBytes(UTF_8));
        return socket;
    }

    private String head(String request, String moreHeaders) {
        return request.replaceFirst(" ", " /api/v1") + " HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer "
                + box.token() + "\r\nContent-Type: application/json\r\n" + moreHeaders + "\r\n";
    }

    private static String replyOn(Socket socket) throws IOException {
        return new String(socket.getInputStream().readAllBytes(), UTF_8);
    }

    private void assertAnswers() {
        box.get("/actuator/health/readiness").ok();
        box.get("/pools").ok();
    }

    private Job runUntil(CountDownLatch gate, String kind, String subject) {
        return box.bean(Jobs.class).submitAside(kind, subject, context -> {
            gate.await();
            return "done";
        });
    }

    @Test
    void theAddressWithTheMostUnfinishedRequestsMakesRoom() throws IOException {
        Socket bystander = send(HERE, "");
        List<String> unfinished = List.of(
                "",
                "GET /api/v1/pools HTTP/1.1\r\nHost: loc",
                "POST /api/v1/session HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{",
                head("POST /tokens", "Content-Length: 99\r\n") + "{");
        for (int count = 0; count < HttpConnections.MAX + 100; count++) {
            send(ELSEWHERE, unfinished.get(count % unfinished.size()));
        }
        HttpConnections connections = box.bean(WebServer.class).connections();
        await().until(() -> connections.cutCount() >= 100);

        assertAnswers();
        assertThat(connections.openCount()).isLessThanOrEqualTo(HttpConnections.MAX);
        bystander
                .getOutputStream()
                .write(head("GET /pools", "Connection: close\r\n").getBytes(UTF_8));
        assertThat(replyOn(bystander)).startsWith("HTTP/1.1 200");
    }

    @Test
    void waitsAreLimitedAndAbandonedOnesEnd() throws IOException {
        var gate = new CountDownLatch(1);
        String wait = "/jobs/" + runUntil(gate, "test", "a").id() + "?wait=true";
        // A bundle queues behind this.
        runUntil(gate, "support-bundle", "appliance");
        JobWaits waits = box.bean(JobWaits.class);
        var patient = CompletableFuture.supplyAsync(() -> box.get(wait), task -> new Thread(task).start());
        Socket keyed = send(HERE, head("POST /support-bundles?wait=true", "Idempotency-Key: k\r\n"));
        await().until(() -> box.get("/jobs").ok().findValuesAsString("state").contains("queued"));
        for (int count = 2; count < JobWaits.MAX; count++) {
            send(HERE, head("GET " + wait, ""));
        }
        await().until(() -> waits.count() == JobWaits.MAX);

        assertAnswers();
        int jobCount = box.get("/jobs").ok().size();
        Reply refused = box.post("/support-bundles?wait=true");
        assertThat(refused.code()).isEqualTo("too-many-waits");
        assertThat(refused.headers().firstValue("Retry-After")).isPresent();
        assertThat(box.get("/jobs").ok()).hasSize(jobCount);

        keyed.close();
        await().until(() -> waits.count() == JobWaits.MAX - 1);
        hangUp();
        await().until(() -> waits.count() <= JobWaits.FEW);
        assertThat(patient).isNotDone();

        box.post("/jobs/" + box.get("/jobs").ok().at("/0/id").asString() + "/cancellation")
                .ok();
        Reply repeated = box.send(box.request("/support-bundles?wait=true")
                .header("Idempotency-Key", "k")
                .POST(BodyPublishers.noBody()));
        assertThat(repeated.ok().path("state").asString()).isEqualTo("cancelled");
        gate.countDown();
        assertThat(patient.join().ok().path("result").asString()).isEqualTo("done");
    }

    @Test
    void unfinishedLargeBodiesGiveWayToAFinishedOne() throws IOException {
        String start = head("POST /restores", "Content-Length: 999999\r\n") + " ".repeat(20_000);
        for (int count = 0; count < 3 * Route.Kind.LARGE.slotsPerRoute; count++) {
            send(ELSEWHERE, start);
        }
        RequestSlots slots = box.bean(AdmissionFilter.class).slots();
        await().until(() -> slots.lineLength() > 0);
        assertThat(box.post("/restores?wait=true", BACKUP.formatted("{},".repeat(60_000)))
                        .ok()
                        .path("state")
                        .asString())
                .isEqualTo("succeeded");
    }

    @Test
    void callersThatReadNoRepliesGiveWayToOneThatDoes() throws IOException {
        // It is more than the kernel holds for a socket.
        Job job = box.bean(Jobs.class).submit("test", "b", context -> "x".repeat(6 << 20));
        box.bean(Jobs.class).await(job.id());
        for (int count = 0; count < Route.Kind.READ.slotsPerRoute; count++) {
            send(ELSEWHERE, head("GET /jobs/" + job.id(), ""));
        }
        RequestSlots slots = box.bean(AdmissionFilter.class).slots();
        await().until(() -> slots.takenCount() == Route.Kind.READ.slotsPerRoute);

        assertAnswers();
        assertThat(box.get("/jobs/" + job.id()).status()).isEqualTo(200);
    }

    @Test
    void aBodyHasALimitedNumberOfValues() {
        Reply restore = box.post("/restores", BACKUP.formatted("{},".repeat(255_000)));
        assertThat(restore.status()).isEqualTo(413);
        assertThat(restore.detail()).contains("100000 values");
        assertThat(box.put("/license", "{\"features\": [%s\"\"]}".formatted("\"\",".repeat(10_000)))
                        .detail())
                .contains("10000 values");
        Reply stranger = box.send(
                box.anonymousRequest("/session").method("DELETE", BodyPublishers.ofString(" ".repeat(20_000))));
        assertThat(stranger.detail()).contains("16 KiB");
    }
}
