package io.hotblock.e2e;

import static io.hotblock.e2e.Ledger.SECTOR_BYTES;
import static io.hotblock.e2e.Tools.KIB;
import static io.hotblock.e2e.Tools.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CachedDiskTest {
    private static final int HOSTS = 4;
    private static final int REGION_BYTES = 16 * MIB;

    private static Appliance appliance;
    private static Api api;

    @BeforeAll
    static void start(@TempDir Path folder) throws Exception {
        appliance = Appliance.start(folder);
        api = appliance.api();
    }

    @AfterAll
    static void stop() {
        if (appliance != null) {
            appliance.close();
        }
    }

    @Test
    void theCacheIsEnabledChangedAndRemovedUnderLoad() throws Exception {
        String url = appliance.addVirtualDisk("busy", (long) HOSTS * REGION_BYTES);
        String first = appliance.addFileDisk("ssd1", 40 * MIB, "ssd");
        String second = appliance.addFileDisk("ssd2", 40 * MIB, "ssd");
        var geometry = Map.of("blockBytes", MIB, "subBlockBytes", 4 * KIB, "populateOnRead", 1, "populateOnWrite", 1);
        List<Api.Step> changes = List.of(
                () -> api.setCache("busy", "database", first),
                () -> api.setCache("busy", "file-system", first),
                () -> api.setCache("busy", "file-system", first, second),
                () -> api.setCache("busy", "web-service", second),
                () -> {
                    api.removeCache("busy");
                    long writtenBytes = api.statistic("busy", "writeBytes");
                    Tools.waitFor("writes", () -> api.statistic("busy", "writeBytes") > writtenBytes + MIB);
                    api.setCache("busy", "web-service", second);
                },
                () -> api.setCache("busy", Map.of("ioType", "custom", "custom", geometry, "disks", List.of(first))));

        AtomicBoolean done = new AtomicBoolean();
        List<Future<Void>> hosts = new ArrayList<>();
        try {
            for (int host = 0; host < HOSTS; host++) {
                hosts.add(startHost(url, host, done));
            }
            for (Api.Step change : changes) {
                change.run();
                long hitBytes = api.statistic("busy", "readHitBytes");
                Tools.waitFor(
                        "hits",
                        () -> hosts.stream().anyMatch(Future::isDone)
                                || api.statistic("busy", "readHitBytes") > hitBytes + 4 * MIB);
            }
            api.removeCache("busy");
        } finally {
            done.set(true);
        }
        for (Future<Void> host : hosts) {
            host.get();
        }
        assertThat(api.statistic("busy", "capacityBytes")).isZero();
    }

    @Test
    void discardingAndZeroingTheFirstAndLastSectorChangesExactlyThose() throws Exception {
        int sizeBytes = 4 * MIB + 3 * SECTOR_BYTES;
        int lastAt = sizeBytes - SECTOR_BYTES;
        try (NbdClient client = new NbdClient(appliance.addCachedVirtualDisk("edges", sizeBytes, 40 * MIB))) {
            for (boolean discard : new boolean[] {true, false}) {
                byte[] expected = Tools.noise(sizeBytes, discard ? 1 : 2);
                Api.Step check = () -> assertThat(Arrays.mismatch(client.read(0, sizeBytes), expected))
                        .isEqualTo(-1);
                client.write(0, expected, false);
                for (int at : new int[] {0, lastAt}) {
                    api.repeatUntilHits("edges", check);
                    if (discard) {
                        client.discard(at, SECTOR_BYTES);
                    } else {
                        client.writeZeroes(at, SECTOR_BYTES);
                    }
                    Arrays.fill(expected, at, at + SECTOR_BYTES, (byte) 0);
                }
                api.repeatUntilHits("edges", check);
            }
        }
    }

    private static Future<Void> startHost(String url, int host, AtomicBoolean done) {
        FutureTask<Void> load = new FutureTask<>(() -> {
            Workload workload = new Workload((long) host * REGION_BYTES, REGION_BYTES, host);
            try (NbdClient client = new NbdClient(url)) {
                workload.fill(client);
                while (!done.get()) {
                    workload.run(client, 50, false);
                }
                workload.checkAll(client);
            }
            return null;
        });
        new Thread(load).start();
        return load;
    }
}
