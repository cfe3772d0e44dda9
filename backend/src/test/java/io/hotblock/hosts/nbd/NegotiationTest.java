package io.hotblock.hosts.nbd;

import static io.hotblock.hosts.nbd.RawClient.ACK;
import static io.hotblock.hosts.nbd.RawClient.ERR_INVALID;
import static io.hotblock.hosts.nbd.RawClient.ERR_TOO_BIG;
import static io.hotblock.hosts.nbd.RawClient.ERR_UNKNOWN;
import static io.hotblock.hosts.nbd.RawClient.ERR_UNSUP;
import static io.hotblock.hosts.nbd.RawClient.OPT_ABORT;
import static io.hotblock.hosts.nbd.RawClient.OPT_EXPORT_NAME;
import static io.hotblock.hosts.nbd.RawClient.OPT_GO;
import static io.hotblock.hosts.nbd.RawClient.OPT_INFO;
import static io.hotblock.hosts.nbd.RawClient.OPT_LIST;
import static io.hotblock.hosts.nbd.RawClient.OPT_STARTTLS;
import static io.hotblock.hosts.nbd.RawClient.SERVER;
import static io.hotblock.hosts.nbd.RawClient.WRITE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.TestAppliance;
import io.hotblock.hosts.export.ExportFixture;
import io.hotblock.hosts.nbd.RawClient.OptionReply;
import io.hotblock.platform.settings.ServeSettings;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NegotiationTest extends ExportFixture {
    private static final String SECOND_BIND = "127.0.0.9";

    @Override
    protected TestAppliance start(Path folder) {
        ServeSettings usual = TestAppliance.settings(folder, null);
        return TestAppliance.start(new ServeSettings(
                usual.dataDir(),
                usual.diskDir(),
                usual.httpBind(),
                Stream.of("127.0.0.1", SECOND_BIND)
                        .map(NetUtil::createInetAddressFromIpAddressString)
                        .toList(),
                "fd00::2",
                usual.httpPort(),
                usual.nbdPort(),
                usual.iscsiPort(),
                null));
    }

    @Test
    void servesOnEveryDataAddressAndAdvertisesTheGivenHost() throws IOException {
        try (RawClient client = new RawClient("127.0.0.1", SECOND_BIND, appliance.nbdPort())) {
            assertThat(client.greet().go(name).read(0, 512)).containsOnly(0);
        }
        assertThat(appliance.get(exportPath()).ok().get("nbdUrl").asString())
                .isEqualTo("nbd://[fd00::2]:" + appliance.nbdPort() + "/" + name);
    }

    @ParameterizedTest
    @CsvSource({"false, 0x96d", "true, 0x10f"})
    void infoGivesSizesAndFlagsWithoutAttaching(boolean readOnly, short flags) throws IOException {
        export(readOnly, "127.0.0.1");
        try (RawClient client = negotiate().info(OPT_INFO, name)) {
            assertThat(client.optionReply().data())
                    .isEqualTo(ByteBuffer.allocate(12)
                            .putShort((short) 0)
                            .putLong(SIZE_BYTES)
                            .putShort(flags)
                            .flip());
            assertThat(client.optionReply().data())
                    .isEqualTo(ByteBuffer.allocate(14)
                            .putShort((short) 3)
                            .putInt(512)
                            .putInt(4096)
                            .putInt(32 * MIB)
                            .flip());
            assertThat(client.optionReply().type()).isEqualTo(ACK);
            assertThat(connections()).isEmpty();
        }
    }

    @ParameterizedTest
    @CsvSource({"0, 124", "1, 124", "3, 0"})
    void exportNameAttachesOldClients(int clientFlags, int paddingBytes) throws IOException {
        try (RawClient client = connectFrom("127.0.0.1").greet(clientFlags)) {
            client.option(OPT_EXPORT_NAME, name.getBytes(UTF_8)).send();
            assertThat(ByteBuffer.wrap(client.receive(10)).getLong()).isEqualTo(SIZE_BYTES);
            assertThat(client.receive(paddingBytes)).isEqualTo(new byte[paddingBytes]);
            assertThat(client.read(0, 512)).containsOnly(0);
        }
    }

    @Test
    void aHostLearnsOnlyOfWhatItMayUse() throws IOException {
        String forbidden = name;
        name = createVirtualDisk();
        export(false, "127.0.0.2");
        try (RawClient client = connectFrom("127.0.0.2").greet().option(OPT_LIST)) {
            OptionReply listed = client.optionReply();
            assertThat(listed.type()).isEqualTo(SERVER);
            assertThat(listed.data().getInt()).isEqualTo(name.length());
            assertThat(UTF_8.decode(listed.data()).toString()).isEqualTo(name);
            assertThat(client.optionReply().type()).isEqualTo(ACK);

            OptionReply absent = client.info(OPT_GO, "absent").optionReply();
            assertThat(absent.type()).isEqualTo(ERR_UNKNOWN);
            assertThat(client.info(OPT_GO, forbidden).optionReply()).isEqualTo(absent);
            assertThat(client.info(OPT_INFO, forbidden).optionReply().type()).isEqualTo(ERR_UNKNOWN);
            assertThat(client.option(OPT_EXPORT_NAME, forbidden.getBytes(UTF_8)).isHungUp())
                    .isTrue();
        }
    }

    @Test
    void goesOnAfterOptionsThatItRefuses() throws IOException {
        try (RawClient client = negotiate()) {
            assertThat(client.option(OPT_STARTTLS, new byte[1]).optionReply().type())
                    .isEqualTo(ERR_INVALID);
            assertThat(client.option(9999, noise(8192, 1)).optionReply().type()).isEqualTo(ERR_UNSUP);
            assertThat(client.option(OPT_LIST, new byte[1]).optionReply().type())
                    .isEqualTo(ERR_INVALID);
            assertThat(client.info(OPT_GO, "").optionReply().type()).isEqualTo(ERR_UNKNOWN);
            assertThat(client.info(OPT_GO, "x".repeat(4096)).optionReply().type())
                    .isEqualTo(ERR_UNKNOWN);
            byte[][] misshapen = {{}, {0, 0, 0, 0, 0}, {-1, -1, -1, -1, 0, 0}, {0, 0, 0, 1, 0, 0}, {0, 0, 0, 0, 0, 1}};
            for (byte[] data : misshapen) {
                assertThat(client.option(OPT_GO, data).optionReply().type()).isEqualTo(ERR_INVALID);
            }
            assertThat(client.go(name).read(0, 512)).containsOnly(0);
        }
    }

    @Test
    void endsOnAbortAndOnNonsense() throws IOException {
        try (RawClient aborting = negotiate().option(OPT_ABORT);
                RawClient unknownFlag = connectFrom("127.0.0.1").greet(7);
                RawClient wrongMagic = negotiate().bytes(new byte[16]);
                RawClient oversized = negotiate().optionHeader(OPT_GO, -1)) {
            assertThat(aborting.awaitAck().isHungUp()).isTrue();
            assertThat(unknownFlag.isHungUp()).isTrue();
            assertThat(wrongMagic.isHungUp()).isTrue();
            assertThat(oversized.optionReply().type()).isEqualTo(ERR_TOO_BIG);
            assertThat(oversized.isHungUp()).isTrue();
        }
    }

    /** Once for each pool. */
    @RepeatedTest(2)
    void requestsSentAlongWithTheHandshakeAreNotLost() throws IOException {
        byte[] data = noise(8192, 2);
        try (RawClient client = negotiate()
                .info(OPT_GO, name)
                .request(WRITE, 0, 7, 512, data.length)
                .bytes(data)) {
            assertThat(client.awaitAck().errorOf(7)).isZero();
            assertThat(client.read(512, data.length)).isEqualTo(data);
        }
    }

    @Test
    void onlyTheHandshakeHasADeadline() throws IOException {
        try (RawClient attached = attach();
                RawClient dawdling = negotiate()) {
            assertThat(dawdling.isHungUp()).isTrue();
            assertThat(attached.read(0, 512)).containsOnly(0);
        }
    }
}
