package io.hotblock.demo;

import io.hotblock.disk.Disks;
import io.hotblock.disk.Media;
import io.hotblock.server.Appliance;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** What the demo's appliance holds: a pool of simulated hard disks, two exported virtual disks, and spare SSDs. */
final class Scene {
    /** Holds the workload's data, and is read-only so that every read can be checked. */
    static final String BUSY_DISK = "demo";

    /** For the user to write to. */
    static final String SCRATCH_DISK = "scratch";

    static final int HARD_DISKS = 4;
    static final int CACHE_SSDS = 2;

    private static final long HARD_DISK_BYTES = 512L << 20;
    private static final long SSD_BYTES = 64L << 20;
    private static final long SCRATCH_BYTES = 1L << 30;
    private static final String POOL = "hard-disks";

    private final Appliance appliance;
    private final LocalApi api;
    private final List<UUID> ssds;

    /** Builds all of it but the cache. */
    Scene(Appliance appliance, LocalApi api) throws IOException, InterruptedException {
        this.appliance = appliance;
        this.api = api;
        var hardDisks = register("hdd", Media.HDD, HARD_DISKS, HARD_DISK_BYTES);
        ssds = register("ssd", Media.SSD, 2 * CACHE_SSDS, SSD_BYTES);
        api.call("POST", "/pools", Map.of("name", POOL, "raid", "raid0", "disks", hardDisks));
        addVirtualDisk(BUSY_DISK, Workload.DISK_BYTES);
        addVirtualDisk(SCRATCH_DISK, SCRATCH_BYTES);
        Workload.fill(appliance.settings().nbdPort(), BUSY_DISK);
        export(BUSY_DISK, true);
    }

    void enableCache() throws IOException, InterruptedException {
        api.call("POST", "/license/evaluation", Map.of());
        api.call(
                "PUT",
                "/virtual-disks/" + BUSY_DISK + "/ssd-cache?wait=true",
                Map.of("ioType", "database", "disks", ssds.subList(0, CACHE_SSDS)));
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

    private void addVirtualDisk(String name, long sizeBytes) throws IOException, InterruptedException {
        api.call("POST", "/virtual-disks", Map.of("name", name, "pool", POOL, "sizeBytes", sizeBytes));
        export(name, false);
    }

    private void export(String name, boolean readOnly) throws IOException, InterruptedException {
        api.call(
                "PUT",
                "/virtual-disks/" + name + "/export",
                Map.of("protocols", List.of("nbd"), "allow", List.of(Demo.HOST), "readOnly", readOnly));
    }
}
