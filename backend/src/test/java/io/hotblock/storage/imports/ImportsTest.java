package io.hotblock.storage.imports;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.StorageFixture;
import io.hotblock.TestAppliance.Reply;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.springframework.util.FileSystemUtils;
import tools.jackson.databind.JsonNode;

class ImportsTest extends StorageFixture {
    /** Leaves 2 MiB of sevens dirty, under a cap that lets next to nothing be written back. */
    private void writeBack(String name, String... ssds) {
        succeeded(setCache(
                name,
                Map.of(
                        "disks",
                        List.of(ssds),
                        "mode",
                        "write-back",
                        "mirror",
                        ssds.length == 2,
                        "acceptUnprotected",
                        true,
                        "writeBackBytesPerSecond",
                        1)));
        hostIo(name, "write -P 7 0 1M", "write -P 7 20M 1M", "flush");
    }

    private void assertDirtyDataIsThere(String name) {
        hostIo(name, "read -P 7 0 1M", "read -P 7 20M 1M", "read -P 0 1M 1M");
        assertThat(get("/virtual-disks/" + name + "/stats").path("dirtyBytes").asLong())
                .isGreaterThanOrEqualTo(MIB);
    }

    private String adoptExclusively(String name) {
        var request = Map.of("name", name, "adoptDisk", hdd(name + "-hdd"), "exclusive", true);
        return text(box.post("/virtual-disks", request).ok(), "id");
    }

    private void loseDataFolder(String... stateFilesKept) throws IOException {
        box.stop();
        for (String id : stateFilesKept) {
            Files.move(stateFile(id), folder.resolve(id));
        }
        FileSystemUtils.deleteRecursively(box.dataDir());
        box.start();
        for (String id : stateFilesKept) {
            Files.move(folder.resolve(id), stateFile(id));
        }
    }

    private Path stateFile(String id) {
        return box.dataDir().resolve("adopted").resolve(id + ".state");
    }

    private void takeAway(String name) throws IOException {
        Files.move(path(name), folder.resolve(name));
    }

    private void bringBack(String name) throws IOException {
        Files.move(folder.resolve(name), path(name));
    }

    private Reply importing(Map<String, ?> request) {
        return box.post("/imports?wait=true", request);
    }

    @Test
    void aPoolComesBackOnceNothingStandsInTheWay() throws IOException {
        startEvaluation();
        String first = hdd("first");
        String pool = text(pool("p", first, hdd("second")).ok(), "id");
        carve("vd", "p", 64 * MIB).ok();
        carve("late", "p", 64 * MIB).ok();
        writeBack("vd", ssd("left", 64 * MIB), ssd("right", 64 * MIB));
        writeBack("late", ssd("lone", 64 * MIB));
        loseDataFolder();

        takeAway("second");
        JsonNode found = get("/imports").path("pools").get(0);
        assertThat(found.path("importable").asBoolean()).isFalse();
        assertThat(each(found.path("disks"), "path"))
                .containsExactly(path("first").toString(), "");
        assertThat(found.at("/virtualDisks/0/cache/mayBeDirty").asBoolean()).isTrue();
        refused(importing(Map.of("pool", pool)), "disk-missing");
        bringBack("second");

        Files.copy(path("left"), path("copy"));
        refused(importing(Map.of("pool", pool)), "ambiguous-labels");
        String left = register(path("left"), "hdd");
        assertThat(get("/disks/" + left).at("/content/importable").asBoolean()).isTrue();

        adopt("vd", hdd("other")).ok();
        refused(importing(Map.of("pool", pool)), "already-exists");
        box.delete("/virtual-disks/vd").ok();

        takeAway("lone");
        succeeded(importing(Map.of("pool", pool)));
        assertThat(text(get("/disks/" + first).path("usedBy"), "name")).isEqualTo("p");
        assertThat(text(get(cacheOf("vd")), "state")).isEqualTo("online");
        assertThat(each(get("/exports"), "virtualDisk")).containsExactly("late", "vd");
        assertThat(text(get("/license"), "state")).isEqualTo("none");
        assertThat(get("/imports").path("pools")).isEmpty();
        refused(importing(Map.of("pool", pool)), "not-found");
        assertDirtyDataIsThere("vd");

        assertThat(text(get("/virtual-disks/late"), "state")).isEqualTo("offline");
        assertThat(get("/virtual-disks/late").at("/cache/dirtyBytes").isNull()).isTrue();
        assertThat(get("/virtual-disks/late/stats").path("dirtyBytes").isNull()).isTrue();
        box.restart();
        bringBack("lone");
        awaitState("/virtual-disks/late", "online");
        assertDirtyDataIsThere("late");
    }

    @Test
    void anAdoptedDiskNeedsItsStateFileOrAConfirmation() throws IOException {
        startEvaluation();
        String kept = adoptExclusively("kept");
        String lost = adoptExclusively("lost");
        writeBack("kept", ssd("kept-ssd", 64 * MIB));
        writeBack("lost", ssd("lost-ssd", 64 * MIB), ssd("lost-mirror", 64 * MIB));
        loseDataFolder(kept);

        JsonNode found = get("/imports").path("adopted");
        String keptPath = path("kept-hdd").toString();
        String lostPath = path("lost-hdd").toString();
        assertThat(each(found, "lastPath")).containsExactly(keptPath, lostPath);
        assertThat(each(found, "hasStateFile")).containsExactly("true", "false");
        String renamed = register(Files.move(path("lost-hdd"), path("renamed")), "hdd");
        refused(adopt("plain", renamed), "import-required");
        box.delete("/disks/" + renamed).ok();
        Files.move(path("renamed"), path("lost-hdd"));

        refused(importing(Map.of("adopted", kept)), "invalid-request");
        refused(importing(Map.of("adopted", kept, "path", file("small", MIB).toString())), "disk-resized");
        succeeded(importing(Map.of("adopted", kept, "path", keptPath)));
        assertDirtyDataIsThere("kept");

        refused(importing(Map.of("adopted", lost, "path", lostPath)), "confirmation-required");
        refused(importing(Map.of("adopted", lost, "path", keptPath, "confirm", true)), "disk-changed");
        Reply taken = importing(Map.of("adopted", lost, "path", keptPath, "confirm", true, "acceptChangedDisk", true));
        assertThat(taken.ok().at("/error/code").asString()).isEqualTo("disk-in-use");

        // With a blank state file locked, the import is recorded but cannot open: as after a kill at that point.
        Files.write(stateFile(lost), new byte[256 << 10]);
        Process holder = new ProcessBuilder(
                        "flock", "--no-fork", stateFile(lost).toString(), "sh", "-c", "echo; exec cat")
                .start();
        try {
            assertThat(holder.getInputStream().read()).isEqualTo('\n');
            Reply halfway = importing(Map.of("adopted", lost, "path", lostPath, "confirm", true));
            assertThat(halfway.ok().at("/error/code").asString())
                    .as(halfway.text())
                    .isEqualTo("offline");
            assertThat(stateFile(lost).resolveSibling(lost + ".importing")).exists();
            box.stop();
        } finally {
            holder.destroyForcibly().onExit().join();
        }
        box.start();
        assertDirtyDataIsThere("lost");
        assertThat(stateFile(lost).resolveSibling(lost + ".importing")).doesNotExist();
        assertThat(get("/virtual-disks/lost").path("exclusive").asBoolean()).isTrue();
    }

    @Test
    void cleanEntriesAreDroppedWithoutTheStateFile() throws IOException {
        startEvaluation();
        String id = adoptExclusively("vd");
        succeeded(setCache("vd", Map.of("disks", List.of(ssd("ssd", 64 * MIB)))));
        Awaitility.await().pollInSameThread().until(() -> {
            hostIo("vd", "read -P 0 0 1M");
            return get("/virtual-disks/vd/stats").path("readHitBytes").asLong() >= MIB;
        });
        loseDataFolder();
        run("qemu-io", "-f", "raw", "-c", "write -P 5 0 1M", path("vd-hdd").toString());

        succeeded(importing(
                Map.of("adopted", id, "path", path("vd-hdd").toString(), "exclusive", true, "confirm", true)));
        assertThat(text(get(cacheOf("vd")), "state")).isEqualTo("online");
        hostIo("vd", "read -P 5 0 1M");
    }
}
