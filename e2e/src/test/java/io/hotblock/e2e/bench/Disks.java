package io.hotblock.e2e.bench;

import io.hotblock.e2e.Api;
import io.hotblock.e2e.Appliance;
import io.hotblock.e2e.Tools;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Makes the files, virtual disks and caches that the parts measure. */
final class Disks {
    /** For a cache's labels, journal and spare slots. */
    private static final long OVERHEAD_BYTES = 32 * Tools.MIB;

    /** For a pool's labels, chunk map and parity log. */
    private static final long MEMBER_OVERHEAD_BYTES = 256 * Tools.MIB;

    private Disks() {}

    static Path noiseFile(Path file, long sizeBytes) throws IOException {
        byte[] noise = Tools.noise(Tools.MIB, 1);
        try (var out = new FileOutputStream(file.toFile())) {
            for (long at = 0; at < sizeBytes; at += noise.length) {
                out.write(noise);
            }
            out.getFD().sync();
        }
        return file;
    }

    /**
     * Makes a virtual disk of the file, and returns its NBD URL. As with the peers, a write waits for stable storage
     * only if its host asks for that.
     */
    static String adopt(Appliance appliance, String name, Path file) throws Exception {
        Api api = appliance.api();
        api.call(
                "POST",
                "/virtual-disks",
                Map.of("name", name, "adoptDisk", api.addDisk(file, "hdd"), "exclusive", true));
        var export = Map.of("protocols", List.of("nbd"), "allow", List.of("127.0.0.1"), "durableWrites", List.of());
        return api.call("PUT", "/virtual-disks/" + name + "/export", export)
                .required("nbdUrl")
                .asString();
    }

    static String ofNoise(Appliance appliance, String name, long sizeBytes) throws Exception {
        return adopt(appliance, name, noiseFile(appliance.diskDir().resolve(name), sizeBytes));
    }

    static String sparse(Appliance appliance, String name, long sizeBytes) throws Exception {
        return adopt(appliance, name, Tools.sparseFile(appliance.diskDir().resolve(name), sizeBytes));
    }

    /**
     * Carves a virtual disk from a pool of new files, and returns its NBD URL. Every write to it is durable. All of it
     * has been written once, since a first write also allocates.
     */
    static String pooled(Appliance appliance, String name, String raid, int disks, long sizeBytes) throws Exception {
        List<String> ids = new ArrayList<>();
        for (int number = 0; number < disks; number++) {
            ids.add(appliance.addFileDisk(name + "-hdd" + number, sizeBytes + MEMBER_OVERHEAD_BYTES, "hdd"));
        }
        Api api = appliance.api();
        api.call("POST", "/pools", Map.of("name", name + "-pool", "raid", raid, "disks", ids));
        api.call("POST", "/virtual-disks", Map.of("name", name, "pool", name + "-pool", "sizeBytes", sizeBytes));
        String url = api.export(name);
        QemuWrites.send(url, sizeBytes / Tools.MIB, Tools.MIB, Tools.MIB, 8);
        return url;
    }

    /** Gives it a cache, by default an adaptive one, on new files, each with room for {@code roomBytes}. */
    static void cache(Appliance appliance, String name, int ssds, long roomBytes, Map<String, Object> settings)
            throws Exception {

        List<String> ids = new ArrayList<>();
        for (int number = 0; number < ssds; number++) {
            long sizeBytes = roomBytes + roomBytes / 32 / Tools.MIB * Tools.MIB + OVERHEAD_BYTES;
            ids.add(appliance.addFileDisk(name + "-ssd" + number, sizeBytes, "ssd"));
        }
        Map<String, Object> all = new HashMap<>(settings);
        all.putIfAbsent("ioType", "adaptive");
        all.put("disks", ids);
        appliance.api().setCache(name, all);
    }

    static void warm(Api api, String name) throws Exception {
        api.call("POST", cachePath(name) + "/warm", Map.of());
        awaitPopulating(api, name);
    }

    static void awaitPopulating(Api api, String name) throws Exception {
        Tools.waitFor("populating to end", () -> api.statistic(name, "populatingBytes") == 0);
    }

    /** After a start, hosts are served while the index of clean data still loads. */
    static void awaitCached(Api api, String name, long leastBytes) throws Exception {
        Tools.waitFor("the cache of " + name + " to load", () -> api.statistic(name, "cachedBytes") >= leastBytes);
    }

    static void writeBack(Api api, String name) throws Exception {
        api.call("POST", cachePath(name) + "/write-back", null);
    }

    static long predictedMemoryBytes(Api api, String name) throws Exception {
        return api.get(cachePath(name)).required("memoryBytes").asLong();
    }

    static String cachePath(String name) {
        return "/virtual-disks/" + name + "/ssd-cache";
    }
}
