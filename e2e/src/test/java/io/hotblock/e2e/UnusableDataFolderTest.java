package io.hotblock.e2e;

import static io.hotblock.e2e.Tools.MIB;
import static io.hotblock.e2e.Tools.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UnusableDataFolderTest {
    private static final String ALERT = "data-folder-unusable";
    private static final List<String> READS = List.of(
            "/system",
            "/license",
            "/disks",
            "/pools",
            "/virtual-disks",
            "/exports",
            "/jobs",
            "/audit",
            "/users",
            "/tokens",
            "/history");

    @TempDir
    private Path folder;

    private Appliance box;
    private final Map<String, Workload> workloads =
            Map.of("carved", new Workload(0, 16 * MIB, 1), "adopted", new Workload(0, 16 * MIB, 2));

    @Test
    void theApiSaysSoAndHostsAreServed() throws Exception {
        Tools.skipUnless(
                run("id", "-u").equals("0") && Files.isWritable(Path.of("/dev/loop-control")),
                "the test of a frozen data folder needs root and loop devices");
        try (Cleanup cleanup = new Cleanup()) {
            Path data = Files.createDirectories(folder.resolve("data"));
            Path image = Tools.sparseFile(folder.resolve("ext4"), 256 * MIB);
            run("mkfs.ext4", "-q", "-b", "4096", "-e", "remount-ro", image);
            run("mount", "-o", "loop", image, data);
            cleanup.later(() -> run("umount", data));
            box = cleanup.add(Appliance.start(folder));
            box.addCachedVirtualDisk("carved", 16 * MIB, 32 * MIB);
            // Its write-back cache keeps rewriting a state file in the data folder.
            String disk = box.addFileDisk("plain", 16 * MIB, "hdd");
            box.api().call("POST", "/virtual-disks", Map.of("name", "adopted", "adoptDisk", disk, "exclusive", true));
            box.api().export("adopted");
            var ssds = List.of(box.addFileDisk("a", 32 * MIB, "ssd"), box.addFileDisk("b", 32 * MIB, "ssd"));
            box.api().setCache("adopted", Map.of("disks", ssds, "mode", "write-back", "mirror", true));

            run("fsfreeze", "--freeze", data);
            try {
                assertUnusable("does not answer");
                box.api().call("POST", "/support-bundles", null);
            } finally {
                run("fsfreeze", "--unfreeze", data);
            }
            Tools.waitFor("the alert to clear", () -> !alerts().contains(ALERT));
            box.api().call("POST", "/tokens", Map.of("name", "after the thaw"));
            box.kill();
            box.start();
            assertThat(box.api().get("/tokens").findValuesAsString("name"))
                    .containsExactly("admin.token", "after the thaw");

            // As after an error of its disk.
            String device =
                    Path.of(Files.getFileStore(data).name()).getFileName().toString();
            assertThat(run("losetup", "--associated", image)).startsWith("/dev/" + device + ":");
            Files.writeString(Path.of("/sys/fs/ext4", device, "trigger_fs_error"), "a test");
            assertUnusable("Read-only file system");
        }
    }

    private void assertUnusable(String cause) throws Exception {
        for (String name : List.of("the first to meet it", "a later one")) {
            assertThatThrownBy(() -> box.api().call("POST", "/tokens", Map.of("name", name)))
                    .hasMessageContainingAll("store-unavailable", cause);
        }
        Tools.waitFor("the alert", () -> alerts().contains(ALERT));
        assertThat(alerts()).contains(cause);
        for (String path : READS) {
            box.api().get(path);
        }
        for (var entry : workloads.entrySet()) {
            try (var host = new NbdClient("nbd://127.0.0.1:" + box.nbdPort() + "/" + entry.getKey())) {
                entry.getValue().run(host, 100, true);
                entry.getValue().checkAll(host);
            }
        }
    }

    private String alerts() throws Exception {
        return box.api().get("/alerts").toString();
    }
}
