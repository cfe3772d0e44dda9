package io.hotblock.hosts.export;

import io.hotblock.TestAppliance;
import io.hotblock.hosts.nbd.RawClient;
import io.hotblock.monitoring.alert.Finding;
import io.hotblock.monitoring.alert.source.ExportAlerts;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/**
 * One appliance for a test class, and a new exported virtual disk for each test. They alternate between two pools, so
 * that some connections change loops after their handshake.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
public abstract class ExportFixture {
    protected static final int MIB = 1 << 20;
    protected static final long SIZE_BYTES = 64L * MIB;

    private static final List<String> POOLS = List.of("left", "right");

    protected TestAppliance appliance;
    protected String name;
    private int created;

    @BeforeAll
    protected void startAppliance(@TempDir Path folder) throws IOException {
        appliance = start(folder);
        for (String pool : POOLS) {
            Path path = appliance.diskDir().resolve(pool);
            try (var file = new RandomAccessFile(path.toFile(), "rw")) {
                file.setLength(32 * SIZE_BYTES);
            }
            JsonNode disk = appliance
                    .post("/disks", Map.of("path", path.toString(), "media", "hdd"))
                    .ok();
            appliance
                    .post("/pools", Map.of("name", pool, "raid", "raid0", "disks", List.of(disk.get("id"))))
                    .ok();
        }
    }

    @BeforeEach
    protected void exportVirtualDisk() {
        name = createVirtualDisk();
        export(false, "127.0.0.1");
    }

    @AfterAll
    protected void stopAppliance() {
        appliance.close();
    }

    protected TestAppliance start(Path folder) {
        return TestAppliance.start(folder);
    }

    protected String createVirtualDisk() {
        String fresh = "vd" + ++created;
        String pool = POOLS.get(created % POOLS.size());
        appliance
                .post("/virtual-disks", Map.of("name", fresh, "pool", pool, "sizeBytes", SIZE_BYTES))
                .ok();
        return fresh;
    }

    protected String exportPath() {
        return "/virtual-disks/" + name + "/export";
    }

    protected JsonNode export(boolean readOnly, String... allow) {
        return appliance
                .put(exportPath(), Map.of("protocols", List.of("nbd"), "allow", allow, "readOnly", readOnly))
                .ok();
    }

    protected JsonNode connections() {
        return appliance.get("/virtual-disks/" + name + "/connections").ok();
    }

    /** Lets that many seconds pass, for whoever watches the hosts' memory. */
    protected void watchMemory(int seconds) {
        for (int i = 0; i < seconds; i++) {
            appliance.bean(BufferReclaimer.class).look();
        }
    }

    /** The kinds of the alerts that this test's virtual disk would have now. */
    protected List<String> exportAlerts() {
        return appliance.bean(ExportAlerts.class).findings().stream()
                .filter(finding -> finding.subject().name().equals(name))
                .map(Finding::kind)
                .toList();
    }

    /** A client that has yet to read the greeting. */
    protected RawClient connectFrom(String address) throws IOException {
        return new RawClient(address, "127.0.0.1", appliance.nbdPort());
    }

    protected RawClient negotiate() throws IOException {
        return connectFrom("127.0.0.1").greet();
    }

    protected RawClient attach() throws IOException {
        return negotiate().go(name);
    }

    protected static byte[] noise(int lengthBytes, long seed) {
        byte[] data = new byte[lengthBytes];
        new Random(seed).nextBytes(data);
        return data;
    }
}
