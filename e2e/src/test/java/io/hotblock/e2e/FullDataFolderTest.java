package io.hotblock.e2e;

import static io.hotblock.e2e.Tools.MIB;
import static io.hotblock.e2e.Tools.run;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FullDataFolderTest {
    private static final String ALERT = "data-folder-full";

    @TempDir
    private Path folder;

    private Path filler;

    @Test
    void hostsAreServedWhileSomethingElseKeepsItFull() throws Exception {
        Tools.skipUnless(
                run("id", "-u").equals("0") && Files.isWritable(Path.of("/dev/loop-control")),
                "the test of a full data folder needs root and loop devices");
        try (Cleanup cleanup = new Cleanup()) {
            Path data = Files.createDirectories(folder.resolve("data"));
            Path image = Tools.sparseFile(folder.resolve("ext4"), 256 * MIB);
            run("mkfs.ext4", "-q", "-b", "4096", "-m", "0", image);
            run("mount", "-o", "loop", image, data);
            cleanup.later(() -> run("umount", data));
            filler = data.resolve("filler");

            Appliance box = cleanup.add(Appliance.start(folder));
            box.addVirtualDisk("carved", 16 * MIB);
            // Its write-back cache keeps rewriting a state file in the data folder.
            String disk = box.addFileDisk("plain", 16 * MIB, "hdd");
            box.api().call("POST", "/virtual-disks", Map.of("name", "adopted", "adoptDisk", disk, "exclusive", true));
            box.api().export("adopted");
            var workloads = Map.of("carved", new Workload(0, 16 * MIB, 1), "adopted", new Workload(0, 16 * MIB, 2));
            for (String name : workloads.keySet()) {
                var ssds = List.of(
                        box.addFileDisk(name + "-a", 32 * MIB, "ssd"), box.addFileDisk(name + "-b", 32 * MIB, "ssd"));
                box.api().setCache(name, Map.of("disks", ssds, "mode", "write-back", "mirror", true));
            }
            Tools.waitFor("the reserve", () -> data.resolve("reserve").toFile().length() == 16 * MIB);

            fill();
            work(box, workloads);
            Tools.waitFor("the alert", () -> alerts(box).contains(ALERT));
            // The filler takes whatever the reserve gives up, so a change may cost several steps of it.
            int changes = 0;
            while (changes < 20 && data.resolve("reserve").toFile().length() > 12 * MIB) {
                fill();
                box.api().call("POST", "/tokens", Map.of("name", "token " + changes++));
            }
            assertThat(changes).isPositive();
            assertThat(data.resolve("reserve").toFile().length()).isLessThan(16 * MIB);

            box.kill();
            fill();
            box.start();
            work(box, workloads);
            assertThat(box.api().get("/tokens")).hasSize(changes + 1);

            // With the reserve gone too, the store fails, and hosts still notice nothing.
            Files.delete(data.resolve("reserve"));
            List<String> refusals = new ArrayList<>();
            Tools.waitFor("the store to fail", () -> {
                fill();
                try {
                    box.api().export("carved");
                } catch (AssertionError refused) {
                    refusals.add(refused.getMessage());
                }
                return !refusals.isEmpty();
            });
            assertThat(refusals.get(0)).contains("store-unavailable");
            work(box, workloads);

            Files.delete(filler);
            Tools.waitFor("the store to recover", () -> {
                try {
                    return !alerts(box).contains(ALERT)
                            && !box.api().export("carved").isEmpty();
                } catch (AssertionError notYet) {
                    return false;
                }
            });
        }
    }

    /** The appliance may give up some of its reserve at any moment. */
    private void fill() throws Exception {
        String script = "fallocate -o $(stat -c %s \"$0\" || echo 0) -l 1G \"$0\"; cat /dev/zero >>\"$0\"; true";
        Tools.waitFor("the data folder to be full", () -> {
            run("sh", "-c", script, filler);
            return filler.toFile().getUsableSpace() < 64 * Tools.KIB;
        });
    }

    private static String alerts(Appliance box) throws Exception {
        return box.api().get("/alerts").toString();
    }

    private static void work(Appliance box, Map<String, Workload> workloads) throws Exception {
        for (var entry : workloads.entrySet()) {
            try (var client = new NbdClient("nbd://127.0.0.1:" + box.nbdPort() + "/" + entry.getKey())) {
                entry.getValue().run(client, 300, true);
                entry.getValue().checkAll(client);
            }
        }
    }
}
