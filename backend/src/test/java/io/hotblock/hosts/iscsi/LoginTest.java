package io.hotblock.hosts.iscsi;

import static io.hotblock.hosts.iscsi.LoginClient.CONTINUE;
import static io.hotblock.hosts.iscsi.LoginClient.FINAL;
import static io.hotblock.hosts.iscsi.LoginClient.IN_OPERATIONAL;
import static io.hotblock.hosts.iscsi.LoginClient.ISID;
import static io.hotblock.hosts.iscsi.LoginClient.NAME;
import static io.hotblock.hosts.iscsi.LoginClient.TO_FULL_FEATURE;
import static io.hotblock.hosts.iscsi.LoginClient.TO_OPERATIONAL;
import static io.hotblock.hosts.iscsi.LoginClient.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import io.hotblock.hosts.export.HostAccess;
import io.hotblock.hosts.export.HostHistory;
import io.hotblock.hosts.export.HostSession;
import io.hotblock.hosts.export.Initiator;
import io.hotblock.hosts.export.Peer;
import io.hotblock.hosts.iscsi.LoginClient.Response;
import io.hotblock.hosts.iscsi.session.FullFeature;
import io.hotblock.storage.virtualdisk.HeldOpening;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class LoginTest extends LoginFixture {

    @Test
    void aLoginGoesThroughItsStages() throws IOException {
        LoginClient client = connect("127.0.0.2", SECOND_BIND);
        Response first = client.login(TO_OPERATIONAL, introduction("AuthMethod=KRB5,CHAP,None"))
                .ok();
        assertThat(first.flags()).isEqualTo(TO_OPERATIONAL);
        assertThat(first.pairs()).containsExactly("TargetPortalGroupTag=2", "TargetAlias=" + name, "AuthMethod=None");
        assertThat(first.header().getLong(8)).as("ISID, and no TSIH yet").isEqualTo(ISID << 16);

        Response staying = client.login(IN_OPERATIONAL, introduction("InitiatorAlias=host"))
                .ok();
        assertThat(staying.flags()).isEqualTo(IN_OPERATIONAL);
        assertThat(staying.pairs()).containsExactly("MaxRecvDataSegmentLength=262144");

        Response last = client.login(TO_FULL_FEATURE).ok();
        assertThat(last.flags()).isEqualTo(TO_FULL_FEATURE);
        assertThat(last.header().getShort(14)).isNotZero();
        assertThat(last.header().getInt(24)).isEqualTo(first.header().getInt(24) + 2);
        assertThat(last.header().getInt(28)).isEqualTo(100);
        assertThat(last.header().getInt(32)).isEqualTo(100 + FullFeature.WINDOW - 1);

        JsonNode connection = connections().get(0);
        assertThat(connection.get("protocol").asString()).isEqualTo("iscsi");
        assertThat(connection.get("address").asString()).isEqualTo("127.0.0.2");
        assertThat(connection.get("initiator").asString()).isEqualTo(NAME);
        assertThat(connection.get("portal").asString()).isEqualTo(SECOND_BIND + ":" + appliance.iscsiPort());
        assertThat(connection.get("chapUser").isNull()).isTrue();
        assertThat(client.textRequest(FINAL, -1, text("SendTargets=")).value("TargetName"))
                .isEqualTo(target);
        assertThat(client.textRequest(FINAL, -1, text("SendTargets=All")).pairs())
                .containsExactly("SendTargets=Reject");
    }

    @Test
    void eachKeyGetsTheResultOfItsFunction() throws IOException {
        String table = """
                HeaderDigest=MD5,CRC32C,None CRC32C
                HeaderDigest=None,CRC32C None
                DataDigest=MD5 Reject
                MaxConnections=8 1
                MaxConnections=0 Reject
                InitialR2T=No Yes
                ImmediateData=No No
                ImmediateData=Yes Yes
                ImmediateData=yes Reject
                DataPDUInOrder=No Yes
                DataSequenceInOrder=No Yes
                MaxBurstLength=16777215 16776192
                MaxBurstLength=0x1000 4096
                MaxBurstLength=99999999999999999999999 Reject
                FirstBurstLength=1048576 262144
                FirstBurstLength=511 Reject
                DefaultTime2Wait=5 5
                DefaultTime2Retain=20 0
                MaxOutstandingR2T=16 1
                ErrorRecoveryLevel=2 0
                TaskReporting=FastAbort,RFC3720 RFC3720
                iSCSIProtocolLevel=2 1
                OFMarker=Yes No
                OFMarkInt=1~65535 Reject
                SendTargets=All Reject
                AuthMethod=None Reject
                X-com.example.Key=1 NotUnderstood
                """;
        for (String row : table.lines().toList()) {
            String offer = row.substring(0, row.indexOf(' '));
            Response response =
                    connect().login(IN_OPERATIONAL, introduction(offer)).ok();
            assertThat(offer + " " + response.value(offer.substring(0, offer.indexOf('='))))
                    .isEqualTo(row);
        }
        Response both = connect().login(IN_OPERATIONAL, introduction("FirstBurstLength=65536", "MaxBurstLength=8192"));
        assertThat(both.value("FirstBurstLength")).isEqualTo("8192");
    }

    @Test
    void textContinuesInBothDirections() throws IOException {
        String[] keys = IntStream.range(0, 200)
                .mapToObj(i -> "X-com.example.%035d=1".formatted(i))
                .toArray(String[]::new);
        byte[] text = text(introduction(keys));
        LoginClient client = connect();
        Response empty = client.call(client.loginHeader(IN_OPERATIONAL | CONTINUE), Arrays.copyOf(text, 5001));
        assertThat(empty.ok().data()).isEmpty();
        Response first = client.call(client.loginHeader(TO_FULL_FEATURE), Arrays.copyOfRange(text, 5001, text.length));
        assertThat(first.flags()).isEqualTo(IN_OPERATIONAL | CONTINUE);
        assertThat(first.data()).hasSize(8192);
        Response second = client.login(TO_FULL_FEATURE).ok();
        assertThat(second.flags()).isEqualTo(TO_FULL_FEATURE);
        assertThat(first.text() + second.text())
                .endsWith(String.join("\0", keys).replace("=1", "=NotUnderstood") + "\0");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    TargetName=TARGET                                            | 0x0207 | no InitiatorName
                    InitiatorName=iqn.a                                          | 0x0207 | no TargetName
                    InitiatorName=iqn.a TargetName=iqn.b                         | 0x0203 | no such target
                    InitiatorName=iqn.a SessionType=Boot                         | 0x0209 | SessionType
                    InitiatorName=iqn.a InitiatorName=iqn.b                      | 0x0200 | twice
                    InitiatorName=iqn.a TargetName=TARGET nonsense               | 0x0200 | key=value
                    InitiatorName=iqn.a TargetName=TARGET MaxRecvDataSegmentLength=0 | 0x0200 | out of range
                    """)
    void badTextIsRefusedAndExplained(String pairs, int status, String words) throws IOException {
        LoginClient client = connect();
        assertThat(client.login(TO_FULL_FEATURE, pairs.replace("TARGET", target).split(" ", -1))
                        .status())
                .isEqualTo(status);
        assertThat(client.isHungUp()).isTrue();
        assertThat(logged).anyMatch(line -> line.contains(words));
    }

    @ParameterizedTest
    @CsvSource({
        "0, 0x41, 0x020b",
        "3, 1, 0x0205",
        "15, 9, 0x020a",
        "13, 9, 0x0200",
        "21, 9, 0x0200",
        "1, 0x81, 0x0200",
        "1, 0x85, 0x0200",
        "1, 0x86, 0x0200",
        "1, 0xc7, 0x0200"
    })
    void aBadHeaderIsRefused(int at, int value, int status) throws IOException {
        LoginClient client = connect();
        client.login(IN_OPERATIONAL, introduction()).ok();
        assertThat(client.call(client.loginHeader(TO_FULL_FEATURE).put(at, (byte) value), text())
                        .status())
                .isEqualTo(status);
        assertThat(client.isHungUp()).isTrue();
        assertThat(connections()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"InitiatorName=iqn.other", "TargetName=iqn.other", "SessionType=Discovery", "InitialR2T=No"})
    void whatWasSaidCannotBeChanged(String pair) throws IOException {
        LoginClient client = connect();
        client.login(IN_OPERATIONAL, introduction("InitialR2T=Yes")).ok();
        assertThat(client.login(TO_FULL_FEATURE, pair).status()).isEqualTo(0x0200);
    }

    @Test
    void aChangeOfNamesDisconnectsOnlyThoseLeftOut() throws IOException {
        LoginClient stays = logIn(connect());
        LoginClient goes = connect();
        goes.login(TO_FULL_FEATURE, "InitiatorName=iqn.other", "TargetName=" + target)
                .ok();
        exportWith(Map.of("initiators", List.of("IQN.2001-04.com.Example:HOST")));
        assertThat(goes.isHungUp()).isTrue();
        assertThat(stays.textRequest(FINAL, -1, text("SendTargets=")).value("TargetName"))
                .isEqualTo(target);
        assertThat(connect()
                        .login(TO_FULL_FEATURE, "InitiatorName=iqn.other", "TargetName=" + target)
                        .status())
                .isEqualTo(0x0203);
        connect()
                .login(TO_FULL_FEATURE, "InitiatorName=iqn.2001-04.COM.example:Host", "TargetName=" + target)
                .ok();
    }

    @Test
    void aLoginReplacesOnlyTheSessionOnItsOwnPath() throws IOException {
        LoginClient old = logIn(connect());
        logIn(connect(FIRST_BIND, SECOND_BIND));
        LoginClient otherIsid = connect();
        otherIsid.isid++;
        logIn(otherIsid);
        assertThat(connections()).hasSize(3);
        logIn(connect("127.0.0.2", FIRST_BIND));
        assertThat(old.isHungUp()).isTrue();
        assertThat(connections()).hasSize(3);
    }

    @Test
    void aLoginDoesNotWaitForTheSessionThatItReplaces() throws Exception {
        var address = new InetSocketAddress(InetAddress.getLoopbackAddress(), 1);
        Peer peer = Peer.iscsi(address, address, new Initiator(NAME, ISID, 1, null));
        HostSession busy = appliance.bean(HostAccess.class).admit(name, peer);
        logIn(connect());
        assertThat(busy.isConnected()).isFalse();
        busy.end();
    }

    @Test
    void aLoginIsRefusedForNowWhileTheVirtualDiskLoads() throws IOException {
        int status = HeldOpening.during(
                appliance,
                name,
                () -> assertDoesNotThrow(
                        () -> connect().login(TO_FULL_FEATURE, introduction()).status()));
        assertThat(status).isEqualTo(0x0301);
        assertThat(refusals()).singleElement().asString().endsWith("is loading.");
        logIn(connect());
    }

    @Test
    void refusalsAreLoggedAsTextAndSparingly() throws IOException {
        exportWith(Map.of("allow", List.of("10.0.0.0/8")));
        for (int i = 0; i < 3; i++) {
            connect().login(TO_FULL_FEATURE, "InitiatorName=iqn.\"{}\u2028\u202e", "TargetName=" + target);
        }
        assertThat(refusals())
                .containsExactly(
                        "WARN Refused an iSCSI login from 127.0.0.1 as \"iqn.\\x{22}{}\\x{2028}\\x{202e}\" to \""
                                + target + "\". Virtual disk " + name + " is not exported to this address.");
        for (int i = 0; i < 2 * HostHistory.REFUSALS_PER_ADDRESS; i++) {
            connect().login(TO_FULL_FEATURE, "InitiatorName=iqn." + i, "TargetName=" + target);
        }
        connect("127.0.0.2", FIRST_BIND).login(TO_FULL_FEATURE, introduction());
        assertThat(refusals())
                .hasSize(HostHistory.REFUSALS_PER_ADDRESS + 1)
                .last()
                .asString()
                .contains("127.0.0.2");
    }

    private List<String> refusals() {
        return logged.stream()
                .filter(line -> line.contains("Refused") && line.contains(target))
                .toList();
    }
}
