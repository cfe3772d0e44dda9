package io.hotblock.hosts.scsi;

import static io.hotblock.hosts.iscsi.RawInitiator.NONE;
import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.TestAppliance;
import io.hotblock.hosts.export.ExportFixture;
import io.hotblock.hosts.iscsi.RawInitiator;
import io.hotblock.hosts.iscsi.RawInitiator.Result;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** Each test's virtual disk is exported over iSCSI, and its hosts are hung up afterwards. */
abstract class ScsiFixture extends ExportFixture {
    static final String TEST_UNIT_READY = "00";

    private final List<RawInitiator> hosts = new ArrayList<>();
    String url;

    @BeforeEach
    void exportOverIscsi() {
        url = exportOverIscsi(appliance, name, false);
    }

    @AfterEach
    void hangUp() throws IOException {
        for (RawInitiator host : hosts) {
            host.close();
        }
        hosts.clear();
    }

    static String exportOverIscsi(TestAppliance box, String disk, boolean readOnly) {
        var request = Map.of("protocols", List.of("nbd", "iscsi"), "allow", List.of("127.0.0.1"), "readOnly", readOnly);
        return box.put("/virtual-disks/" + disk + "/export", request)
                .ok()
                .get("iscsiUrl")
                .asString();
    }

    /** A host that has sent no command yet. */
    RawInitiator connect(String target, String host, int isid) throws IOException {
        RawInitiator initiator = new RawInitiator(target, "iqn.2000-01.test:" + host, isid);
        hosts.add(initiator);
        return initiator;
    }

    RawInitiator logIn(String host) throws IOException {
        return connect(url, host, 1).ready();
    }

    void restart() {
        appliance.restart();
        Awaitility.await()
                .untilAsserted(() -> assertThat(appliance
                                .get("/virtual-disks/" + name)
                                .ok()
                                .get("state")
                                .asString())
                        .isEqualTo("online"));
    }

    static byte[] hex(String text) {
        return HexFormat.of().parseHex(text.replace(" ", ""));
    }

    static Result ask(RawInitiator host, String cdb) throws IOException {
        return host.run(hex(cdb), NONE, 1 << 16);
    }

    static ByteBuffer answer(RawInitiator host, String cdb) throws IOException {
        return ByteBuffer.wrap(ask(host, cdb).good());
    }

    /** The unit attentions that wait for a host, in order. */
    static List<Integer> attentions(RawInitiator host) throws IOException {
        List<Integer> codes = new ArrayList<>();
        for (Result result = ask(host, TEST_UNIT_READY); result.status != 0; result = ask(host, TEST_UNIT_READY)) {
            assertThat(result.sense >> 16).isEqualTo(6);
            codes.add(result.sense & 0xffff);
        }
        return codes;
    }
}
