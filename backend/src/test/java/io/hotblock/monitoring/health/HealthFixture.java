package io.hotblock.monitoring.health;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.hotblock.Programs;
import io.hotblock.TestAppliance;
import io.hotblock.TestAppliance.Reply;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** One appliance, whose sysfs is made up and whose smartctl prints the file "report", noting its arguments in "asked". */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class HealthFixture {
    static final int MIB = 1 << 20;

    Path folder;
    TestAppliance box;

    private final List<String> loops = new ArrayList<>();

    @BeforeAll
    void startAppliance(@TempDir Path temporary) throws IOException {
        folder = temporary;
        String script = "cd \"$(dirname \"$0\")\" && echo \"$*\" >>asked && cat report";
        System.setProperty("hotblock.smartctl", Reports.standIn(folder, script).toString());
        System.setProperty("hotblock.sysfs", folder.resolve("sys").toString());
        box = TestAppliance.start(folder);
    }

    @AfterAll
    void stopAppliance() throws Exception {
        box.close();
        System.clearProperty("hotblock.smartctl");
        System.clearProperty("hotblock.sysfs");
        for (String loop : loops) {
            new Programs(folder).run("losetup", "--detach", loop);
        }
    }

    Path file(String name, long sizeBytes) throws IOException {
        Path path = box.diskDir().resolve(name);
        try (var file = new RandomAccessFile(path.toFile(), "rw")) {
            file.setLength(sizeBytes);
        }
        return path;
    }

    /** A loop device of 32 MiB with 4 KiB sectors, which sysfs shows as {@code devices/PLACE}. */
    Path device(String place) throws Exception {
        assumeTrue(Files.isWritable(Path.of("/dev/loop-control")), "NOT TESTED: loop devices need root");
        Path file = file("loop" + loops.size(), 32 * MIB);
        String loop = new Programs(folder)
                .run("losetup", "--find", "--show", "--sector-size=4096", file)
                .strip();
        loops.add(loop);
        String number = Files.readString(
                        Path.of("/sys/block", Path.of(loop).getFileName().toString(), "dev"))
                .strip();
        sysfs("devices/" + place + "/dev", number);
        sysfs("devices/" + place + "/size", "65536");
        link("dev/block/" + number, "devices/" + place);
        return Path.of(loop);
    }

    Path sysfs(String attribute, String value) throws IOException {
        Path file = folder.resolve("sys").resolve(attribute);
        Files.createDirectories(file.getParent());
        return Files.writeString(file, value + "\n");
    }

    Path link(String from, String to) throws IOException {
        Path link = folder.resolve("sys").resolve(from);
        Files.createDirectories(link.getParent());
        return Files.createSymbolicLink(link, folder.resolve("sys").resolve(to));
    }

    /** Returns its id. */
    String register(Path path, String media) {
        return box.post("/disks", Map.of("path", path.toString(), "media", media))
                .ok()
                .path("id")
                .asString();
    }

    JsonNode get(String path) {
        return box.get(path).ok();
    }

    Reply pool(String name, String disk) {
        return box.post("/pools", Map.of("name", name, "raid", "raid0", "disks", List.of(disk)));
    }

    static JsonNode succeeded(Reply reply) {
        assertThat(reply.ok().path("state").asString()).as(reply.text()).isEqualTo("succeeded");
        return reply.json().path("result");
    }
}
