package io.hotblock.e2e;

import static io.hotblock.e2e.Tools.KIB;
import static io.hotblock.e2e.Tools.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The disk that is pulled is a FUSE file whose server fails every request while a marker file exists. */
class PulledDiskTest {
    private static final int HALF_BYTES = 16 * MIB;
    private static final int PIECE_BYTES = 256 * KIB;
    private static final String IO_ERROR = "and error 5";

    @Test
    void anUnprotectedPoolGivesErrorsAndNoWrongDataUntilItsDiskIsBack(@TempDir Path folder) throws Exception {
        Tools.skipUnless(Tools.hasFuse(), "the test of a pulled disk needs /dev/fuse");
        try (Cleanup cleanup = new Cleanup()) {
            Path socket = folder.resolve("socket");
            Path pulled = folder.resolve("pulled");
            Tools.spawn(
                    cleanup,
                    "nbdkit",
                    "-f",
                    "--exit-with-parent",
                    "--log=null",
                    "-U",
                    socket,
                    "--filter=error",
                    "memory",
                    "64M",
                    "error-rate=100%",
                    "error-file=" + pulled);
            Tools.waitFor("nbdkit", () -> Files.exists(socket));
            Path disk = Tools.mountThroughFuse(cleanup, folder.resolve("disks/fuse"), "nbd+unix:///?socket=" + socket);
            Appliance appliance = cleanup.add(Appliance.start(folder));
            Api api = appliance.api();
            String url = api.addVirtualDisk(
                    "vd", 2 * HALF_BYTES, api.addDisk(disk, "hdd"), appliance.addFileDisk("sound", 64 * MIB, "hdd"));
            byte[] resting = Tools.noise(HALF_BYTES, 1);
            NbdClient reader = cleanup.add(new NbdClient(url));
            reader.write(0, resting, true);
            api.setCache("vd", "file-system", appliance.addFileDisk("ssd", 64 * MIB, "ssd"));

            Workload workload = new Workload(HALF_BYTES, HALF_BYTES, 1);
            NbdClient busy = cleanup.add(new NbdClient(url));
            FutureTask<Void> load = new FutureTask<>(() -> {
                workload.run(busy, Integer.MAX_VALUE, true);
                return null;
            });
            new Thread(load).start();
            Tools.waitFor("hits", () -> load.isDone() || api.statistic("vd", "readHitBytes") > MIB);
            Files.createFile(pulled);
            assertThatThrownBy(load::get).cause().hasMessageEndingWith(IO_ERROR);
            assertThat(failedReads(reader, resting)).isPositive();
            assertThat(api.get("/pools/vd-pool").get("state").asString()).isEqualTo("offline");
            assertThat(api.get("/virtual-disks/vd").get("state").asString()).isEqualTo("offline");
            Tools.waitFor("a warning", () -> appliance.log().contains("The pool vd-pool is offline"));

            Files.delete(pulled);
            try (NbdClient client = new NbdClient(url)) {
                assertThat(failedReads(client, resting)).isZero();
                workload.checkAll(client);
            }
            assertThat(api.get("/virtual-disks/vd").get("state").asString()).isEqualTo("online");
        }
    }

    /** Each read is either right or an I/O error. */
    private static int failedReads(NbdClient client, byte[] expected) throws Exception {
        int failed = 0;
        for (int at = 0; at < expected.length; at += PIECE_BYTES) {
            byte[] found;
            try {
                found = client.read(at, PIECE_BYTES);
            } catch (AssertionError errorReply) {
                assertThat(errorReply).hasMessageEndingWith(IO_ERROR);
                failed++;
                continue;
            }
            assertThat(Arrays.mismatch(found, 0, PIECE_BYTES, expected, at, at + PIECE_BYTES))
                    .isEqualTo(-1);
        }
        return failed;
    }
}
