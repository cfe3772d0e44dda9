package io.hotblock.hosts.iscsi;

import static io.hotblock.hosts.iscsi.LoginClient.CONTINUE;
import static io.hotblock.hosts.iscsi.LoginClient.FINAL;
import static io.hotblock.hosts.iscsi.LoginClient.NAME;
import static io.hotblock.hosts.iscsi.LoginClient.TO_FULL_FEATURE;
import static io.hotblock.hosts.iscsi.LoginClient.TO_OPERATIONAL;
import static io.hotblock.hosts.iscsi.LoginClient.header;
import static io.hotblock.hosts.iscsi.LoginClient.text;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.TestAppliance;
import io.hotblock.hosts.export.Network;
import io.hotblock.hosts.export.Target;
import io.hotblock.hosts.iscsi.LoginClient.Response;
import io.hotblock.hosts.iscsi.PortalGroups.Endpoints;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class DiscoveryTest extends LoginFixture {
    @Test
    void libiscsiSeesOnlyWhatItsNameMayUse() throws IOException {
        JsonNode export = exportWith(Map.of("initiators", List.of(NAME)));
        String first = FIRST_BIND + ":" + appliance.iscsiPort();
        String second = SECOND_BIND + ":" + appliance.iscsiPort();
        assertThat(export.get("iscsiPortals").valueStream().map(JsonNode::asString))
                .containsExactly(first, second);
        assertThat(tool(Map.of(), "iscsi-ls", "-s", "-i", NAME, "iscsi://" + first))
                .contains("Target:" + target, first + ",1", second + ",2", "Lun:0");
        assertThat(tool(Map.of(), "iscsi-ls", "-i", "iqn.other", "iscsi://" + first))
                .isEmpty();
    }

    @Test
    void aSessionSeesTheExportsOfTheMoment() throws IOException {
        LoginClient client = discover(connect("127.0.0.2", FIRST_BIND));
        assertThat(ask(client, target)).contains(target);
        assertThat(ask(client, "iqn.other")).isEmpty();
        exportWith(Map.of("allow", List.of("127.0.0.1")));
        assertThat(ask(client, "All") + ask(client, target)).isEmpty();
        assertThat(exportWith(Map.of("protocols", List.of("nbd")))
                        .get("iscsiUrl")
                        .isNull())
                .isTrue();
        assertThat(ask(client, "All")).isEmpty();
    }

    @Test
    void aLongListContinuesUnderDigests() throws IOException {
        List<String> targets = new ArrayList<>();
        for (int i = 0; i < 10; i++) {
            name = createVirtualDisk();
            exportWith(Map.of("allow", List.of("127.0.0.77")));
            targets.add("TargetName=" + target);
        }
        LoginClient client = discover(
                connect("127.0.0.77", FIRST_BIND),
                "MaxRecvDataSegmentLength=512",
                "HeaderDigest=CRC32C",
                "DataDigest=CRC32C");
        client.digests = true;
        Response piece = client.textRequest(CONTINUE, -1, "SendTar".getBytes(UTF_8));
        piece = client.textRequest(FINAL, piece.header().getInt(20), text("gets=All"));
        assertThat(piece.flags()).isEqualTo(CONTINUE);
        assertThat(client.textRequest(FINAL, piece.header().getInt(20) + 9, text())
                        .opcode())
                .isEqualTo(0x3f);
        StringBuilder list = new StringBuilder(piece.text());
        while (piece.flags() != FINAL) {
            assertThat(piece.data()).hasSize(512);
            piece = client.textRequest(FINAL, piece.header().getInt(20), text());
            list.append(piece.text());
        }
        assertThat(piece.header().getInt(20)).isEqualTo(-1);
        assertThat(list.toString().split("\0", -1)).containsAll(targets);

        byte[] damaged = client.encode(header(0x04, FINAL), text("SendTargets=All"));
        damaged[55] ^= 1;
        client.send(damaged);
        assertThat(client.isHungUp()).isTrue();
    }

    @Test
    void itTakesPingsAndALogoutButNoCommands() throws IOException {
        LoginClient client = connect();
        Response login =
                client.login(TO_FULL_FEATURE, "InitiatorName=" + NAME, "SessionType=Discovery", "InitialR2T=No");
        assertThat(login.pairs()).containsExactly("MaxRecvDataSegmentLength=8192", "InitialR2T=Irrelevant");
        Response pong = client.call(header(0x00, FINAL).put(0, (byte) 0), text("ping"));
        assertThat(pong.pairs()).containsExactly("ping");
        assertThat(pong.header().getInt(28)).isEqualTo(101);
        assertThat(client.call(header(0x01, FINAL), text()).opcode()).isEqualTo(0x3f);
        assertThat(client.call(header(0x06, FINAL), text()).opcode()).isEqualTo(0x26);
        assertThat(client.isHungUp()).isTrue();
    }

    /** Nothing connects here: the addresses are those that RFC 5737 and RFC 3849 keep for examples. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            box         | 0.0.0.0 ::             | 0.0.0.0   | 192.0.2.1   | 0.0.0.0/0    | 192.0.2.1:P,1
            box         | 0.0.0.0 ::             | ::        | 2001:db8::1 | ::/0         | [2001:db8::1]:P,2
            203.0.113.9 | 0.0.0.0                | 0.0.0.0   | 192.0.2.1   | 0.0.0.0/0    | 203.0.113.9:P,1
            127.0.0.1   | 0.0.0.0                | 0.0.0.0   | 192.0.2.1   | 0.0.0.0/0    | 192.0.2.1:P,1
            box         | 127.0.0.1 192.0.2.1    | 192.0.2.1 | 192.0.2.1   | 0.0.0.0/0    | 192.0.2.1:P,2
            box         | 192.0.2.1 198.51.100.1 | 192.0.2.1 | 192.0.2.1   | 192.0.2.0/24 | 192.0.2.1:P,1
            box         | 192.0.2.1 2001:db8::1  | 192.0.2.1 | 192.0.2.1   | 0.0.0.0/0    | 192.0.2.1:P,1
            box         | 192.0.2.1 192.0.2.2    | 192.0.2.1 | 192.0.2.1   | 203.0.113.7  | 192.0.2.1:P,1 192.0.2.2:P,2
            box | 192.0.2.1 198.51.100.1 | 192.0.2.1 | 192.0.2.1 | 192.0.2.7 198.51.100.7 | \
            192.0.2.1:P,1 198.51.100.1:P,2
            """)
    void hostsAreToldOnlyOfAddressesThatTheyMayUse(
            String advertised,
            String binds,
            String bind,
            String reached,
            String allow,
            String told,
            @TempDir Path folder) {
        var settings = settings(TestAppliance.settings(folder, null), advertised, binds.split(" ", -1));
        var groups = new PortalGroups(
                settings,
                networks("127.0.0.0/8 192.0.2.0/24 198.51.100.0/24 2001:db8::/64"),
                (id, address) -> settings.dataBinds().indexOf(address) + 1);
        var portal = new InetSocketAddress(NetUtil.createInetAddressFromIpAddressString(reached), 1);
        var endpoints = new Endpoints(portal, portal, NetUtil.createInetAddressFromIpAddressString(bind));
        assertThat(groups.addressesOf(new Target("", UUID.randomUUID(), "", networks(allow), null, null), endpoints))
                .containsExactly(
                        told.replace("P", String.valueOf(settings.iscsiPort())).split(" ", -1));
    }

    private static List<Network> networks(String list) {
        return Stream.of(list.split(" ", -1)).map(Network::parse).toList();
    }

    private static LoginClient discover(LoginClient client, String... keys) throws IOException {
        client.login(TO_OPERATIONAL, "InitiatorName=" + NAME, "SessionType=Discovery", "AuthMethod=CHAP,None")
                .ok();
        client.login(TO_FULL_FEATURE, keys).ok();
        return client;
    }

    private static String ask(LoginClient client, String wanted) throws IOException {
        return client.textRequest(FINAL, -1, text("SendTargets=" + wanted)).text();
    }
}
