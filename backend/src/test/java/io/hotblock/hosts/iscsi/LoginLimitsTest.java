package io.hotblock.hosts.iscsi;

import static io.hotblock.hosts.iscsi.LoginClient.CONTINUE;
import static io.hotblock.hosts.iscsi.LoginClient.FINAL;
import static io.hotblock.hosts.iscsi.LoginClient.IN_OPERATIONAL;
import static io.hotblock.hosts.iscsi.LoginClient.IN_SECURITY;
import static io.hotblock.hosts.iscsi.LoginClient.NAME;
import static io.hotblock.hosts.iscsi.LoginClient.TO_FULL_FEATURE;
import static io.hotblock.hosts.iscsi.LoginClient.TO_OPERATIONAL;
import static io.hotblock.hosts.iscsi.LoginClient.header;
import static io.hotblock.hosts.iscsi.LoginClient.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hotblock.hosts.transport.ConnectionSlots;
import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class LoginLimitsTest extends LoginFixture {
    private static final String FUZZER = "127.0.0.3";
    private static final int ROUNDS = 1500;
    private static final String[] DISCOVERY = {"InitiatorName=" + NAME, "SessionType=Discovery"};
    private static final List<String> ODD_PAIRS = List.of(
            "",
            "=",
            "AuthMethod=CHAP",
            "AuthMethod=,",
            "CHAP_A=0x8",
            "CHAP_R=0b=",
            "CHAP_I=256",
            "CHAP_C=0x",
            "CHAP_N=",
            "HeaderDigest=CRC32C",
            "DataDigest=CRC32C",
            "MaxBurstLength=-1",
            "FirstBurstLength=Reject",
            "SendTargets=",
            "MaxRecvDataSegmentLength=512",
            "SendTargets=" + "\ufdfa".repeat(70),
            "TargetName=" + "x".repeat(300),
            "SessionType=Discovery");

    @Test
    void sizesAndCountsAreLimited() throws IOException {
        LoginClient large = connect();
        large.send(large.loginHeader(IN_OPERATIONAL)
                .putInt(4, Pdu.MAX_DATA_BYTES + 1)
                .array());
        assertThat(large.isHungUp()).isTrue();

        LoginClient wordy = connect();
        for (int i = 0; i < TextExchange.MAX_REQUEST_BYTES / Pdu.MAX_DATA_BYTES; i++) {
            wordy.call(wordy.loginHeader(CONTINUE), new byte[Pdu.MAX_DATA_BYTES])
                    .ok();
        }
        assertThat(wordy.login(CONTINUE, "a=b").status()).isEqualTo(0x0200);

        LoginClient endless = connect();
        for (int i = 0; i < Login.MAX_REQUESTS; i++) {
            endless.login(IN_OPERATIONAL, introduction()).ok();
        }
        assertThat(endless.login(IN_OPERATIONAL).status()).isEqualTo(0x0200);
    }

    /** The silent connections time out while the fuzzing goes on, which saves waiting for them. */
    @Test
    void damagedAndSilentLoginsLeaveNothingBehindAndDisturbNobody() throws IOException {
        LoginClient bystander = logIn(connect(FIRST_BIND, SECOND_BIND));
        List<LoginClient> silent = List.of(connect(), connect(), connect());
        silent.get(1).login(IN_OPERATIONAL, introduction()).ok();
        silent.get(2).login(TO_FULL_FEATURE, DISCOVERY).ok();
        String open = target;
        String openName = name;
        name = createVirtualDisk();
        exportWith(Map.of("chap", Map.of("user", "host", "secret", "host-secret-0001")));

        for (int seed = 0; seed < ROUNDS; seed++) {
            fuzz(new Random(seed), seed % 2 == 0 ? open : target);
        }

        assertThat(connections()).isEmpty();
        name = openName;
        await().until(() -> connections().size() == 1);
        await().atMost(Duration.ofMinutes(1)).ignoreExceptions().until(this::hasEverySlot);
        for (LoginClient client : silent) {
            assertThat(client.isHungUp()).isTrue();
        }
        assertThat(bystander.textRequest(FINAL, -1, text("SendTargets=")).value("TargetName"))
                .isEqualTo(open);
        assertThat(logged).noneMatch(line -> line.startsWith("ERROR"));
    }

    private void fuzz(Random random, String targetName) throws IOException {
        try (LoginClient client = new LoginClient(FUZZER, FIRST_BIND, appliance.iscsiPort())) {
            boolean discovery = random.nextBoolean();
            List<byte[]> script = new ArrayList<>();
            String wanted = discovery ? "SessionType=Discovery" : "TargetName=" + targetName;
            String method = discovery || random.nextBoolean() ? "AuthMethod=CHAP,None" : "AuthMethod=CHAP";
            script.add(damage(
                    random, client, client.loginHeader(TO_OPERATIONAL), "InitiatorName=" + NAME, wanted, method));
            if (!discovery && targetName.equals(target)) {
                script.add(damage(random, client, client.loginHeader(IN_SECURITY), "CHAP_A=7,5"));
                script.add(damage(random, client, client.loginHeader(TO_OPERATIONAL), "CHAP_N=host", "CHAP_R=0bAAAA"));
            }
            script.add(damage(
                    random, client, client.loginHeader(TO_FULL_FEATURE), "MaxBurstLength=4096", "InitialR2T=No"));
            for (int i = 0; discovery && i < 6; i++) {
                ByteBuffer request = header(random.nextInt(4) == 0 ? random.nextInt(8) : 0x04, random.nextInt(3) << 6);
                script.add(damage(random, client, request.putInt(20, random.nextInt(6) - 1), "SendTargets=All"));
            }
            for (byte[] pdu : script) {
                client.send(pdu);
            }
            if (random.nextInt(4) == 0) {
                client.socket.setSoLinger(true, 0);
            } else {
                // A hang would end this with a timeout, which is no SocketException.
                client.socket.shutdownOutput();
                client.socket.getInputStream().readAllBytes();
            }
        } catch (SocketException expected) {
            // The appliance hung up first.
        }
    }

    private static byte[] damage(Random random, LoginClient client, ByteBuffer header, String... pairs) {
        List<String> all = new ArrayList<>(List.of(pairs));
        if (random.nextInt(4) == 0) {
            all.add(ODD_PAIRS.get(random.nextInt(ODD_PAIRS.size())));
        }
        byte[] pdu = client.encode(header, text(all.toArray(String[]::new)));
        switch (random.nextInt(20)) {
            case 0 -> pdu[1] = (byte) random.nextInt();
            case 1 -> pdu[random.nextInt(48)] ^= (byte) (1 << random.nextInt(8));
            case 2, 3 -> pdu[48 + random.nextInt(pdu.length - 48)] = (byte) random.nextInt();
            case 4 -> pdu = Arrays.copyOf(pdu, random.nextInt(pdu.length));
            default -> {}
        }
        return pdu;
    }

    private boolean hasEverySlot() throws IOException {
        List<LoginClient> all = new ArrayList<>();
        try {
            while (all.size() < ConnectionSlots.MAX_PER_ADDRESS) {
                all.add(connect(FUZZER, FIRST_BIND));
                all.get(all.size() - 1).login(TO_FULL_FEATURE, DISCOVERY).ok();
            }
            return true;
        } finally {
            for (LoginClient client : all) {
                client.close();
            }
        }
    }
}
