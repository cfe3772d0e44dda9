package io.hotblock.e2e;

import static io.hotblock.e2e.Tools.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RestartTest {
    private static final int SIZE_BYTES = 32 * MIB;

    @Test
    void everythingComesBackAfterAStopAndAfterAKillUnderLoad(@TempDir Path folder) throws Exception {
        try (Appliance appliance = Appliance.start(folder)) {
            Api api = appliance.api();
            String url = appliance.addCachedVirtualDisk("vd", SIZE_BYTES, 48 * MIB);
            List<String> configuration = configuration(api);
            Workload workload = new Workload(0, SIZE_BYTES, 1);
            try (NbdClient client = new NbdClient(url)) {
                workload.fill(client);
            }
            for (Api.Step ending : List.<Api.Step>of(appliance::stop, appliance::kill)) {
                try (NbdClient client = new NbdClient(url)) {
                    FutureTask<Void> load = new FutureTask<>(() -> {
                        workload.run(client, Integer.MAX_VALUE, true);
                        return null;
                    });
                    long hitBytes = api.statistic("vd", "readHitBytes");
                    new Thread(load).start();
                    Tools.waitFor("hits", () -> load.isDone() || api.statistic("vd", "readHitBytes") > hitBytes + MIB);
                    ending.run();
                    assertThatThrownBy(load::get).hasCauseInstanceOf(IOException.class);
                }
                appliance.start();
                assertThat(configuration(api)).isEqualTo(configuration);
                try (NbdClient client = new NbdClient(url)) {
                    api.repeatUntilHits("vd", () -> workload.checkAll(client));
                }
            }
        }
    }

    private static List<String> configuration(Api api) throws Exception {
        List<String> facts = new ArrayList<>();
        for (String path :
                List.of("/disks", "/pools", "/virtual-disks", "/virtual-disks/vd/ssd-cache", "/exports", "/license")) {
            var reply = api.get(path);
            for (String field : List.of("id", "name", "state", "sizeBytes", "ioType", "allow", "nbdUrl", "serial")) {
                facts.add(path + " " + field + " " + reply.findValues(field));
            }
        }
        return facts;
    }
}
