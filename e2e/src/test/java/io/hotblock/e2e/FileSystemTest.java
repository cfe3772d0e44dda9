package io.hotblock.e2e;

import static io.hotblock.e2e.Tools.MIB;
import static io.hotblock.e2e.Tools.run;

import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The kernel's ext4 on a cached virtual disk, whose disks are block devices. */
class FileSystemTest {
    /** A few large files, and many small ones. */
    private static final Path[] TREES = {
        Appliance.LAUNCHER.toAbsolutePath().getParent().getParent(),
        Path.of("../backend/src").toAbsolutePath()
    };

    @TempDir
    private Path folder;

    @ParameterizedTest(name = "hard disk with {0}-byte sectors, SSD with {1}-byte sectors")
    @CsvSource({"512, 4096", "4096, 512"})
    void ext4HoldsAFileTree(int hddSectorBytes, int ssdSectorBytes) throws Exception {
        Mounts.skipIfImpossible("the ext4 test");
        try (Cleanup cleanup = new Cleanup()) {
            Path hdd = Mounts.attachLoop(cleanup, Tools.sparseFile(folder.resolve("hdd"), 600 * MIB), hddSectorBytes);
            Path ssd = Mounts.attachLoop(cleanup, Tools.sparseFile(folder.resolve("ssd"), 96 * MIB), ssdSectorBytes);
            Api api = cleanup.add(Appliance.start(folder)).api();
            String url = api.addVirtualDisk("ext4", 512 * MIB, api.addDisk(hdd, "hdd"));
            api.setCache("ext4", "file-system", api.addDisk(ssd, "ssd"));

            try (Cleanup mounts = new Cleanup()) {
                Path device = Mounts.attach(mounts, folder.resolve("fuse"), url);
                // Blocks of 1 KiB make the kernel write parts of 4096-byte sectors.
                run("mkfs.ext4", "-q", "-b", "1024", device);
                Path root = Mounts.mount(mounts, device, folder.resolve("root"));
                for (Path tree : TREES) {
                    run("cp", "-a", tree, root);
                }
            }
            // Attached afresh each time, so that nothing is read from the kernel's own cache.
            api.repeatUntilHits("ext4", () -> {
                try (Cleanup mounts = new Cleanup()) {
                    Path device = Mounts.attach(mounts, folder.resolve("fuse"), url);
                    run("e2fsck", "-f", "-n", device);
                    Path root = Mounts.mount(mounts, device, folder.resolve("root"));
                    for (Path tree : TREES) {
                        run("diff", "-r", "-q", tree, root.resolve(tree.getFileName()));
                    }
                }
            });
        }
    }
}
