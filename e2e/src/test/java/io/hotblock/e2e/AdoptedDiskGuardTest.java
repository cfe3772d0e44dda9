package io.hotblock.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The script that udev and the unit call, on a made-up sysfs, with tools that only note how they were called. */
class AdoptedDiskGuardTest {
    private static final Path SCRIPT =
            Path.of(System.getProperty("hotblock.root", "."), "src/systemd/guard-adopted-disks");

    @TempDir
    private Path root;

    @BeforeEach
    void makeMachine() throws IOException {
        device("sda", "device/wwid", "naa.system");
        device("sda/sda1", "partition", "1");
        device("sdb", "device/wwid", "naa.adopted  ");
        device("sdb/sdb1", "partition", "1");
        device("vdb", "size", "2048");
        device("vdc", "size", "4096");
        device("dm-0", "dm/name", "system-root");
        device("md127", "md/level", "raid1");
        device("dm-1", "dm/name", "host-home");
        hold("sda/sda1", "dm-0");
        hold("sdb/sdb1", "md127");
        hold("md127", "dm-1");
        write("adopted-devices", "id naa.adopted\npath /dev/vdb 1048576\npath /dev/vdc 1048576");
        for (String tool : List.of("dmsetup", "mdadm")) {
            Path stub = write("bin/" + tool, "#!/bin/sh\necho %s \"$@\" >>'%s'".formatted(tool, root.resolve("calls")));
            Files.setPosixFilePermissions(stub, PosixFilePermissions.fromString("rwx------"));
        }
    }

    @Test
    void knowsAdoptedDisksAndTheirPartitions() {
        assertThat(Stream.of("sda", "sda/sda1", "sdb", "sdb/sdb1", "vdb", "vdc")
                        .filter(device -> succeeds("check", "/devices/" + device)))
                .containsExactly("sdb", "sdb/sdb1", "vdb");
    }

    @Test
    void stopsOnlyWhatIsBuiltOnThemFromTheTopDown() throws IOException {
        assertThat(succeeds("release")).isTrue();
        assertThat(Files.readAllLines(root.resolve("calls")))
                .containsExactly("dmsetup remove host-home", "mdadm --stop /dev/md127");
    }

    private Path write(String file, String text) throws IOException {
        Files.createDirectories(root.resolve(file).getParent());
        return Files.writeString(root.resolve(file), text + "\n");
    }

    private void device(String folder, String attribute, String value) throws IOException {
        write("sys/devices/" + folder + "/size", "8");
        write("sys/devices/" + folder + "/" + attribute, value);
        link(root.resolve("sys/class/block"), folder);
    }

    private void hold(String device, String holder) throws IOException {
        link(root.resolve("sys/devices/" + device + "/holders"), holder);
    }

    private void link(Path folder, String device) throws IOException {
        Path target = root.resolve("sys/devices/" + device);
        Files.createSymbolicLink(Files.createDirectories(folder).resolve(target.getFileName()), target);
    }

    private boolean succeeds(String... arguments) {
        var script = new ProcessBuilder(Stream.concat(Stream.of(SCRIPT.toString()), Stream.of(arguments))
                .toList());
        script.environment().put("HOTBLOCK_DATA_DIR", root.toString());
        script.environment().put("HOTBLOCK_SYSFS", root.resolve("sys").toString());
        script.environment().put("PATH", root.resolve("bin") + ":/usr/bin:/bin");
        try {
            return script.inheritIO().start().onExit().join().exitValue() == 0;
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }
}
