package io.hotblock.appliance.peer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import io.hotblock.StorageFixture;
import io.hotblock.TestAppliance.Reply;
import io.hotblock.appliance.transfer.Chunk;
import io.hotblock.appliance.transfer.Inbound;
import io.hotblock.platform.problem.Refusal;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Sends to a mock that answers nonsense. */
class BadPeerTest extends StorageFixture {
    private static final String TOKEN = "opensesame-token";
    private static final String REPLICATION = "/virtual-disks/vd/replication";
    private static final String NO_REPLICA = "{\"hasSnapshots\": false}";

    private final Map<String, Answer> answers = new ConcurrentHashMap<>();
    private final List<String> asked = new CopyOnWriteArrayList<>();
    private HttpServer mock;

    private record Answer(int status, Function<byte[], String> body) {}

    @BeforeEach
    void startMock() throws IOException {
        mock = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        mock.createContext("/", exchange -> {
            String route = exchange.getRequestURI().getPath().replaceAll(".*/", "");
            asked.add(route);
            Answer answer = answers.get(route);
            byte[] body = answer.body()
                    .apply(exchange.getRequestBody().readAllBytes())
                    .getBytes(UTF_8);
            exchange.getResponseHeaders().add("Location", url() + "/elsewhere");
            exchange.sendResponseHeaders(answer.status(), 0);
            try (OutputStream out = exchange.getResponseBody()) {
                out.write(body);
            }
        });
        mock.start();
    }

    @AfterEach
    void stopMock() {
        mock.stop(0);
    }

    private String url() {
        return "http://127.0.0.1:" + mock.getAddress().getPort();
    }

    private void answer(String route, int status, String body) {
        answers.put(route, new Answer(status, request -> body));
    }

    private Reply addPeer(String url) {
        return box.post("/peers", Map.of("name", "mock", "url", url, "token", TOKEN));
    }

    private String runFails(String code) {
        JsonNode error = box.post(REPLICATION + "/runs?wait=true").ok().get("error");
        assertThat(text(error, "code")).as(error.toString()).isEqualTo(code);
        assertThat(get(REPLICATION).get("snapshot").isNull()).isTrue();
        return text(error, "detail");
    }

    @Test
    void theRulesTakeOnlySafeAddresses() {
        for (String url : List.of(
                "http://192.0.2.1",
                "http://localhost.example.com",
                "ftp://127.0.0.1",
                "https://user:secret@127.0.0.1",
                "https://127.0.0.1/other",
                "https://127.0.0.1?a",
                "https://",
                "127.0.0.1:80")) {
            assertThatThrownBy(() -> PeerRules.origin(url))
                    .as(url)
                    .isInstanceOf(Refusal.class)
                    .hasMessageNotContaining("secret");
        }
        assertThat(PeerRules.origin("HTTP://[::1]:80/api/v1/")).isEqualTo("http://[::1]:80");
        assertThat(PeerRules.check("a", "https://example.com/", "t", "ab".repeat(32))
                        .fingerprint())
                .startsWith("AB:AB:");
        assertThatThrownBy(() -> PeerRules.check("a", url(), "two\nlines", null))
                .hasMessageContaining("token");
        assertThatThrownBy(() -> PeerRules.check("a", "https://example.com", "t", "junk"))
                .hasMessageContaining("PEM");
    }

    @Test
    void nonsenseIsRefusedAndChangesNothing() {
        for (String body : List.of(
                "", "null", "<html>", "[]", "{}", "{\"pools\": [null]}", "[".repeat(5000), " ".repeat(1 << 20))) {
            answer("greetings", 200, body);
            refused(addPeer(url()), "peer-nonsense");
        }
        answer("greetings", 307, "");
        assertThat(addPeer(url()).detail()).contains("redirects");
        assertThat(asked).doesNotContain("elsewhere");
        answer("greetings", 401, "");
        refused(addPeer(url()), "peer-unauthorized");
        assertThat(get("/peers")).isEmpty();

        answer("greetings", 200, "{\"pools\": [{\"name\": \"vault\", \"freeBytes\": 1}], \"newer\": 1}");
        addPeer(url()).ok();
        refused(
                box.patch(
                        "/peers/mock",
                        Map.of("url", "http://127.0.0.2:" + mock.getAddress().getPort())),
                "invalid-request");
        virtualDisk("vd");
        hostIo("vd", "write -P 7 0 64k");
        assertThat(box.put(REPLICATION, Map.of("peer", "mock", "pool", "typo")).detail())
                .contains("It has vault");
        box.put(REPLICATION, Map.of("peer", "mock", "pool", "vault")).ok();

        answer(
                "inquiries",
                409,
                "{\"code\": \"odd\", \"detail\": \"\\u001b[2J%s %s\"}".formatted(TOKEN, "x".repeat(9000)));
        assertThat(runFails("peer-refused")).doesNotContain(TOKEN, "\033").hasSizeLessThan(600);
        answer("inquiries", 200, "{\"base\": \"%s\", \"hasSnapshots\": true}".formatted(UUID.randomUUID()));
        runFails("peer-nonsense");
        assertThat(get("/virtual-disks/vd/snapshots")).isEmpty();

        answer("inquiries", 200, NO_REPLICA);
        for (long offsetBytes : new long[] {-512, 0, 100, GIB}) {
            answer("offers", 200, accepted(new Inbound.Position(offsetBytes, "0".repeat(64))));
            assertThat(runFails("peer-nonsense")).contains("impossible place");
        }
        answers.put("offers", new Answer(200, request -> {
            var offer = JsonMapper.shared().readValue(request, Inbound.Offer.class);
            return accepted(Chunk.start(offer.step(), offer.source().sizeBytes()));
        }));
        answer("chunks", 200, JsonMapper.shared().writeValueAsString(new Inbound.Position(64 * MIB, "0".repeat(64))));
        assertThat(runFails("peer-nonsense")).contains("other data");
        answer("offers", 200, accepted(new Inbound.Position(64 * MIB, "0".repeat(64))));
        answer("completion", 200, "{}");
        assertThat(runFails("peer-nonsense")).contains("another snapshot");

        assertThat(get("/virtual-disks/vd/snapshots")).hasSize(1);
        hostIo("vd", "read -P 7 0 64k");
    }

    private static String accepted(Inbound.Position position) {
        return JsonMapper.shared().writeValueAsString(new Inbound.Accepted(UUID.randomUUID(), position));
    }
}
