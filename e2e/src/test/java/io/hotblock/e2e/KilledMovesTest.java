package io.hotblock.e2e;

import static io.hotblock.e2e.Tools.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Kills the appliance ever later in moves and in changes of groups, while a host writes through a write-back cache. */
class KilledMovesTest {

    private static final int SIZE_BYTES = 96 * MIB;
    private static final String DISK = "/virtual-disks/vd";

    @TempDir
    Path folder;

    private final Workload workload = new Workload(0, SIZE_BYTES, 1);
    private Appliance appliance;
    private String url;

    @Test
    void noKillCostsDataOrSpace() throws Exception {
        try (Cleanup cleanup = new Cleanup()) {
            appliance = cleanup.add(Appliance.start(folder));
            api().call(
                            "POST",
                            "/virtual-disks",
                            Map.of(
                                    "name",
                                    "vd",
                                    "adoptDisk",
                                    appliance.addFileDisk("own", SIZE_BYTES, "hdd"),
                                    "exclusive",
                                    true));
            url = api().export("vd");
            for (String pool : List.of("a", "b")) {
                api().call("POST", "/pools", Map.of("name", pool, "raid", "raid0", "disks", List.of(hdd(pool))));
            }
            workload.fill(cleanup.add(new NbdClient(url)));
            List<String> ssds = List.of(appliance.addFileDisk("ssd", 64 * MIB, "ssd"));
            api().setCache("vd", Map.of("disks", ssds, "mode", "write-back", "acceptUnprotected", true));

            for (int millis : new int[] {20, 150, 400, 1000}) {
                String target = home().equals("a") ? "b" : "a";
                killDuring(millis, () -> api().send("POST", DISK + "/moves", Map.of("pool", target)));
                Tools.waitFor("one copy", () -> usedBytes() == (home().isEmpty() ? 0 : SIZE_BYTES));
            }
            if (!home().equals("a")) {
                api().call("POST", DISK + "/moves", Map.of("pool", "a"));
            }

            Map<String, ?> group = Map.of("raid", "raid1", "disks", List.of(hdd("left"), hdd("right")));
            killDuring(10, () -> api().send("POST", "/pools/a/groups", group));
            if (groups().size() == 1) {
                api().call("POST", "/pools/a/groups", group);
            }
            killDuring(100, () -> api().send("DELETE", "/pools/a/groups/" + groups().at("/0/id"), null));
            Tools.waitFor(
                    "the removal to be finished",
                    () -> groups().findValuesAsString("raid").equals(List.of("raid1")));
            workload.checkAll(cleanup.add(new NbdClient(url)));

            appliance.stop();
            Tools.run(
                    Appliance.LAUNCHER,
                    "inspect",
                    "--verify",
                    appliance.diskDir().resolve("left"),
                    appliance.diskDir().resolve("right"));
        }
    }

    private void killDuring(int millis, Api.Step change) throws Exception {
        try (var host = new NbdClient(url)) {
            FutureTask<Void> load = new FutureTask<>(() -> {
                workload.run(host, Integer.MAX_VALUE, true);
                return null;
            });
            new Thread(load).start();
            change.run();
            Thread.sleep(millis);
            appliance.kill();
            assertThatThrownBy(load::get).hasCauseInstanceOf(IOException.class);
        }
        appliance.start();
        Tools.waitFor(
                "the virtual disk",
                () -> api().get(DISK).get("state").asString().equals("online"));
        assertThat(api().get("/virtual-disks")).hasSize(1);
        try (var host = new NbdClient(url)) {
            workload.checkAll(host);
        }
    }

    private Api api() {
        return appliance.api();
    }

    private String hdd(String name) throws Exception {
        return appliance.addFileDisk(name, SIZE_BYTES + 48 * MIB, "hdd");
    }

    private String home() throws Exception {
        return api().get(DISK).path("pool").asString("");
    }

    private JsonNode groups() throws Exception {
        return api().get("/pools/a").get("groups");
    }

    private long usedBytes() throws Exception {
        return api().get("/pools")
                .valueStream()
                .mapToLong(pool -> pool.get("usedBytes").asLong())
                .sum();
    }
}
