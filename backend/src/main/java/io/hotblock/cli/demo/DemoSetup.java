package io.hotblock.cli.demo;

import io.hotblock.appliance.Appliance;
import io.hotblock.cli.client.ApiClient;
import io.hotblock.storage.disk.Disks;
import io.hotblock.storage.disk.Media;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** What the demo's appliance holds: two pools of simulated hard disks, three exported virtual disks, and SSDs. */
final class DemoSetup {
    /** Holds the workload's data, and is read-only so that every read can be checked. */
    static final String BUSY_DISK = "demo";

    /** Like the busy disk, but for the user to cache. It has a pool of its own, so that neither slows the other. */
    static final String PRACTICE_DISK = "try-me";

    /** For the user to write to. */
    static final String SCRATCH_DISK = "scratch";

    static final int HARD_DISKS_PER_POOL = 4;
    static final int CACHE_SSDS = 2;

    private static final long HARD_DISK_BYTES = 512L << 20;
    private static final long SSD_BYTES = 64L << 20;
    private static final long SCRATCH_BYTES = 1L << 30;
    private static final String POOL = "hard-disks";
    private static final String PRACTICE_POOL = "more-hard-disks";

    private final Appliance appliance;
    private final ApiClient api;
    private final List<UUID> ssds;

    /** Builds all of it but the cache. */
    DemoSetup(Appliance appliance, ApiClient api) throws IOException, InterruptedException {
        this.appliance = appliance;
        this.api = api;
        var hardDisks = register("hdd", Media.HDD, 2 * HARD_DISKS_PER_POOL, HARD_DISK_BYTES);
        ssds = register("ssd", Media.SSD, 2 * CACHE_SSDS, SSD_BYTES);
        addPool(POOL, hardDisks.subList(0, HARD_DISKS_PER_POOL));
        addPool(PRACTICE_POOL, hardDisks.subList(HARD_DISKS_PER_POOL, hardDisks.size()));
        addWorkloadDisk(BUSY_DISK, POOL);
        addWorkloadDisk(PRACTICE_DISK, PRACTICE_POOL);
        addVirtualDisk(SCRATCH_DISK, POOL, SCRATCH_BYTES);
    }

    void enableCache() {
        api.send("POST", "/license/evaluation", Map.of());
        var cache = Map.of("disks", ssds.subList(0, CACHE_SSDS));
        api.await(api.send("PUT", "/virtual-disks/" + BUSY_DISK + "/ssd-cache", cache), job -> {});
    }

    private List<UUID> register(String prefix, Media media, int count, long sizeBytes) throws IOException {
        var ids = new ArrayList<UUID>();
        for (var number = 1; number <= count; number++) {
            var path = appliance.settings().diskDir().resolve(prefix + number).toString();
            try (var file = new RandomAccessFile(path, "rw")) {
                file.setLength(sizeBytes);
            }
            // Only Java can ask for a simulated disk, so that none can appear in a real appliance.
            ids.add(appliance
                    .bean(Disks.class)
                    .register(path, media, media == Media.HDD)
                    .id());
        }
        return ids;
    }

    private void addPool(String name, List<UUID> disks) {
        api.send("POST", "/pools", Map.of("name", name, "raid", "raid0", "disks", disks));
    }

    private void addWorkloadDisk(String name, String pool) throws IOException, InterruptedException {
        addVirtualDisk(name, pool, DemoLoad.DISK_BYTES);
        // The demo's data ends with it, so its start need not wait for flushes.
        export(name, Map.of("durableWrites", List.of()));
        DemoLoad.fill(appliance.settings().nbdPort(), name);
        export(name, Map.of("readOnly", true));
    }

    private void addVirtualDisk(String name, String pool, long sizeBytes) {
        api.send("POST", "/virtual-disks", Map.of("name", name, "pool", pool, "sizeBytes", sizeBytes));
        export(name, Map.of());
    }

    private void export(String name, Map<String, ?> settings) {
        Map<String, Object> request = new HashMap<>(settings);
        request.putAll(Map.of("protocols", List.of("nbd"), "allow", List.of(Demo.HOST)));
        api.send("PUT", "/virtual-disks/" + name + "/export", request);
    }
}
