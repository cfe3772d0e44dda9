package io.hotblock.e2e.soak;

import static io.hotblock.e2e.Tools.MIB;

import io.hotblock.e2e.Api;
import io.hotblock.e2e.Appliance;
import io.hotblock.e2e.Cleanup;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** The appliance with its pools, virtual disks and SSDs. A pool has as many frail disks as it can do without. */
final class Site {
    static final String SHARED_CACHE = "shared";

    /** With room for snapshots and clones that share nothing. */
    private static final int HDD_BYTES = 768 * MIB;

    private static final int SSD_BYTES = 48 * MIB;
    private static final int SHARED_SSD_BYTES = 96 * MIB;

    final Appliance appliance;
    final List<Pool> pools = new ArrayList<>();
    final List<VirtualDisk> virtualDisks = new ArrayList<>();
    final Ssds sharedSsds;

    private final Cleanup cleanup;

    record Pool(String name, List<FrailDisk> frailDisks) {
        String path() {
            return "/pools/" + name;
        }
    }

    Site(Cleanup cleanup, Appliance appliance) throws Exception {
        this.cleanup = cleanup;
        this.appliance = appliance;
        api().call("POST", "/license/evaluation", null);
        addPool("raid1", 1, 1);
        addPool("raid5", 1, 2);
        addPool("raid6", 2, 2);
        carve("a", "raid1", List.of("iscsi"));
        carve("b", "raid5", List.of());
        carve("c", "raid6", List.of("iscsi"));
        carve("d", "raid6", List.of());
        String adopted = appliance.addFileDisk("adopted", VirtualDisk.SIZE_BYTES, "hdd");
        api().call("POST", "/virtual-disks", Map.of("name", "e", "adoptDisk", adopted, "exclusive", true));
        export("e", true, List.of());
        sharedSsds = addSsds(SHARED_CACHE, "/shared-caches/" + SHARED_CACHE, SHARED_SSD_BYTES);
        var shared = Map.of("name", SHARED_CACHE, "disks", sharedSsds.usualPair(), "mirror", true);
        api().call("POST", "/shared-caches", shared);
        // So that clones are cached.
        var defaultCache = Map.of("sharedCache", SHARED_CACHE, "mode", "write-back", "maxShareBytes", 8 * MIB);
        api().call("PATCH", "/pools/raid6", Map.of("defaultCache", defaultCache));
    }

    Api api() {
        return appliance.api();
    }

    /** Returns the job, which has succeeded. */
    JsonNode runJob(String method, String path, Object body) throws Exception {
        return api().call(method, path + "?wait=true", body);
    }

    String stateOf(String path) throws Exception {
        return api().get(path).get("state").asString();
    }

    private void addPool(String raid, int frailCount, int soundCount) throws Exception {
        List<FrailDisk> frail = new ArrayList<>();
        for (int i = 1; i <= frailCount; i++) {
            frail.add(FrailDisk.add(cleanup, appliance, raid + "-frail" + i, HDD_BYTES, "hdd"));
        }
        List<String> ids = addFiles(raid + "-hdd", soundCount, HDD_BYTES, "hdd");
        frail.forEach(disk -> ids.add(disk.id()));
        api().call("POST", "/pools", Map.of("name", raid, "raid", raid, "disks", ids));
        pools.add(new Pool(raid, frail));
    }

    private void carve(String name, String pool, List<String> durableWrites) throws Exception {
        api().call("POST", "/virtual-disks", Map.of("name", name, "pool", pool, "sizeBytes", VirtualDisk.SIZE_BYTES));
        export(name, false, durableWrites);
    }

    private void export(String name, boolean adopted, List<String> durableWrites) throws Exception {
        String path = "/virtual-disks/" + name;
        var settings = Map.of(
                "protocols", List.of("nbd", "iscsi"), "allow", List.of("127.0.0.1"), "durableWrites", durableWrites);
        virtualDisks.add(new VirtualDisk(
                name,
                adopted,
                api().call("PUT", path + "/export", settings),
                addSsds(name, path + "/ssd-cache", SSD_BYTES),
                new Promise(virtualDisks.size() + 1, VirtualDisk.SECTORS)));
    }

    private Ssds addSsds(String name, String cachePath, int sizeBytes) throws Exception {
        FrailDisk frail = FrailDisk.add(cleanup, appliance, name + "-frail-ssd", sizeBytes, "ssd");
        return new Ssds(cachePath, frail, addFiles(name + "-ssd", 3, sizeBytes, "ssd"));
    }

    private List<String> addFiles(String prefix, int count, int sizeBytes, String media) throws Exception {
        List<String> ids = new ArrayList<>();
        for (int i = 1; i <= count; i++) {
            ids.add(appliance.addFileDisk(prefix + i, sizeBytes, media));
        }
        return ids;
    }
}
