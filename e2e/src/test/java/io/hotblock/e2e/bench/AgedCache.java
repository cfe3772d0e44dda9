package io.hotblock.e2e.bench;

import io.hotblock.e2e.Api;
import io.hotblock.e2e.Appliance;
import io.hotblock.e2e.Tools;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/**
 * A mirrored write-back cache as long use leaves it. A fresh one flatters: its free space lies in a row, and so does
 * the data that warming brings in.
 */
final class AgedCache {
    private static final String DISK = "aged";
    private static final int TURNOVERS = 3;

    private final Api api;
    private final Contender host;

    /** The hot set is the first {@code hotBytes} of the virtual disk. */
    AgedCache(Run run, Appliance appliance, long hotBytes) throws Exception {
        api = appliance.api();
        String url = Disks.pooled(appliance, DISK, "raid0", 1, 8 * hotBytes);
        Disks.cache(appliance, DISK, 2, 3 * hotBytes, Map.of("mode", "write-back", "mirror", true));
        List<NbdLoad.Export> exports = List.of(new NbdLoad.Export(url, appliance.pid()));
        host = NbdLoad.of(Stage.HOTBLOCK, exports, hotBytes).checked(api, DISK, Evidence::ofWriteBack);

        turnOver(run, NbdLoad.of(Stage.HOTBLOCK, exports).checked(api, DISK, Evidence::ofWriteBack));
        readIn(run);
        Disks.writeBack(api, DISK);
        Proc.awaitRest(appliance.pid());
    }

    /** It keeps to the hot set. */
    Contender hostFor(Load load) {
        // What is left dirty would be written back in a peer's round, at the peer's cost.
        return load.writePercent() == 0 ? host : host.then(() -> Disks.writeBack(api, DISK));
    }

    JsonNode statistics() throws Exception {
        return api.get("/virtual-disks/" + DISK + "/stats");
    }

    private void turnOver(Run run, Contender everywhere) throws Exception {
        long endBytes = api.statistic(DISK, "writeBytes") + TURNOVERS * api.statistic(DISK, "capacityBytes");
        while (api.statistic(DISK, "writeBytes") < endBytes) {
            everywhere.driver().drive(Load.random(4 * Tools.KIB, 100, 64).durable(), run.seconds(2));
        }
    }

    /** By random reads, so that neighbours on the virtual disk do not arrive together. */
    private void readIn(Run run) throws Exception {
        Tools.waitFor("the hot set to be cached", () -> {
            JsonNode before = statistics();
            host.driver().drive(Load.random(4 * Tools.KIB, 0, 32), run.seconds(1));
            return Evidence.hitShare(before, statistics()) >= 0.995;
        });
    }
}
