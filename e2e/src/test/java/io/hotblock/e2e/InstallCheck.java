package io.hotblock.e2e;

import static io.hotblock.e2e.Tools.KIB;
import static io.hotblock.e2e.Tools.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Follows docs/installing.md under a real systemd. Its name keeps it out of `make test`; `make package-test` runs it. */
class InstallCheck {
    private static final String NEXT_VERSION = "999.0.0";
    private static final String NEXT_CONSOLE = "The next version's console";
    private static final String FLAGS = "HOTBLOCK_FLAGS=\"--http-bind=0.0.0.0 --data-bind=0.0.0.0\"";
    private static final int USED_BYTES = 16 * MIB;
    private static final int WRITE_BYTES = 64 * KIB;

    private final Cleanup cleanup = new Cleanup();
    private final Packages built = new Packages(Packages.DIST.getParent());
    private final Ledger ledger = new Ledger();
    private final Random dice = new Random(1);

    @TempDir
    private Path folder;

    private Machine machine;
    private Api api;
    private String url;

    @BeforeEach
    void boot() throws Exception {
        Containers.skipWithoutEngine();
        machine = new Machine(cleanup, folder);
        cleanup.later(() -> System.out.println(machine.log()));
    }

    @AfterEach
    void powerOff() {
        cleanup.close();
    }

    @Test
    void dirtyDataOutlivesAnUpgradeTheWayBackAndAPurge() throws Exception {
        String deb = machine.upload(built.deb());
        String nextDeb = machine.upload(packNextVersion().deb());

        machine.sh("dpkg --install " + deb);
        assertThat(machine.sh("systemctl is-enabled hotblock; systemctl is-active hotblock"))
                .isEqualTo("enabled\nactive");
        configureAndRestart();
        checkTheUnit();
        addDirtyCache();

        upgradeWhileAHostWrites(nextDeb);
        machine.sh("systemctl restart hotblock");
        assertServesDirtyData(NEXT_VERSION);
        assertThat(api.page("/")).isEqualTo(NEXT_CONSOLE);
        api.call("POST", "/virtual-disks", Map.of("name", "later", "pool", "vd-pool", "sizeBytes", 16 * MIB));
        var laterSsd = List.of(api.addDisk(machine.disk(3), "ssd"));
        api.setCache(
                "later",
                Map.of(
                        "disks",
                        laterSsd,
                        "wipe",
                        true,
                        "mode",
                        "write-back",
                        "acceptUnprotected",
                        true,
                        "writeBackBytesPerSecond",
                        1));
        byte[] laterData = Tools.noise(MIB, 2);
        try (var host = new NbdClient(url);
                var later = new NbdClient(export("later"))) {
            writeSome(host);
            later.write(0, laterData, true);
        }
        assertThat(api.statistic("later", "dirtyBytes")).isPositive();

        goBackTo(deb);
        assertServesDirtyData(Packages.version());
        assertThat(stateOf("later")).isEqualTo("offline");
        api.addDisk(machine.disk(3), "ssd");
        Tools.waitFor("its SSD to bring it back", () -> stateOf("later").equals("online"));
        try (var later = new NbdClient(export("later"))) {
            assertThat(later.read(0, MIB))
                    .as("a virtual disk and a dirty SSD that the older store never knew")
                    .isEqualTo(laterData);
        }

        purgeAndInstallAgain(deb);
        assertServesDirtyData(Packages.version());
    }

    @Test
    void theArchiveRunsUnderItsUnit() throws Exception {
        machine.sh("""
                tar -xf %s -C /opt
                ln -sfn hotblock-%s /opt/hotblock
                ln -s /opt/hotblock/bin/hotblock /usr/local/bin/
                useradd --system --user-group --groups disk --home-dir /nonexistent --shell /usr/sbin/nologin hotblock
                /opt/hotblock/libexec/archive-classes /opt/hotblock hotblock
                install -D -m 0644 -t /etc/hotblock /opt/hotblock/systemd/hotblock.conf
                cp /opt/hotblock/systemd/hotblock.service /etc/systemd/system/
                systemctl enable --now hotblock
                """.formatted(machine.upload(built.archive()), Packages.version()));
        configureAndRestart();
        checkTheUnit();
        addDirtyCache();

        String pid = machine.servicePid();
        machine.sh("kill -KILL " + pid);
        Tools.waitFor("systemd to start it again", () -> !List.of("0", pid).contains(machine.servicePid()));
        machine.sh("systemctl start hotblock");
        assertServesDirtyData(Packages.version());
    }

    /** This version under another number, with another console and one more migration of the store. */
    private Packages packNextVersion() throws Exception {
        Path dist = folder.resolve("next");
        Tools.run("cp", "-R", Packages.DIST, dist);
        try (var jar = FileSystems.newFileSystem(dist.resolve("lib/hotblock.jar"))) {
            Path manifest = jar.getPath("META-INF/MANIFEST.MF");
            Files.writeString(
                    manifest,
                    Files.readString(manifest).replaceAll("(Implementation-Version: ).*", "$1" + NEXT_VERSION));
            Files.writeString(jar.getPath("console/index.html"), NEXT_CONSOLE);
            Files.writeString(jar.getPath("db/migration/V9999__next.sql"), "create table next_version (id int);");
        }
        return Packages.make(dist, folder.resolve("next-packages"));
    }

    /** With a line end as an editor on Windows leaves it. */
    private void configureAndRestart() throws Exception {
        machine.sh("printf '%s \\r\\n' '" + FLAGS + "' >>/etc/hotblock/hotblock.conf; systemctl restart hotblock");
        api = machine.api();
    }

    private void checkTheUnit() throws Exception {
        assertThat(machine.sh("systemd-analyze verify --man=no hotblock.service"))
                .isEmpty();
        machine.sh("systemd-analyze security --threshold=30 hotblock.service");
        String process = "/proc/" + machine.servicePid();
        assertThat(machine.sh("cat " + process + "/status"))
                .contains("Uid:\t" + machine.sh("id -u hotblock"), "NoNewPrivs:\t1", "Seccomp:\t2");
        assertThat(api.get("/system").get("ioPath").asString()).isEqualTo("io_uring");
        String archive = machine.sh("tr '\\0' '\\n' <" + process + "/cmdline | grep SharedArchiveFile");
        assertThat(machine.sh("HOTBLOCK_JAVA_OPTS=-Xlog:class+load hotblock --version | grep -F 'HotblockCommand '"))
                .as("whether Java accepts %s", archive)
                .contains("shared objects file");

        assertThat(machine.runAsTheService(
                        "fio --name=probe --ioengine=io_uring --direct=1 --lockmem=1m --rw=write --size=1m --filename="
                                + machine.disk(3)))
                .contains("err= 0");
        assertThat(machine.runAsTheService("smartctl --json --version")).contains("json_format_version");
        assertThat(machine.runAsTheService("journalctl --quiet _PID=1")).contains("Started hotblock");
        assertThat(machine.runAsTheService("-touch /var/tmp/probe")).contains("Read-only file system");
    }

    private void addDirtyCache() throws Exception {
        api.addVirtualDisk("vd", 64 * MIB, api.addDisk(machine.disk(0), "hdd"));
        var ssds = List.of(api.addDisk(machine.disk(1), "ssd"), api.addDisk(machine.disk(2), "ssd"));
        api.setCache("vd", Map.of("disks", ssds, "mode", "write-back", "mirror", true, "writeBackBytesPerSecond", 1));
        url = export("vd");
        try (var host = new NbdClient(url)) {
            writeSome(host);
        }
    }

    private void upgradeWhileAHostWrites(String deb) throws Exception {
        String pid = machine.servicePid();
        var upgrade = new FutureTask<>(() -> machine.sh("dpkg --install " + deb));
        try (var host = new NbdClient(url)) {
            new Thread(upgrade).start();
            while (!upgrade.isDone()) {
                writeOnce(host);
                Thread.sleep(20);
            }
            assertThat(upgrade.get()).contains("Hotblock was not restarted");
            writeSome(host);
        }
        assertThat(machine.servicePid()).isEqualTo(pid);
        assertThat(machine.sh("hotblock --version")).isEqualTo("Hotblock " + NEXT_VERSION);
        assertThat(machine.sh("cat /etc/hotblock/hotblock.conf")).contains(FLAGS);
        // Nothing has loaded the classes and resources behind these two yet.
        assertThat(api.page("/")).contains("<title>").doesNotContain(NEXT_CONSOLE);
        assertThat(api.get("/openapi.json").get("paths")).isNotEmpty();
        assertServesDirtyData(Packages.version());
    }

    private void goBackTo(String deb) throws Exception {
        machine.sh("dpkg --install " + deb);
        assertThat(machine.sh("ls /usr/lib/hotblock/builds").lines())
                .as("the running build and the new one")
                .hasSize(2);
        machine.sh("! systemctl restart hotblock");
        assertThat(machine.log()).contains("is from a newer Hotblock");
        machine.sh("""
                systemctl stop hotblock
                cd /var/lib/hotblock
                mv hotblock.mv.db hotblock-newer.mv.db
                cp -p hotblock-schema-*.mv.db hotblock.mv.db
                systemctl reset-failed hotblock
                systemctl start hotblock
                """);
    }

    private void purgeAndInstallAgain(String deb) throws Exception {
        assertThat(machine.sh("dpkg --purge hotblock")).contains("/var/lib/hotblock was kept");
        assertThat(machine.servicePid()).isEqualTo("0");
        assertThat(machine.log()
                        .lines()
                        .filter(line -> line.contains("Appliance: "))
                        .toList())
                .last()
                .asString()
                .contains("Hotblock has stopped");
        assertThat(machine.sh("find /etc /usr -name '*hotblock*'")).isEmpty();
        machine.sh("dpkg --install " + deb);
        configureAndRestart();
    }

    private void assertServesDirtyData(String version) throws Exception {
        assertThat(api.get("/system").get("version").asString()).isEqualTo(version);
        assertThat(api.statistic("vd", "dirtyBytes")).isGreaterThan(MIB);
        try (var host = new NbdClient(url)) {
            ledger.check(0, host.read(0, USED_BYTES));
        }
    }

    private String stateOf(String name) throws Exception {
        return api.get("/virtual-disks/" + name).get("state").asString();
    }

    private String export(String name) throws Exception {
        return Containers.export(api, name, machine.published(10809));
    }

    private void writeSome(NbdClient host) throws Exception {
        for (int i = 0; i < 100; i++) {
            writeOnce(host);
        }
    }

    private void writeOnce(NbdClient host) throws Exception {
        long offsetBytes = (long) dice.nextInt(USED_BYTES / WRITE_BYTES) * WRITE_BYTES;
        byte[] data = ledger.prepare(offsetBytes, WRITE_BYTES);
        host.write(offsetBytes, data, true);
        ledger.record(offsetBytes, data);
    }
}
