package io.hotblock.e2e;

import static io.hotblock.e2e.Tools.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Hotblock runs in QEMU, where a real kernel sees its drives pulled and put back. `make guest-test` runs this. */
class HotPlugCheck {
    private static final List<String> DRIVES = List.of("hdd0", "hdd1", "hdd2", "ssd0", "ssd1", "own");
    private static final int USED_BYTES = 2 * MIB;

    private final Map<String, String> ids = new HashMap<>();
    private final int nbdPort = Ports.reserve();
    private DriveBays bays;
    private Api api;

    HotPlugCheck() throws IOException {}

    @Test
    void aPulledDriveIsMissingCostsNoDataAndRejoins(@TempDir Path folder) throws Exception {
        bays = new DriveBays(folder, 32 * MIB, DRIVES);
        int httpPort = Ports.reserve();
        List<String> hardware = new ArrayList<>(bays.hardware());
        hardware.addAll(List.of(
                "-drive",
                "file=appliance.img,format=raw,if=virtio,readonly=on",
                "-nic",
                Guest.network(
                        "hostfwd=tcp:127.0.0.1:%d-:8081".formatted(httpPort),
                        "hostfwd=tcp:127.0.0.1:%d-:10809".formatted(nbdPort))));
        try (Guest guest = new Guest(Map.of("SCENARIO", "appliance"), hardware)) {
            Map<String, String> paths = new HashMap<>();
            while (paths.size() < DRIVES.size()) {
                String[] serialAndPath = guest.await("drive").split(" ", -1);
                paths.put(serialAndPath[0], serialAndPath[1]);
            }
            api = new Api("http://127.0.0.1:" + httpPort, guest.await("token"));
            try {
                for (String drive : DRIVES) {
                    ids.put(drive, api.addDisk(Path.of(paths.get(drive)), drive.startsWith("ssd") ? "ssd" : "hdd"));
                }
                pullFromAPoolAndThenFromItsCache();
                pullAnAdoptedDisk();
            } finally {
                guest.proceed();
                guest.await("passed");
            }
        }
    }

    private void pullFromAPoolAndThenFromItsCache() throws Exception {
        api.call("POST", "/pools", Map.of("name", "p", "raid", "raid5", "disks", idsOf("hdd0", "hdd1", "hdd2")));
        api.call("POST", "/virtual-disks", Map.of("name", "vd", "pool", "p", "sizeBytes", USED_BYTES));
        var workload = new Workload(0, USED_BYTES, 1);
        try (NbdClient host = attach("vd")) {
            workload.fill(host);
            pullUnderLoad("hdd0", "/pools/p", host, workload);
            JsonNode scrub = api.call("POST", "/pools/p/scrubs", null).get("result");
            assertThat(scrub.get("mismatchedBytes").asLong()).isZero();

            api.setCache("vd", Map.of("disks", idsOf("ssd0", "ssd1"), "mirror", true, "mode", "write-back"));
            pullUnderLoad("ssd0", "/virtual-disks/vd/ssd-cache", host, workload);
            api.removeCache("vd");
            workload.checkAll(host);
        }
    }

    /** The host must notice nothing. */
    private void pullUnderLoad(String drive, String owner, NbdClient host, Workload workload) throws Exception {
        var wanted = new AtomicBoolean(true);
        FutureTask<Void> load = new FutureTask<>(() -> {
            while (wanted.get()) {
                workload.run(host, 10, true);
            }
            return null;
        });
        new Thread(load).start();
        awaitWrites(load);
        bays.pull(drive);
        awaitState(owner, "degraded");
        awaitMissing(drive, owner);
        awaitWrites(load);
        bays.putBack(drive);
        awaitState(owner, "online");
        awaitState("/disks/" + ids.get(drive), "online");
        wanted.set(false);
        load.get();
        workload.checkAll(host);
    }

    private void pullAnAdoptedDisk() throws Exception {
        api.call("POST", "/virtual-disks", Map.of("name", "own", "adoptDisk", ids.get("own")));
        var workload = new Workload(0, USED_BYTES, 2);
        try (NbdClient host = attach("own")) {
            workload.fill(host);
            bays.pull("own");
            awaitMissing("own", "/virtual-disks/own");
            // ENOSPC would pause a QEMU guest, and send its admin looking for room.
            assertThatThrownBy(() -> host.write(USED_BYTES, new byte[4096], true))
                    .satisfiesAnyOf(
                            error -> assertThat(error).hasMessageEndingWith("and error 5"),
                            hangUp -> assertThat(hangUp).isInstanceOf(IOException.class));
        }
        awaitState("/virtual-disks/own", "offline");
        bays.putBack("own");
        awaitState("/virtual-disks/own", "online");
        try (NbdClient host = attach("own")) {
            workload.checkAll(host);
            workload.run(host, 20, true);
        }
    }

    private void awaitMissing(String drive, String owner) throws Exception {
        String id = ids.get(drive);
        awaitState("/disks/" + id, "missing");
        await(
                "/alerts",
                alerts -> alerts.valueStream()
                        .anyMatch(alert -> alert.get("kind").asString().equals("disk-missing")
                                && alert.at("/subject/id").asString().equals(id)));
        for (String route : List.of("/disks/" + id, owner, "/alerts")) {
            assertThat(api.get(route).toString()).as(route).doesNotContainPattern("(?i)space|\\broom\\b");
        }
    }

    private void awaitWrites(FutureTask<Void> load) throws Exception {
        long before = api.statistic("vd", "writeRequests");
        await(
                "/virtual-disks/vd/stats",
                stats -> load.isDone() || stats.get("writeRequests").asLong() > before + 50);
        if (load.isDone()) {
            load.get();
        }
    }

    private void awaitState(String route, String state) throws Exception {
        await(route, reply -> reply.get("state").asString().equals(state));
    }

    /** Asks seldom, since each answer takes the guest's one slow processor from the work that is awaited. */
    private void await(String route, Predicate<JsonNode> condition) throws Exception {
        try {
            Tools.waitFor(route, () -> {
                Thread.sleep(1000);
                return condition.test(api.get(route));
            });
        } finally {
            System.out.println(route + ": " + api.get(route));
        }
    }

    private NbdClient attach(String name) throws Exception {
        var export = Map.of("protocols", List.of("nbd"), "allow", List.of("10.0.2.0/24"));
        api.call("PUT", "/virtual-disks/" + name + "/export", export);
        return new NbdClient("nbd://127.0.0.1:" + nbdPort + "/" + name);
    }

    private List<String> idsOf(String... drives) {
        return List.of(drives).stream().map(ids::get).toList();
    }
}
