package io.hotblock.e2e;

import static io.hotblock.e2e.Tools.run;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * A real Ceph cluster on loopback: one monitor, and one OSD that keeps its data in memory and saves it when it stops.
 * It has the pool {@link #POOL}, and {@link #USER} has the rights that the manual asks for.
 */
final class Ceph implements AutoCloseable {
    static final String POOL = "disks";
    static final String USER = "hotblock";

    private static final String CONFIG = """
            [global]
            fsid = %1$s
            mon host = %2$s
            public addr = 127.0.0.1
            cluster addr = 127.0.0.1
            ms bind msgr1 = false
            keyring = %3$s/keyring
            run dir = %3$s
            crash dir = %3$s
            log file = %3$s/$name.log
            mon cluster log file = %3$s/cluster.log
            admin socket = ""
            osd pool default size = 1
            osd crush chooseleaf type = 0
            # A lone OSD that a busy machine holds up for longer than its read lease never serves again.
            osd pool default read lease ratio = 30
            ms max backoff = 1
            paxos propose interval = 0.05
            [mon]
            public addr = %4$s
            mon data = %3$s/mon
            mon data avail crit = 0
            [osd]
            osd data = %3$s/osd
            osd objectstore = memstore
            osd class update on start = false
            osd fast shutdown = false
            osd mon shutdown timeout = 1
            osd mclock skip benchmark = true
            """;

    private final Path folder;
    private final Path config;
    private final List<Process> daemons = new ArrayList<>();

    Ceph(Path folder) throws IOException {
        this.folder = Files.createDirectories(folder);
        config = folder.resolve("ceph.conf");
    }

    Path config() {
        return config;
    }

    void create() throws Exception {
        String host = "v2:127.0.0.1:" + Ports.reserve();
        UUID id = UUID.randomUUID();
        Files.writeString(config, CONFIG.formatted(id, "[" + host + "]", folder, host));
        Path keyring = folder.resolve("keyring");
        Path map = folder.resolve("monmap");
        run("ceph-authtool", "--create-keyring", keyring, "--gen-key", "--name=mon.", "--cap", "mon", "allow *");
        addKey(keyring, "client.admin", "allow *", "allow *");
        addKey(keyring, "osd.0", "allow profile osd", "allow *");
        addKey(keyring, "client." + USER, "profile rbd", "profile rbd pool=" + POOL);
        run("monmaptool", "--create", "--fsid", id, "--addv", "a", "[" + host + "]", map);
        run("ceph-mon", "-c", config, "--mkfs", "-i", "a", "--monmap", map, "--keyring", keyring);
        startDaemon("ceph-mon", "a");
        UUID osd = UUID.randomUUID();
        Files.createDirectory(folder.resolve("osd"));
        run("ceph", "-c", config, "osd", "new", osd);
        run("ceph-osd", "-c", config, "--mkfs", "-i", "0", "--osd-uuid", osd, "--no-mon-config");
        startDaemon("ceph-osd", "0");
        run("ceph", "-c", config, "osd", "pool", "create", POOL, "1");
    }

    /** Runs {@code rbd} as the cluster's admin. */
    String rbd(Object... words) throws Exception {
        return run(Stream.concat(Stream.of("rbd", "-c", config, "--pool", POOL), Stream.of(words))
                .toArray());
    }

    /** The OSD goes first, while there is a monitor to take its leave. */
    void stop() throws Exception {
        while (!daemons.isEmpty()) {
            Process daemon = daemons.get(daemons.size() - 1);
            daemon.destroy();
            Tools.waitFor("Ceph to stop", () -> !daemon.isAlive());
            daemons.remove(daemon);
        }
    }

    void start() throws IOException {
        startDaemon("ceph-mon", "a");
        startDaemon("ceph-osd", "0");
    }

    @Override
    public void close() {
        daemons.forEach(daemon -> daemon.destroyForcibly().onExit().join());
    }

    private void startDaemon(String program, String id) throws IOException {
        daemons.add(new ProcessBuilder(program, "-c", config.toString(), "-f", "-i", id)
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve(program + ".out").toFile())
                .start());
    }

    private static void addKey(Path keyring, String name, String monitors, String osds) throws Exception {
        run("ceph-authtool", keyring, "--gen-key", "--name=" + name, "--cap", "mon", monitors, "--cap", "osd", osds);
    }
}
