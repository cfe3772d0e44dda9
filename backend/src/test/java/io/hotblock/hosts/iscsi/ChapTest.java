package io.hotblock.hosts.iscsi;

import static io.hotblock.hosts.iscsi.LoginClient.FINAL;
import static io.hotblock.hosts.iscsi.LoginClient.IN_OPERATIONAL;
import static io.hotblock.hosts.iscsi.LoginClient.IN_SECURITY;
import static io.hotblock.hosts.iscsi.LoginClient.NAME;
import static io.hotblock.hosts.iscsi.LoginClient.TO_FULL_FEATURE;
import static io.hotblock.hosts.iscsi.LoginClient.TO_OPERATIONAL;
import static io.hotblock.hosts.iscsi.LoginClient.text;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.TestAppliance;
import io.hotblock.hosts.iscsi.LoginClient.Response;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class ChapTest extends LoginFixture {
    private static final int AUTHENTICATION_FAILED = 0x0201;
    private static final String SECRET = "host-secret-0001";
    private static final String MUTUAL_SECRET = "target-secret-01";
    private static final Map<String, String> HOST = Map.of("user", "host", "secret", SECRET);
    private static final Map<String, String> APPLIANCE = Map.of("user", "box", "secret", MUTUAL_SECRET);

    @Test
    void libiscsiGetsInWithTheStoredSecretsAndNoOthers() throws IOException {
        exportWith(Map.of("chap", HOST, "mutualChap", APPLIANCE, "initiators", List.of(NAME)));
        JsonNode export = exportWith(Map.of(
                "chap", Map.of("user", "host"), "mutualChap", Map.of("user", "box"), "initiators", List.of(NAME)));
        String url = export.get("iscsiUrl").asString();
        assertThat(inquire(url, "wrong-secret-001", MUTUAL_SECRET)).contains("Authentication failure");
        assertThat(tool(Map.of(), "iscsi-inq", "-i", NAME, url)).contains("Authentication failure");
        assertThat(logged).anyMatch(line -> line.endsWith("Its CHAP secret is wrong."));
        assertThat(export + " " + logged).doesNotContain(SECRET, MUTUAL_SECRET);

        appliance.restart();
        assertThat(appliance.get(exportPath()).ok()).isEqualTo(export);
        assertThat(inquire(url, SECRET, MUTUAL_SECRET)).contains("DIRECT_ACCESS");
        assertThat(inquire(url, SECRET, "another-target-1")).contains("Invalid CHAP_R");
    }

    @ParameterizedTest
    @CsvSource({"5, MD5", "6, SHA-1", "7, SHA-256", "8, SHA3-256"})
    void bothSidesProveThemselves(int number, String algorithm) throws Exception {
        exportWith(Map.of("chap", HOST, "mutualChap", APPLIANCE));
        LoginClient client = connect();
        Response challenge = challenge(client, "99," + number + ",5");
        assertThat(challenge.value("CHAP_A")).isEqualTo(String.valueOf(number));
        String base64 = Base64.getEncoder().encodeToString(answer(challenge, algorithm, SECRET));
        Response proof =
                client.login(TO_OPERATIONAL, "CHAP_N=host", "CHAP_R=0b" + base64, "CHAP_I=200", "CHAP_C=0X1aB");
        assertThat(proof.ok().pairs())
                .containsExactly(
                        "CHAP_N=box",
                        "CHAP_R=" + hex(digest(algorithm, 200, MUTUAL_SECRET, new byte[] {1, (byte) 0xab})));
        client.login(TO_FULL_FEATURE).ok();
        assertThat(connections().get(0).get("chapUser").asString()).isEqualTo("host");
    }

    @Test
    void thereIsNoWayAround() throws Exception {
        exportWith(Map.of("chap", HOST));
        assertFails(connect().login(TO_FULL_FEATURE, introduction()));
        assertFails(connect().login(IN_OPERATIONAL, introduction()));
        assertFails(connect().login(TO_OPERATIONAL, introduction()));
        assertFails(connect().login(0x83, introduction()));
        assertFails(connect().login(TO_OPERATIONAL, introduction("AuthMethod=None")));
        assertFails(connect().login(TO_OPERATIONAL, introduction("AuthMethod=CHAP", "CHAP_A=4")));
        assertFails(connect().login(TO_OPERATIONAL, introduction("AuthMethod=CHAP", "CHAP_N=host", "CHAP_R=0x00")));

        LoginClient pushy = connect();
        Response earlier = challenge(pushy, "5");
        assertThat(pushy.login(0x83).flags()).isEqualTo(IN_SECURITY);
        assertThat(pushy.login(TO_FULL_FEATURE).status()).isEqualTo(0x0200);

        for (String response : List.of("", "0x", "0xzz", hex(answer(earlier, "MD5", SECRET)))) {
            LoginClient client = connect();
            challenge(client, "5");
            assertFails(client.login(TO_OPERATIONAL, "CHAP_N=host", "CHAP_R=" + response));
        }
        LoginClient stranger = connect();
        assertFails(stranger.login(
                TO_OPERATIONAL, "CHAP_N=other", "CHAP_R=" + hex(answer(challenge(stranger, "5"), "MD5", SECRET))));
        LoginClient wantsMutual = connect();
        assertFails(prove(wantsMutual, challenge(wantsMutual, "5"), "CHAP_I=1", "CHAP_C=0x01"));
        assertThat(connections()).isEmpty();
    }

    @Test
    void aReflectedChallengeGetsNoAnswer() throws Exception {
        exportWith(Map.of("chap", HOST, "mutualChap", APPLIANCE));
        LoginClient client = connect();
        Response challenge = challenge(client, "5");
        String same = "0b" + Base64.getEncoder().encodeToString(bytes(challenge.value("CHAP_C")));
        assertFails(prove(client, challenge, "CHAP_I=1", "CHAP_C=" + same));
    }

    @Test
    void aSecretServesOneDirectionOnAllTargets() {
        exportWith(Map.of("chap", HOST, "mutualChap", APPLIANCE));
        TestAppliance.Reply reply = appliance.put(
                "/virtual-disks/" + createVirtualDisk() + "/export",
                Map.of("protocols", List.of("iscsi"), "allow", List.of(), "chap", APPLIANCE));
        assertThat(reply.detail()).contains("other direction");
    }

    @Test
    void newChapHoldsForSessionsAndForLoginsUnderWay() throws Exception {
        LoginClient open = logIn(connect());
        LoginClient halfwayWithout = connect();
        halfwayWithout.login(TO_OPERATIONAL, introduction("AuthMethod=None")).ok();
        exportWith(Map.of("chap", HOST));
        assertThat(open.isHungUp()).isTrue();
        assertFails(halfwayWithout.login(TO_FULL_FEATURE));

        LoginClient proven = connect();
        prove(proven, challenge(proven, "5")).ok();
        proven.login(TO_FULL_FEATURE).ok();
        LoginClient halfway = connect();
        prove(halfway, challenge(halfway, "5")).ok();
        exportWith(Map.of("chap", Map.of("user", "host"), "mutualChap", APPLIANCE));
        assertThat(connections()).hasSize(1);
        exportWith(Map.of("chap", Map.of("user", "host", "secret", "host-secret-0002")));
        assertThat(proven.isHungUp()).isTrue();
        assertFails(halfway.login(TO_FULL_FEATURE));
    }

    @Test
    void aHostMayInsistOnChapForDiscovery() throws Exception {
        exportWith(Map.of("chap", HOST));
        LoginClient client = connect();
        client.login(IN_SECURITY, "InitiatorName=" + NAME, "SessionType=Discovery", "AuthMethod=CHAP")
                .ok();
        prove(client, client.login(IN_SECURITY, "CHAP_A=5")).ok();
        client.login(TO_FULL_FEATURE).ok();
        assertThat(client.textRequest(FINAL, -1, text("SendTargets=All")).value("TargetName"))
                .isEqualTo(target);
    }

    private static String inquire(String url, String secret, String mutualSecret) throws IOException {
        Map<String, String> accounts = Map.of(
                "LIBISCSI_CHAP_USERNAME",
                "host",
                "LIBISCSI_CHAP_PASSWORD",
                secret,
                "LIBISCSI_CHAP_TARGET_USERNAME",
                "box",
                "LIBISCSI_CHAP_TARGET_PASSWORD",
                mutualSecret);
        return tool(accounts, "iscsi-inq", "-i", NAME, url);
    }

    private Response challenge(LoginClient client, String algorithms) throws IOException {
        Response method = client.login(TO_OPERATIONAL, introduction("AuthMethod=None,CHAP"))
                .ok();
        assertThat(method.flags()).isEqualTo(IN_SECURITY);
        assertThat(method.value("AuthMethod")).isEqualTo("CHAP");
        return client.login(IN_SECURITY, "CHAP_A=" + algorithms).ok();
    }

    private static Response prove(LoginClient client, Response challenge, String... more) throws Exception {
        List<String> pairs = new ArrayList<>(List.of("CHAP_N=host", "CHAP_R=" + hex(answer(challenge, "MD5", SECRET))));
        pairs.addAll(List.of(more));
        return client.login(TO_OPERATIONAL, pairs.toArray(String[]::new));
    }

    private static byte[] answer(Response challenge, String algorithm, String secret) throws GeneralSecurityException {
        return digest(algorithm, Integer.parseInt(challenge.value("CHAP_I")), secret, bytes(challenge.value("CHAP_C")));
    }

    private static byte[] digest(String algorithm, int identifier, String secret, byte[] challenge)
            throws GeneralSecurityException {
        ByteBuffer input = ByteBuffer.allocate(1 + secret.length() + challenge.length);
        return MessageDigest.getInstance(algorithm)
                .digest(input.put((byte) identifier)
                        .put(secret.getBytes(UTF_8))
                        .put(challenge)
                        .array());
    }

    private static String hex(byte[] bytes) {
        return "0x" + HexFormat.of().formatHex(bytes);
    }

    private static byte[] bytes(String hex) {
        return HexFormat.of().parseHex(hex.substring(2));
    }

    private static void assertFails(Response response) {
        assertThat(response.status()).isEqualTo(AUTHENTICATION_FAILED);
        assertThat(response.data()).isEmpty();
    }
}
