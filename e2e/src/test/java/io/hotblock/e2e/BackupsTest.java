package io.hotblock.e2e;

import static io.hotblock.e2e.Tools.KIB;
import static io.hotblock.e2e.Tools.MIB;
import static io.hotblock.e2e.Tools.run;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.json.JsonMapper;

/** Runs the commands of docs/backing-up.md, and recovers a real database from a snapshot. */
class BackupsTest {
    private static final int SIZE_BYTES = 64 * MIB;

    private static Appliance appliance;
    private static Api api;

    @TempDir
    private Path folder;

    @BeforeAll
    static void start(@TempDir Path home) throws Exception {
        appliance = Appliance.start(home);
        api = appliance.api();
    }

    @AfterAll
    static void stop() {
        appliance.close();
    }

    @Test
    void theGuideMakesAChainOfBackupsAndRestoresTheDisk() throws Exception {
        String url = addVirtualDisk("vm", SIZE_BYTES, true);
        byte[] image = new byte[SIZE_BYTES];
        change(url, image, 0, Tools.noise(12 * MIB, 1));
        change(url, image, 60 * MIB, Tools.noise(MIB, 2));
        byte[] monday = image.clone();
        follow("vm", "Take a snapshot");
        change(url, image, 4 * KIB, Tools.noise(512, 3));
        // Longer than one read of the guide's.
        change(url, image, 20 * MIB, Tools.noise(33 * MIB, 4));
        try (var host = new NbdClient(url)) {
            host.discard(2 * MIB, 3 * MIB);
            host.writeZeroes(60 * MIB + 8 * KIB, 128 * KIB);
        }
        Arrays.fill(image, 2 * MIB, 5 * MIB, (byte) 0);
        Arrays.fill(image, 60 * MIB + 8 * KIB, 60 * MIB + 136 * KIB, (byte) 0);
        byte[] tuesday = image.clone();

        follow("vm", "Make a full backup", "Make an incremental backup", "List the changes");
        assertSame(Files.readAllBytes(folder.resolve("monday.raw")), monday);
        assertSame(contentOf(folder.resolve("monday.qcow2")), monday);
        assertSame(contentOf(folder.resolve("tuesday.qcow2")), tuesday);
        assertThat(Files.size(folder.resolve("tuesday.qcow2"))).isLessThan(36L * MIB);
        assertThat(changesByNbdinfo()).isEqualTo(changesByQemu()).contains(List.of(4L * KIB, 4L * KIB));

        change(url, image, MIB, Tools.noise(8 * MIB, 5));
        Tools.waitFor(
                "the hosts to leave",
                () -> api.get("/virtual-disks/vm/connections").isEmpty());
        follow("vm", "Check the backup, and tidy up", "From a snapshot", "From a backup");
        assertSame(contentOf(url), tuesday);
        assertSame(contentOf(api.export("restored")), tuesday);
    }

    @Test
    void theGuideFreezesAFileSystemAndRestoresAFile() throws Exception {
        Mounts.skipIfImpossible("restoring a file");
        String url = addVirtualDisk("guest", SIZE_BYTES, false);
        byte[] content = Tools.noise(100 * KIB, 6);
        try (Cleanup cleanup = new Cleanup()) {
            Path disk = Tools.mountThroughFuse(cleanup, folder.resolve("fuse"), url);
            Path partition = Path.of(run("losetup", "--find", "--show", "--offset", MIB, disk));
            cleanup.later(() -> run("losetup", "--detach", partition));
            run("mkfs.ext4", "-q", partition);
            Path root = Mounts.mount(cleanup, partition, folder.resolve("mounted"));
            // Nothing but the freeze writes it out.
            Path file = Files.write(Files.createDirectory(root.resolve("etc")).resolve("fstab"), content);
            follow("guest", "With a freeze");
            Files.delete(file);
        }
        try (Cleanup cleanup = new Cleanup()) {
            cleanup.later(() -> run("sh", "-c", "cd \"$0\" && umount -ql files view || true", folder));
            follow("guest", "Restore a single file");
        }
        assertThat(folder.resolve("fstab")).hasBinaryContent(content);
    }

    @Test
    void postgresRecoversFromAClonedSnapshotOfItsDataAndItsLog() throws Exception {
        Mounts.skipIfImpossible("the PostgreSQL test");
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
        String data = addVirtualDisk("data", 2 * SIZE_BYTES, true);
        String log = addVirtualDisk("log", 2 * SIZE_BYTES, false);
        long committed;
        try (Cleanup cleanup = new Cleanup()) {
            var postgres = new Postgres(mount(cleanup, "data", data, true), mount(cleanup, "log", log, true));
            postgres.create();
            postgres.start(cleanup);
            postgres.startBenchmark(cleanup);
            Tools.waitFor("transactions", () -> postgres.transactions() >= 100);
            // So that recovery needs the data disk's recent writes too.
            postgres.query("checkpoint");
            long checkpointed = postgres.transactions();
            Tools.waitFor("more transactions", () -> postgres.transactions() >= checkpointed + 100);
            committed = postgres.transactions();
            api.call("POST", "/snapshots", Map.of("name", "busy", "virtualDisks", List.of("data", "log")));
            long taken = postgres.transactions();
            Tools.waitFor("transactions after the snapshot", () -> postgres.transactions() > taken);
            postgres.query("checkpoint");
        }
        try (Cleanup cleanup = new Cleanup()) {
            var postgres = new Postgres(
                    mount(cleanup, "data", api.addClone("data-clone", "data", "busy"), false),
                    mount(cleanup, "log", api.addClone("log-clone", "log", "busy"), false));
            postgres.start(cleanup);
            assertThat(postgres.serverLog()).contains("redo done");
            assertThat(postgres.transactions()).isGreaterThanOrEqualTo(committed);
            String sum = postgres.query("select sum(delta) from pgbench_history");
            assertThat(List.of(
                            postgres.query("select sum(abalance) from pgbench_accounts"),
                            postgres.query("select sum(tbalance) from pgbench_tellers"),
                            postgres.query("select sum(bbalance) from pgbench_branches")))
                    .containsOnly(sum);
        }
    }

    private static String addVirtualDisk(String name, int sizeBytes, boolean writesBack) throws Exception {
        String url = api.addVirtualDisk(name, sizeBytes, appliance.addFileDisk(name + "-hdd", 8L * sizeBytes, "hdd"));
        if (writesBack) {
            var ssds = List.of(
                    appliance.addFileDisk(name + "-ssd1", 96 * MIB, "ssd"),
                    appliance.addFileDisk(name + "-ssd2", 96 * MIB, "ssd"));
            api.setCache(name, Map.of("disks", ssds, "mirror", true, "mode", "write-back"));
        }
        return url;
    }

    private Path mount(Cleanup cleanup, String name, String url, boolean isNew) throws Exception {
        Path device = Mounts.attach(cleanup, folder.resolve(name + "-fuse"), url);
        if (isNew) {
            run("mkfs.ext4", "-q", "-b", "4096", device);
        }
        return Mounts.mount(cleanup, device, folder.resolve(name));
    }

    /** Only the guide's first block, with the addresses, is replaced. */
    private void follow(String disk, String... headings) throws Exception {
        Manual guide = Manual.page("backing-up.md");
        List<String> script = new ArrayList<>(guide.section("Before you begin").blocks());
        script.set(
                0,
                "cd \"$0\"; PATH=$1:$PATH; server=127.0.0.1 address=127.0.0.1 port=$2 disk=$3 pool=$3-pool mounted=mounted");
        Arrays.stream(headings)
                .forEach(heading -> script.addAll(guide.section(heading).blocks()));
        run(
                "env",
                "HOTBLOCK_DATA_DIR=" + appliance.dataDir(),
                "bash",
                "-c",
                String.join("\n", script),
                folder,
                Appliance.LAUNCHER.toAbsolutePath().getParent(),
                appliance.nbdPort(),
                disk);
    }

    private static void change(String url, byte[] image, int offsetBytes, byte[] data) throws Exception {
        System.arraycopy(data, 0, image, offsetBytes, data.length);
        try (var host = new NbdClient(url)) {
            for (int at = 0; at < data.length; at += MIB) {
                host.write(offsetBytes + at, Arrays.copyOfRange(data, at, Math.min(at + MIB, data.length)), false);
            }
        }
    }

    private byte[] contentOf(Object image) throws Exception {
        Path raw = folder.resolve("content");
        run("qemu-img", "convert", "-O", "raw", image, raw);
        return Files.readAllBytes(raw);
    }

    private static void assertSame(byte[] found, byte[] expected) {
        assertThat(Arrays.mismatch(found, expected)).as("the first wrong byte").isEqualTo(-1);
    }

    private List<List<Long>> changesByNbdinfo() throws Exception {
        return Files.readAllLines(folder.resolve("changes.txt")).stream()
                .map(line -> line.strip().split(" +", -1))
                .filter(words -> words[3].equals("dirty"))
                .map(words -> List.of(Long.valueOf(words[0]), Long.valueOf(words[1])))
                .toList();
    }

    private List<List<Long>> changesByQemu() {
        return JsonMapper.shared()
                .readTree(folder.resolve("changes.json"))
                .valueStream()
                .filter(range -> !range.required("data").asBoolean())
                .map(range ->
                        List.of(range.get("start").asLong(), range.get("length").asLong()))
                .toList();
    }
}
