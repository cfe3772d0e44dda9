package io.hotblock.hosts.nbd;

import static io.hotblock.hosts.nbd.RawClient.ACK;
import static io.hotblock.hosts.nbd.RawClient.DISC;
import static io.hotblock.hosts.nbd.RawClient.ERR_INVALID;
import static io.hotblock.hosts.nbd.RawClient.ERR_POLICY;
import static io.hotblock.hosts.nbd.RawClient.ERR_TLS_REQD;
import static io.hotblock.hosts.nbd.RawClient.ERR_UNKNOWN;
import static io.hotblock.hosts.nbd.RawClient.OPT_EXPORT_NAME;
import static io.hotblock.hosts.nbd.RawClient.OPT_GO;
import static io.hotblock.hosts.nbd.RawClient.OPT_INFO;
import static io.hotblock.hosts.nbd.RawClient.OPT_LIST;
import static io.hotblock.hosts.nbd.RawClient.OPT_STARTTLS;
import static io.hotblock.hosts.nbd.RawClient.OPT_STRUCTURED_REPLY;
import static io.hotblock.hosts.nbd.RawClient.READ;
import static io.hotblock.hosts.nbd.RawClient.WRITE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.hotblock.Programs;
import io.hotblock.hosts.export.ExportFixture;
import io.hotblock.hosts.export.Leaks;
import io.hotblock.hosts.nbd.RawClient.OptionReply;
import io.hotblock.hosts.nbd.RawClient.SimpleReply;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class TlsTest extends ExportFixture {
    private static final String TLS_12 = "TLSv1.2";
    private static final String TLS_13 = "TLSv1.3";
    private static final int ALERT_RECORD = 21;
    private static final int RECORD_HEADER_BYTES = 5;

    private SSLContext trust;
    private Leaks leaks;

    @BeforeEach
    void trustAndWatch() throws Exception {
        trust = Trust.in(appliance);
        leaks = new Leaks(appliance);
    }

    @AfterEach
    void nothingIsLeft() {
        leaks.close();
    }

    @Test
    void libnbdAndQemuMoveDataOfEverySize(@TempDir Path folder) throws Exception {
        Programs programs = new Programs(folder);
        JsonNode export = requireTls();
        String url = export.get("nbdsUrl").asString() + "?tls-certificates=" + folder;
        Files.writeString(folder.resolve("ca-cert.pem"), Trust.pemOf(appliance));
        assertThat(programs.run("nbdinfo", url)).contains("with TLS", "structured");
        assertThat(programs.fail("qemu-img", "info", export.get("nbdUrl").asString()))
                .contains("requires TLS");

        byte[] data = noise(8 * MIB, 1);
        Files.write(folder.resolve("image"), data);
        programs.run("nbdcopy", "--connections=4", "--threads=4", "--request-size=4096", "--flush", "image", url);
        programs.run(
                "qemu-io",
                "--object=tls-creds-x509,id=tls,endpoint=client,dir=" + folder,
                "--image-opts",
                "driver=nbd,host=127.0.0.1,port=%d,export=%s,tls-creds=tls".formatted(appliance.nbdPort(), name),
                "--cmd=write -P 90 1M 5M",
                "--cmd=write -P 91 512 512",
                "--cmd=read -P 90 1M 5M",
                "--cmd=read -P 91 512 512");
        Arrays.fill(data, MIB, 6 * MIB, (byte) 90);
        Arrays.fill(data, 512, 1024, (byte) 91);
        programs.run("nbdcopy", "--request-size=" + 4 * MIB, url, "copy");
        assertThat(Arrays.mismatch(Files.readAllBytes(folder.resolve("copy")), Arrays.copyOf(data, (int) SIZE_BYTES)))
                .isEqualTo(-1);
    }

    @Test
    void requiringTlsEndsPlainConnectionsAndOutlastsARestart() throws IOException {
        try (RawClient plain = attach();
                RawClient secure = secure(TLS_13).go(name)) {
            assertThat(connections().findValuesAsString("encrypted")).containsExactly("false", "true");
            assertThat(requireTls().get("nbdsUrl").asString())
                    .isEqualTo("nbds://127.0.0.1:" + appliance.nbdPort() + "/" + name);
            assertThat(plain.isHungUp()).isTrue();
            assertThat(secure.read(0, 512)).containsOnly(0);
        }
        leaks.close();
        appliance.restart();
        leaks = new Leaks(appliance);
        await().atMost(Duration.ofMinutes(1))
                .untilAsserted(() -> assertThat(appliance
                                .get("/virtual-disks/" + name)
                                .ok()
                                .get("state")
                                .asString())
                        .isEqualTo("online"));
        assertThat(appliance.get(exportPath()).ok().get("requireTls").asBoolean())
                .isTrue();
        try (RawClient client = negotiate()) {
            assertThat(list(client)).doesNotContain(name);
            assertThat(client.info(OPT_INFO, name).optionReply().type()).isEqualTo(ERR_TLS_REQD);
            assertThat(client.info(OPT_GO, name).optionReply().type()).isEqualTo(ERR_TLS_REQD);
            assertThat(list(client.startTls(trust, TLS_12))).contains(name);
            assertThat(client.go(name).read(0, 512)).containsOnly(0);
        }
        try (RawClient old = negotiate();
                RawClient stranger = connectFrom("127.0.0.2").greet()) {
            assertThat(old.option(OPT_EXPORT_NAME, name.getBytes(UTF_8)).isHungUp())
                    .isTrue();
            assertThat(stranger.info(OPT_GO, name).optionReply().type()).isEqualTo(ERR_UNKNOWN);
        }
    }

    @Test
    void forgetsWhatWasAgreedInPlainTextAndStartsTlsOnlyOnce() throws IOException {
        try (RawClient client = negotiate()) {
            client.option(OPT_STRUCTURED_REPLY).awaitAck().startTls(trust, TLS_13);
            assertThat(client.option(OPT_STARTTLS).optionReply().type()).isEqualTo(ERR_INVALID);
            // This expects a simple reply.
            assertThat(client.go(name).read(0, 512)).containsOnly(0);
        }
    }

    @Test
    void tlsNeedsFixedNewstyle() throws IOException {
        try (RawClient client = connectFrom("127.0.0.1").greet(0)) {
            assertThat(client.option(OPT_STARTTLS).optionReply().type()).isEqualTo(ERR_POLICY);
        }
    }

    @Test
    void anOptionSlippedInBehindStartTlsIsNotObeyed() throws IOException {
        try (RawClient client = negotiate()) {
            client.option(OPT_STARTTLS).info(OPT_GO, name).awaitAck();
            assertThat(client.receive(RECORD_HEADER_BYTES + 2)[0]).isEqualTo((byte) ALERT_RECORD);
            assertThat(client.isHungUp()).isTrue();
        }
    }

    /** All of it arrives in one record, so after the first option epoll has nothing more to report. */
    @ParameterizedTest
    @ValueSource(strings = {TLS_12, TLS_13})
    void servesRequestsThatWereDecryptedBeforeTheMoveToAnotherLoop(String version) throws IOException {
        int count = Transmission.MAX_REQUESTS + 100;
        try (RawClient client = secure(version)) {
            client.info(OPT_INFO, name).info(OPT_GO, name);
            for (int cookie = 0; cookie < count; cookie++) {
                client.request(READ, 0, cookie, 512L * cookie, 512);
            }
            client.request(DISC, 0, 0, 0, 0).awaitAck().awaitAck();
            assertReplies(client, count, 512, new byte[512 * count]);
            assertThat(client.tcp().getInputStream().readAllBytes().length)
                    .as("the record with close_notify")
                    .isBetween(RECORD_HEADER_BYTES + 2, 64);
        }
    }

    @Test
    void aHostThatReadsLateGetsEveryReplyThoughItHasClosedItsSide() throws IOException {
        int count = 24;
        byte[] data = noise(MIB + 512 * count, 2);
        try (RawClient client = secure(TLS_13).go(name)) {
            assertThat(client.write(0, data)).isZero();
            for (int cookie = 0; cookie < count; cookie++) {
                client.request(READ, 0, cookie, 512L * cookie, MIB);
            }
            client.send();
            await().atMost(Duration.ofMinutes(1)).until(() -> readBytes() == (long) count * MIB);
            assertThat(leaks.held("borrowed.bytes")).isPositive();
            client.rekey();
            client.endOutput();
            assertReplies(client, count, MIB, data);
            assertThat(client.isHungUp()).isTrue();
        }
    }

    @Test
    void keysChangeWithinARequest() throws IOException {
        try (RawClient client = secure(TLS_13).go(name)) {
            for (int round = 0; round < 5; round++) {
                byte[] data = noise(100 * 512, round);
                client.request(WRITE, 0, 7, 0, data.length)
                        .bytes(Arrays.copyOf(data, 999))
                        .send()
                        .rekey();
                client.bytes(Arrays.copyOfRange(data, 999, data.length)).sendInPieces(777);
                assertThat(client.errorOf(7)).isZero();
                client.rekey();
                assertThat(client.read(0, data.length)).isEqualTo(data);
            }
        }
    }

    @Test
    void renegotiationEndsTheConnection() throws IOException {
        try (RawClient client = secure(TLS_12).go(name)) {
            assertThatThrownBy(() -> {
                        client.rekey();
                        client.read(0, 512);
                    })
                    .isInstanceOf(IOException.class);
            await().atMost(Duration.ofMinutes(1)).until(() -> connections().isEmpty());
        }
    }

    private RawClient secure(String version) throws IOException {
        return negotiate().startTls(trust, version);
    }

    private JsonNode requireTls() {
        return appliance
                .put(
                        exportPath(),
                        Map.of("protocols", List.of("nbd"), "allow", List.of("127.0.0.1"), "requireTls", true))
                .ok();
    }

    private long readBytes() {
        return appliance
                .get("/virtual-disks/" + name + "/stats")
                .ok()
                .get("readBytes")
                .asLong();
    }

    private static List<String> list(RawClient client) throws IOException {
        List<String> names = new ArrayList<>();
        for (OptionReply reply = client.option(OPT_LIST).optionReply();
                reply.type() != ACK;
                reply = client.optionReply()) {
            names.add(UTF_8.decode(reply.data().position(Integer.BYTES)).toString());
        }
        return names;
    }

    /** Each read began at the sector that its cookie names. */
    private static void assertReplies(RawClient client, int count, int lengthBytes, byte[] data) throws IOException {
        Set<Long> cookies = new HashSet<>();
        for (int i = 0; i < count; i++) {
            SimpleReply reply = client.simpleReply();
            assertThat(reply.error()).isZero();
            cookies.add(reply.cookie());
            int from = 512 * (int) reply.cookie();
            assertThat(Arrays.mismatch(client.receive(lengthBytes), 0, lengthBytes, data, from, from + lengthBytes))
                    .isEqualTo(-1);
        }
        assertThat(cookies).hasSize(count);
    }
}
