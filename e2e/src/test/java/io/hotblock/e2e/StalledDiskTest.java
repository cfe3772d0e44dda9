package io.hotblock.e2e;

import static io.hotblock.e2e.Tools.MIB;
import static io.hotblock.e2e.Tools.run;
import static io.hotblock.e2e.Tools.signal;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The disk that stalls is a FUSE file whose server is suspended. */
class StalledDiskTest {
    private static final int SIZE_BYTES = 32 * MIB;
    private static final int REQUEST_BYTES = 8 * MIB;
    private static final int REQUESTS = 12;

    private record StallingDisk(Path path, Process server) {
        static StallingDisk mount(Cleanup cleanup, Path folder, String name) throws Exception {
            Path socket = folder.resolve(name + "-socket");
            Process server = Tools.spawn(cleanup, "nbdkit", "-f", "--exit-with-parent", "-U", socket, "memory", "64M");
            Tools.waitFor("nbdkit", () -> Files.exists(socket));
            Path path =
                    Tools.mountThroughFuse(cleanup, folder.resolve("disks/" + name), "nbd+unix:///?socket=" + socket);
            return new StallingDisk(path, server);
        }
    }

    @Test
    void stallsOnlyItsOwnHosts(@TempDir Path folder) throws Exception {
        Tools.skipUnless(Tools.hasFuse(), "the test of a stalled disk needs /dev/fuse");
        try (Cleanup cleanup = new Cleanup()) {
            var disk = StallingDisk.mount(cleanup, folder, "fuse");
            Appliance appliance = cleanup.add(Appliance.start(folder));
            Api api = appliance.api();
            String stalledUrl = api.addVirtualDisk("stalled", SIZE_BYTES, api.addDisk(disk.path(), "hdd"));
            List<String> otherUrls =
                    List.of(appliance.addVirtualDisk("b", SIZE_BYTES), appliance.addVirtualDisk("c", SIZE_BYTES));
            byte[] data = Tools.noise(REQUEST_BYTES, 1);
            NbdClient patient = cleanup.add(new NbdClient(stalledUrl));
            patient.write(0, data, true);

            cleanup.later(() -> signal("CONT", disk.server().pid()));
            signal("STOP", disk.server().pid());
            byte[][] results = new byte[REQUESTS][REQUEST_BYTES];
            for (byte[] result : results) {
                patient.startRead(0, result);
            }
            patient.send();
            // Were this host's buffer reused when it leaves, the engine would later write over somebody's data.
            try (NbdClient leaving = new NbdClient(stalledUrl)) {
                leaving.startRead(0, new byte[REQUEST_BYTES]);
                leaving.send();
            }
            for (String url : otherUrls) {
                try (NbdClient client = new NbdClient(url)) {
                    byte[] whole = Tools.noise(SIZE_BYTES, 2);
                    client.write(0, whole, true);
                    assertThat(Arrays.mismatch(client.read(0, SIZE_BYTES), whole))
                            .isEqualTo(-1);
                }
            }
            assertThat(api.get("/virtual-disks")).hasSize(3);

            signal("CONT", disk.server().pid());
            for (int i = 0; i < REQUESTS; i++) {
                patient.nextReply();
            }
            for (byte[] result : results) {
                assertThat(Arrays.mismatch(result, data)).isEqualTo(-1);
            }
            Tools.waitFor(
                    "one host to be left",
                    () -> api.get("/virtual-disks/stalled/connections").size() == 1);

            abortsAndLogsInAgain(api, disk.server(), patient);
            outlivesAnSsdThatKeepsItsBuffers(cleanup, folder, appliance, otherUrls.get(0));
        }
    }

    /** The SSD is given up with hosts' buffers in its hands, and ends its transfers when those hold other data. */
    private static void outlivesAnSsdThatKeepsItsBuffers(Cleanup cleanup, Path folder, Appliance appliance, String url)
            throws Exception {
        var ssd = StallingDisk.mount(cleanup, folder, "ssd");
        Api api = appliance.api();
        List<String> ssds =
                List.of(api.addDisk(ssd.path(), "ssd"), appliance.addFileDisk("other-ssd", 64 * MIB, "ssd"));
        api.setCache("b", Map.of("ioType", "adaptive", "disks", ssds, "mode", "write-back", "mirror", true));
        NbdClient client = cleanup.add(new NbdClient(url));
        byte[] old = Tools.noise(MIB, 5);
        client.write(0, old, true);

        cleanup.later(() -> signal("CONT", ssd.server().pid()));
        signal("STOP", ssd.server().pid());
        byte[][] results = new byte[REQUESTS][MIB];
        for (byte[] result : results) {
            client.startRead(0, result);
        }
        client.send();
        byte[] newer = Tools.noise(MIB, 6);
        try (NbdClient writer = new NbdClient(url)) {
            writer.write(MIB, newer, true);
        }
        for (int i = 0; i < REQUESTS; i++) {
            client.nextReply();
        }
        assertThat(List.of(results)).allMatch(result -> Arrays.equals(result, old));
        assertThat(api.get("/virtual-disks/b/ssd-cache").required("state").asString())
                .isEqualTo("degraded");

        signal("CONT", ssd.server().pid());
        for (int i = 0; i < 10 * REQUESTS; i++) {
            assertThat(Arrays.mismatch(client.read(MIB, MIB), newer)).isEqualTo(-1);
        }
    }

    /** What an iSCSI host does when a command times out, and then its abort does. */
    private static void abortsAndLogsInAgain(Api api, Process server, NbdClient witness) throws Exception {
        String url = api.exportOverIscsiToo("stalled");
        List<String> otherUrls = List.of(api.exportOverIscsiToo("b"), api.exportOverIscsiToo("c"));
        byte[] newer = Tools.noise(4096, 4);
        try (IscsiClient first = new IscsiClient(url, 1)) {
            first.awaitLogin();
            signal("STOP", server.pid());
            int tag = first.startWrite(Tools.noise(newer.length, 3));
            first.ping();
            first.startAbort(tag);
            // The abort has no answer yet, as the write may still land.
            first.ping();
            try (IscsiClient second = new IscsiClient(url, 1)) {
                second.awaitLogin();
                first.awaitHangUp();
                second.startWrite(newer);
                assertThat(run("iscsi-inq", url)).contains("DIRECT_ACCESS");
                for (String other : otherUrls) {
                    run("qemu-io", "-f", "raw", "-c", "write -f -P 5 0 1M", "-c", "read -P 5 0 1M", other);
                }
                assertThat(second.hasAnswer()).isFalse();
                signal("CONT", server.pid());
                second.awaitWrite();
            }
        }
        assertThat(witness.read(0, newer.length)).isEqualTo(newer);
    }
}
