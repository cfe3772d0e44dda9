package io.hotblock.e2e;

import static io.hotblock.e2e.Tools.KIB;
import static io.hotblock.e2e.Tools.MIB;
import static io.hotblock.e2e.Tools.noise;
import static io.hotblock.e2e.Tools.signal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Two appliances and one real cluster. Each test has an image of its own, and a virtual disk of the same name. */
class CephTest {
    private static final int SIZE_BYTES = 8 * MIB;
    private static final int DATA_BYTES = 64 * KIB;

    private static final Cleanup cleanup = new Cleanup();
    private static Path folder;
    private static Ceph ceph;
    private static Appliance a;
    private static Appliance b;

    @BeforeAll
    static void start(@TempDir Path shared) throws Exception {
        folder = shared;
        ceph = cleanup.add(new Ceph(folder.resolve("ceph")));
        ceph.create();
        a = cleanup.add(Appliance.start(folder.resolve("a")));
        b = cleanup.add(Appliance.start(folder.resolve("b")));
    }

    @AfterAll
    static void stop() {
        cleanup.close();
    }

    @Test
    void servesAnImageAsItIsAndGivesItBack() throws Exception {
        byte[] expected = noise(SIZE_BYTES, 1);
        ceph.rbd("import", Files.write(folder.resolve("before"), expected), "kept");
        String url = use(a, "kept", Map.of());
        try (NbdClient client = new NbdClient(url)) {
            assertThat(client.read(0, SIZE_BYTES)).isEqualTo(expected);
            client.discard(512, 1024);
            Arrays.fill(expected, 512, 1536, (byte) 0);
            client.writeZeroes(4 * MIB - 512, MIB);
            Arrays.fill(expected, 4 * MIB - 512, 5 * MIB - 512, (byte) 0);
        }
        assertThatThrownBy(() -> ceph.rbd("bench", "kept", "--io-type=write", "--io-total=4K"))
                .as("a client that asks for the lock")
                .hasMessageContaining("Read-only file system");

        a.api().call("PATCH", "/virtual-disks/kept", Map.of("sizeBytes", SIZE_BYTES + DATA_BYTES));
        byte[] tail = noise(DATA_BYTES, 2);
        try (NbdClient client = new NbdClient(url)) {
            client.write(SIZE_BYTES, tail, true);
        }
        expected = Arrays.copyOf(expected, SIZE_BYTES + DATA_BYTES);
        System.arraycopy(tail, 0, expected, SIZE_BYTES, DATA_BYTES);

        delete(a, "kept");
        assertThat(ceph.rbd("lock", "ls", "kept")).isEmpty();
        ceph.rbd("export", "kept", folder.resolve("after"));
        assertThat(folder.resolve("after")).hasBinaryContent(expected);
    }

    @Test
    void refusesWhatCannotWorkAndSaysWhy() throws Exception {
        ceph.rbd("create", "plain", "--size=8M", "--image-feature=layering");
        assertRefused(a, "plain", Map.of(), "not-supported", "exclusive-lock");
        ceph.rbd("create", "odd", "--size=8M");
        assertRefused(a, "absent", Map.of(), "not-found", "no such image");
        assertRefused(a, "odd", Map.of("pool", "absent"), "not-found", "no such pool");
        assertRefused(a, "odd", Map.of("user", "stranger"), "invalid-request", "client.stranger");
        assertRefused(a, "odd", Map.of("config", folder.toString()), "invalid-request", "is not a file");
        assertRefused(a, "odd", Map.of("config", ceph.config() + ",x"), "invalid-request", "rbd.config");
        assertRefused(a, "odd", Map.of("image", "odd@snapshot"), "invalid-request", "rbd.image");
        Path secret = Files.writeString(folder.resolve("secret"), Files.readString(ceph.config()) + "[ sesame\n");
        assertThatThrownBy(() -> create(a, "odd", Map.of("config", secret.toString())))
                .hasMessageContaining("cannot be read as a ceph.conf")
                .hasMessageNotContaining("sesame");
        assertThat(a.log()).doesNotContain("sesame");
        ceph.rbd("config", "image", "set", "odd", "rbd_cache", "true");
        assertRefused(a, "odd", Map.of(), "not-supported", "rbd_cache");
        ceph.rbd("config", "image", "remove", "odd", "rbd_cache");

        create(a, "odd", Map.of());
        var writeBack = Map.<String, Object>of("mode", "write-back", "disks", new String[] {ssd(a, "odd")});
        assertThatThrownBy(() -> a.api().setCache("odd", writeBack))
                .hasMessageContainingAll("not-supported", "write-through only");
        assertRefused(b, "odd", Map.of(), "disk-in-use", "locked by the Hotblock virtual disk \\\"odd\\\" (client.");
        delete(a, "odd");
    }

    @Test
    void movesThereAndBackAndStartsWarmOnlyIfItStayed() throws Exception {
        String moved = warm("moved", 1);
        String stayed = warm("stayed", 2);
        a.stop();
        String onB = use(b, "moved", Map.of());
        assertThat(read(onB)).isEqualTo(noise(DATA_BYTES, 1));
        write(onB, 3);
        delete(b, "moved");

        a.start();
        awaitState(a, "stayed", "online");
        assertThat(read(stayed)).isEqualTo(noise(DATA_BYTES, 2));
        assertThat(a.api().statistic("stayed", "readHitBytes")).isPositive();
        awaitLoss("moved");
        a.api().call("POST", "/virtual-disks/moved/rbd-lock", null);
        assertThat(read(moved)).isEqualTo(noise(DATA_BYTES, 3));
        delete(a, "moved");
        delete(a, "stayed");
    }

    @Test
    void aFrozenOwnerServesNothingStaleAfterATakeover() throws Exception {
        String url = warm("taken", 1);
        try (NbdClient host = new NbdClient(url)) {
            signal("STOP", a.pid());
            String onB;
            try {
                onB = use(b, "taken", Map.of("takeOver", true));
                write(onB, 2);
                // Both are there when it wakes, before it can hear from Ceph.
                host.startRead(0, new byte[DATA_BYTES]);
                host.startWrite(0, noise(4 * KIB, 3), true);
                host.send();
            } finally {
                signal("CONT", a.pid());
            }
            assertThatThrownBy(host::nextReply).isInstanceOfAny(AssertionError.class, IOException.class);
            assertThatThrownBy(host::nextReply).isInstanceOfAny(AssertionError.class, IOException.class);
            awaitLoss("taken");
            assertThatThrownBy(() -> a.api().call("POST", "/virtual-disks/taken/rbd-lock", null))
                    .hasMessageContaining("locked by");
            delete(a, "taken");
            assertThat(read(onB)).isEqualTo(noise(DATA_BYTES, 2));
        }
        delete(b, "taken");
    }

    @Test
    void outlastsAClusterThatStopsAndComesBack() throws Exception {
        String waiting = warm("waiting", 1);
        String local = a.addVirtualDisk("local", SIZE_BYTES);
        ceph.rbd("create", "left", "--size=8M");
        String left = use(b, "left", Map.of());
        write(left, 2);

        var hit = new FutureTask<>(() -> read(waiting));
        ceph.stop();
        try (NbdClient stuck = new NbdClient(left)) {
            stuck.startWrite(MIB, noise(DATA_BYTES, 3), true);
            stuck.send();
            awaitState(a, "waiting", "offline");
            new Thread(hit).start();
            write(local, 4);
            b.stop();
            assertThat(hit).isNotDone();
        } finally {
            ceph.start();
        }
        // It could not release its lock, so it takes that over from itself.
        b.start();
        assertThat(hit.get()).isEqualTo(noise(DATA_BYTES, 1));
        write(waiting, 5);
        awaitState(b, "left", "online");
        assertThat(read(left)).isEqualTo(noise(DATA_BYTES, 2));
        delete(a, "waiting");
        delete(b, "left");
    }

    /** Makes an image, and leaves the data of that seed in it and in a cache on appliance A. */
    private static String warm(String name, long seed) throws Exception {
        ceph.rbd("create", name, "--size=8M");
        String url = use(a, name, Map.of());
        a.api().setCache(name, "file-system", ssd(a, name));
        write(url, seed);
        Tools.waitFor("a whole hit", () -> {
            long beforeBytes = a.api().statistic(name, "readHitBytes");
            assertThat(read(url)).isEqualTo(noise(DATA_BYTES, seed));
            return a.api().statistic(name, "readHitBytes") - beforeBytes == DATA_BYTES;
        });
        return url;
    }

    private static String ssd(Appliance appliance, String name) throws Exception {
        return appliance.addFileDisk(name + "-ssd", 64 * MIB, "ssd");
    }

    private static String use(Appliance appliance, String name, Map<String, Object> more) throws Exception {
        create(appliance, name, more);
        return appliance.api().export(name);
    }

    private static void create(Appliance appliance, String name, Map<String, Object> more) throws Exception {
        var rbd = new HashMap<String, Object>(
                Map.of("config", ceph.config().toString(), "user", Ceph.USER, "pool", Ceph.POOL, "image", name));
        rbd.putAll(more);
        appliance.api().call("POST", "/virtual-disks", Map.of("name", name, "rbd", rbd, "exclusive", true));
    }

    private static void assertRefused(Appliance appliance, String name, Map<String, Object> more, String... words) {
        assertThatThrownBy(() -> create(appliance, name, more)).hasMessageContainingAll(words);
    }

    private static void delete(Appliance appliance, String name) throws Exception {
        String path = "/virtual-disks/" + name;
        Tools.waitFor(
                "the hosts to be gone",
                () -> appliance.api().get(path + "/connections").isEmpty());
        appliance.api().call("DELETE", path, null);
    }

    private static JsonNode view(Appliance appliance, String name) throws Exception {
        return appliance.api().get("/virtual-disks/" + name);
    }

    private static void awaitState(Appliance appliance, String name, String state) throws Exception {
        Tools.waitFor(
                name + " to be " + state,
                () -> view(appliance, name).get("state").asString().equals(state));
    }

    private static void awaitLoss(String name) throws Exception {
        Tools.waitFor(
                "the lock to be lost", () -> view(a, name).at("/rbd/lockLost").asBoolean());
    }

    private static byte[] read(String url) throws IOException {
        try (NbdClient client = new NbdClient(url)) {
            return client.read(0, DATA_BYTES);
        }
    }

    private static void write(String url, long seed) throws IOException {
        try (NbdClient client = new NbdClient(url)) {
            client.write(0, noise(DATA_BYTES, seed), true);
        }
    }
}
