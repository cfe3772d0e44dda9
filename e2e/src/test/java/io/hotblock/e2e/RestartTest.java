package io.hotblock.e2e;

import static io.hotblock.e2e.Tools.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Starts are costly, so a write-through cache and a mirrored write-back one go through the same ones. */
class RestartTest {
    private static final int SIZE_BYTES = 32 * MIB;

    private record Host(String name, String url, Workload workload) {}

    private Appliance appliance;
    private List<Host> hosts;

    @Test
    void everythingComesBackAfterAKillAStopAndTheLossOfTheDataFolder(@TempDir Path folder) throws Exception {
        try (Appliance started = Appliance.start(folder)) {
            appliance = started;
            hosts = List.of(
                    host("through", appliance.addCachedVirtualDisk("through", SIZE_BYTES, 64 * MIB), 1),
                    host("back", addWriteBackDisk("back"), 2));
            List<String> configuration = configuration();

            endUnderLoad(appliance::kill);
            appliance.start();
            assertThat(configuration()).isEqualTo(configuration);
            assertDirty();
            warmUp();

            endUnderLoad(appliance::stop);
            appliance.start();
            assertThat(configuration()).isEqualTo(configuration);
            assertWarm();

            appliance.stop();
            assertThat(Tools.run(
                            Appliance.LAUNCHER, "inspect", appliance.diskDir().resolve("back-left")))
                    .contains("caches the virtual disk \"back\"")
                    .containsPattern("Dirty: \\d+\\.\\d MiB");
            Tools.run("rm", "-r", appliance.dataDir());
            appliance.start();
            for (var pool : appliance.api().get("/imports").get("pools")) {
                appliance.api().call("POST", "/imports", Map.of("pool", pool.get("id")));
            }
            for (Host host : hosts) {
                appliance.api().export(host.name());
            }
            assertWarm();
        }
    }

    /** The cap keeps its data dirty, so that the SSDs have the only copies. */
    private String addWriteBackDisk(String name) throws Exception {
        String url = appliance.addVirtualDisk(name, SIZE_BYTES);
        List<String> ssds = List.of(
                appliance.addFileDisk(name + "-left", 160 * MIB, "ssd"),
                appliance.addFileDisk(name + "-right", 160 * MIB, "ssd"));
        appliance
                .api()
                .setCache(
                        name,
                        Map.of("disks", ssds, "mode", "write-back", "mirror", true, "writeBackBytesPerSecond", 1));
        return url;
    }

    private static Host host(String name, String url, long seed) throws IOException {
        Workload workload = new Workload(0, SIZE_BYTES, seed);
        try (NbdClient client = new NbdClient(url)) {
            workload.fill(client);
        }
        return new Host(name, url, workload);
    }

    private void endUnderLoad(Api.Step ending) throws Exception {
        List<FutureTask<Void>> loads = new ArrayList<>();
        for (Host host : hosts) {
            FutureTask<Void> load = new FutureTask<>(() -> {
                try (NbdClient client = new NbdClient(host.url())) {
                    host.workload().run(client, Integer.MAX_VALUE, true);
                }
                return null;
            });
            long hitBytes = statistic(host, "readHitBytes");
            new Thread(load).start();
            loads.add(load);
            Tools.waitFor("hits", () -> load.isDone() || statistic(host, "readHitBytes") > hitBytes + MIB);
        }
        ending.run();
        loads.forEach(load -> assertThatThrownBy(load::get).hasCauseInstanceOf(IOException.class));
    }

    private void warmUp() throws Exception {
        for (Host host : hosts) {
            Tools.waitFor(host.name() + " to be cached whole", () -> {
                check(host);
                return statistic(host, "cachedBytes") == SIZE_BYTES;
            });
        }
    }

    /** The first reads after a start are hits. */
    private void assertWarm() throws Exception {
        assertDirty();
        for (Host host : hosts) {
            check(host);
            assertThat(statistic(host, "readHitBytes")).as(host.name()).isGreaterThan(SIZE_BYTES * 9L / 10);
        }
    }

    private void assertDirty() throws Exception {
        assertThat(appliance.api().statistic("back", "dirtyBytes")).isGreaterThan(SIZE_BYTES / 2);
    }

    private static void check(Host host) throws IOException {
        try (NbdClient client = new NbdClient(host.url())) {
            host.workload().checkAll(client);
        }
    }

    private long statistic(Host host, String field) throws Exception {
        return appliance.api().statistic(host.name(), field);
    }

    private List<String> configuration() throws Exception {
        List<String> facts = new ArrayList<>();
        for (String path : List.of(
                "/disks", "/pools", "/virtual-disks", "/virtual-disks/back/ssd-cache", "/exports", "/license")) {
            var reply = appliance.api().get(path);
            for (String field :
                    List.of("id", "name", "state", "sizeBytes", "ioType", "mode", "allow", "nbdUrl", "serial")) {
                facts.add(path + " " + field + " " + reply.findValues(field));
            }
        }
        return facts;
    }
}
