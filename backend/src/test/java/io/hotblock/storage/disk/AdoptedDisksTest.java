package io.hotblock.storage.disk;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.StorageFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.util.FileSystemUtils;
import tools.jackson.databind.JsonNode;

class AdoptedDisksTest extends StorageFixture {
    private static final long SIZE = 32 * MIB;

    private String adoptFile(String name) {
        String id = register(file(name, SIZE), "hdd");
        adopt(name, id).ok();
        return id;
    }

    private void swap(String one, String other) throws IOException {
        Files.move(path(one), folder.resolve("aside"));
        Files.move(path(other), path(one));
        Files.move(folder.resolve("aside"), path(other));
    }

    /** Keeps the file, and changes all that it holds. */
    private void overwrite(String name, byte[] content) throws IOException {
        Files.write(path(name), content);
    }

    @Test
    void areFollowedByTheirContentAndNeverServedFromAnOlderCopy() throws IOException {
        for (String name : new String[] {"one", "two", "three", "four", "old", "grown"}) {
            adoptFile(name);
        }
        Path copy = Files.copy(path("old"), folder.resolve("copy"));
        hostIo("one", "write -P 1 9000k 4k");
        hostIo("three", "write -P 3 9000k 4k");
        hostIo("four", "write -P 4 9000k 4k");
        hostIo("old", "write -P 5 9000k 4k");
        hostIo("grown", "write -P 6 9000k 4k");
        virtualDisk("carved");
        hostIo("carved", "write -P 7 0 4k");
        box.stop();

        swap("one", "two");
        byte[] three = Files.readAllBytes(path("three"));
        overwrite("three", Files.readAllBytes(path("four")));
        overwrite("four", three);
        Files.copy(path("old"), folder.resolve("current"));
        Files.move(copy, path("old"), StandardCopyOption.REPLACE_EXISTING);
        Files.copy(path("grown"), path("larger"));
        Files.delete(path("grown"));
        file("larger", 2 * SIZE);
        Files.move(path("carved-hdd"), path("larger-hdd"));
        file("larger-hdd", 300 * MIB);
        box.start();

        hostIo("one", "read -P 1 9000k 4k");
        hostIo("two", "read -P 0 9000k 4k");
        hostIo("three", "read -P 3 9000k 4k");
        hostIo("four", "read -P 4 9000k 4k");
        hostIo("carved", "read -P 7 0 4k");
        box.patch("/virtual-disks/grown", Map.of("sizeBytes", 2 * SIZE)).ok();
        hostIo("grown", "read -P 6 9000k 4k", "write 63M 1M");

        JsonNode old = get("/virtual-disks/old");
        assertThat(text(old, "state")).isEqualTo("offline");
        assertThat(old.path("needsDiskConfirmation").asBoolean()).isTrue();
        String route = "/virtual-disks/old/disk-confirmation";
        refused(box.post(route, Map.of("path", path("one").toString())), "disk-in-use");
        Path current = Files.move(folder.resolve("current"), path("current"));
        assertThat(text(box.post(route, Map.of("path", current.toString())).ok(), "state"))
                .isEqualTo("online");
        hostIo("old", "read -P 5 9000k 4k");
        refused(box.post(route), "virtual-disk-online");
    }

    @Test
    void aLabelThatAHostWroteIsOnlyEverData() throws IOException {
        String member = register(file("member", SIZE), "hdd");
        pool("p", member).ok();
        String adopted = adoptFile("backups");
        Path image = Files.copy(path("member"), folder.resolve("image"));
        hostIo("backups", "write -s %s 0 32M".formatted(image));
        box.stop();
        swap("member", "backups");
        box.start();
        assertThat(text(get("/disks/" + member), "path")).endsWith("backups");
        assertThat(text(get("/disks/" + adopted), "path")).endsWith("member");
        assertThat(text(get("/virtual-disks/backups"), "state")).isEqualTo("online");
        carve("vd", "p", MIB).ok();

        // With the pool's own disk away, and the adopted one given back, the image is all that has its label.
        box.delete("/virtual-disks/backups").ok();
        box.stop();
        Files.move(path("backups"), folder.resolve("away"));
        System.setProperty("hotblock.pool.wait-seconds", "0");
        try {
            box.start();
        } finally {
            System.clearProperty("hotblock.pool.wait-seconds");
        }
        assertThat(text(get("/pools/p"), "state")).isEqualTo("offline");
        assertThat(get("/disks/" + adopted).at("/content/description").asString())
                .isEqualTo("data that hosts wrote");
        Files.move(folder.resolve("away"), path("backups"));
        awaitState("/pools/p", "online");
        assertThat(Files.mismatch(path("member"), image)).isEqualTo(-1);

        box.delete("/disks/" + adopted).ok();
        refused(box.post("/disks", Map.of("path", path("member").toString())), "already-exists");
        var ignoring = Map.of("path", path("member").toString(), "ignoreLabel", true);
        String again = text(box.post("/disks", ignoring).ok(), "id");
        refused(pool("q", again), "disk-not-blank");
        var wiping = Map.of("name", "q", "raid", "raid0", "disks", new String[] {again}, "wipe", true);
        box.post("/pools", wiping).ok();
        assertThat(get("/disks/" + again).at("/content/kind").asString()).isEqualTo("pool-member");
    }

    @Test
    void anOlderDataFolderHidesNoDirtyData() throws IOException {
        startEvaluation();
        String ssd = ssd("ssd", 64 * MIB);
        var request = Map.of("name", "vd", "adoptDisk", register(file("hdd", SIZE), "hdd"), "exclusive", true);
        box.post("/virtual-disks", request).ok();
        box.stop();
        FileSystemUtils.copyRecursively(box.dataDir(), folder.resolve("older"));
        box.start();
        Map<String, ?> cache = Map.of(
                "disks", List.of(ssd), "mode", "write-back", "acceptUnprotected", true, "writeBackBytesPerSecond", 1);
        succeeded(setCache("vd", cache));
        hostIo("vd", "write -P 7 20M 2M");
        box.stop();
        FileSystemUtils.deleteRecursively(box.dataDir());
        Files.move(folder.resolve("older"), box.dataDir());
        box.start();
        hostIo("vd", "read -P 7 20M 2M");
    }
}
