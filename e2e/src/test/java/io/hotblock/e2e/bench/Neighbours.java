package io.hotblock.e2e.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.e2e.Api;
import io.hotblock.e2e.Appliance;
import io.hotblock.e2e.Cleanup;
import io.hotblock.e2e.Tools;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;

/** What two virtual disks on one simulated hard disk keep of their rates alone, when both are busy. */
final class Neighbours {
    private static final double SECONDS = 3;
    private static final Load QUIET = Load.random(4 * Tools.KIB, 0, 1);
    private static final List<Load> NOISY =
            List.of(Load.random(4 * Tools.KIB, 0, 128), Load.stream(Tools.MIB, 0, 16), Load.stream(Tools.MIB, 100, 16));

    private Neighbours() {}

    static String measure(Run run, Cleanup cleanup) throws Exception {
        run.closeStage();
        assertThat(Tools.hasFuse())
                .withFailMessage("Simulated disks need /dev/fuse.")
                .isTrue();
        Appliance appliance = cleanup.add(Appliance.start(run.folder(cleanup, Place.DEVICE)));
        Api api = appliance.api();
        String hdd = api.addDisk(PacedDisk.inside(cleanup, appliance, "hdd").file(), "hdd");
        api.call("POST", "/pools", Map.of("name", "tank", "raid", "raid0", "disks", List.of(hdd)));
        List<Contender.Driver> hosts = new ArrayList<>();
        for (String name : List.of("quiet", "noisy")) {
            api.call("POST", "/virtual-disks", Map.of("name", name, "pool", "tank", "sizeBytes", run.bytes(64)));
            String url = api.export(name);
            PoolCosts.fill(url, run.bytes(64));
            hosts.add(NbdLoad.of(name, appliance, url).driver());
        }

        double quietAlone = hosts.get(0).drive(QUIET, SECONDS).perSecond();
        var table = new Table(
                "The neighbour, on a simulated disk", QUIET.name() + ", alone = 1", "The neighbour, alone = 1");
        for (Load load : NOISY) {
            double noisyAlone = hosts.get(1).drive(load, SECONDS).perSecond();
            var noisy = new FutureTask<>(() -> hosts.get(1).drive(load, SECONDS));
            new Thread(noisy).start();
            double quiet = hosts.get(0).drive(QUIET, SECONDS).perSecond();
            table.row(
                    load.name(),
                    Figures.number(quiet / quietAlone),
                    Figures.number(noisy.get().perSecond() / noisyAlone));
        }
        return table.toString();
    }
}
