package io.hotblock.storage.disk;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.hotblock.StorageFixture;
import io.hotblock.TestAppliance.Reply;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class DisksTest extends StorageFixture {
    private Reply post(Object path) {
        return box.post("/disks", Map.of("path", path.toString()));
    }

    @Test
    void registersChangesAndForgetsADiskWithoutWritingToIt() throws IOException {
        Path file = fileWithData("a");
        Path copy = Files.copy(file, folder.resolve("copy"));
        assertThat(each(get("/disk-candidates"), "path")).containsExactly(file.toString());

        JsonNode disk = post(file).ok();
        String route = "/disks/" + text(disk, "id");
        assertThat(disk.path("sizeBytes").asLong()).isEqualTo(64 * MIB);
        assertThat(List.of(text(disk, "media"), text(disk, "state"), text(disk.path("content"), "kind")))
                .containsExactly("hdd", "online", "foreign");
        assertThat(get("/disk-candidates")).isEmpty();

        box.patch(route, Map.of("media", "ssd")).ok();
        box.restart();
        assertThat(text(get(route), "media")).isEqualTo("ssd");
        assertThat(box.delete(route).status()).isEqualTo(204);
        refused(box.get(route), "not-found");
        assertThat(Files.mismatch(file, copy)).isEqualTo(-1);
    }

    @Test
    void refusesWhatIsNotAFileInTheDiskFolder() throws IOException {
        Path outside = Files.move(file("a", 64 * MIB), folder.resolve("outside"));
        Path link = Files.createSymbolicLink(path("link"), outside);
        for (Object path : List.of(outside, link, path("../outside"), path("absent"), box.diskDir(), "a", "/a\0b")) {
            refused(post(path), "invalid-request");
        }
        assertThat(get("/disks")).isEmpty();
        assertThat(get("/disk-candidates")).isEmpty();
    }

    @Test
    void registersADiskOnceByAnyPath() throws IOException {
        Path file = file("a", 64 * MIB);
        List<Path> paths =
                List.of(file, Files.createSymbolicLink(path("soft"), file), Files.createLink(path("hard"), file));
        assertThat(atOnce(6, i -> post(paths.get(i % 3))))
                .extracting(Reply::code)
                .containsOnly("", "already-exists")
                .containsOnlyOnce("");
    }

    @Test
    void readsOfOneDiskDoNotTakeEachOtherForAHolder() throws IOException {
        Path file = file("a", 64 * MIB);
        List<String> paths =
                List.of(file.toString(), Files.createLink(path("hard"), file).toString());
        Prober prober = box.bean(Prober.class);
        Devices devices = box.bean(Devices.class);
        IntPredicate seemsBusy = i -> i % 3 == 0
                ? prober.inspect(paths.get(i % 2)).busy()
                : prober.probe(devices.require(paths.get(i % 2))).busy();
        List<CompletableFuture<Boolean>> readers = IntStream.range(0, 6)
                .mapToObj(i -> CompletableFuture.supplyAsync(
                        () -> IntStream.range(i, i + 30).anyMatch(seemsBusy), task -> new Thread(task).start()))
                .toList();
        assertThat(readers.stream().map(CompletableFuture::join)).containsOnly(false);
    }

    @Test
    void refusesACopyOfALabelledDisk() throws IOException {
        pool("p", hdd("a")).ok();
        refused(post(Files.copy(path("a"), path("copy"))), "already-exists");
    }

    @Test
    void aLabelledDiskKeepsItsIdWhenRegisteredAgain() throws IOException {
        String id = hdd("a");
        pool("p", id).ok();
        refused(box.delete("/disks/" + id), "disk-in-use");
        box.delete("/pools/p").ok();
        box.delete("/disks/" + id).ok();
        assertThat(register(Files.move(path("a"), path("b")), "hdd")).isEqualTo(id);
    }

    @Test
    void noticesADiskLeaveAndReturn() throws IOException {
        String route = "/disks/" + hdd("a");
        Files.move(path("a"), folder.resolve("away"));
        awaitState(route, "missing");
        Files.move(folder.resolve("away"), path("a"));
        awaitState(route, "online");
    }

    @Test
    void readsADiskAgainOnDemand() throws IOException {
        String route = "/disks/" + ssd("a", 64 * MIB);
        fileWithData("a");
        assertThat(text(get(route).path("content"), "kind")).isEqualTo("blank");
        assertThat(text(box.post(route + "/probe").ok().path("content"), "kind"))
                .isEqualTo("foreign");

        run(
                "qemu-io",
                "-f",
                "raw",
                "-c",
                "write -P 1 33000k 4k",
                file("b", 64 * MIB).toString());
        refused(pool("p", register(path("b"), "hdd")), "disk-not-blank");
        assertThat(text(post(file("c", 64 * MIB)).ok().path("content"), "description"))
                .isEqualTo("no data at its ends or at 127 places between");
    }

    @Test
    void onlyJavaMarksADiskAsSimulated() {
        String path = file("a", 64 * MIB).toString();
        refused(box.post("/disks", Map.of("path", path, "simulated", true)), "invalid-request");
        String id = box.bean(Disks.class).register(path, Media.HDD, true).id().toString();
        assertThat(get("/disks/" + id).path("simulated").asBoolean()).isTrue();
        pool("p", id).ok();
        assertThat(carve("vd", "p", MIB).ok().path("simulated").asBoolean()).isTrue();
    }

    @Test
    void takesALoopDeviceForItsFile() throws IOException {
        assumeTrue(Files.isWritable(Path.of("/dev/loop-control")), "NOT TESTED: loop devices need root");
        Path sys = Files.createDirectories(folder.resolve("sys"));
        Files.createSymbolicLink(sys.resolve("dev"), Path.of("/sys/dev"));
        Path file = file("a", 64 * MIB);
        String loop = run("losetup", "--find", "--show", "--sector-size=4096", file.toString());
        try {
            JsonNode disk = post(loop).ok();
            assertThat(text(disk, "kind")).isEqualTo("device");
            assertThat(disk.path("sectorBytes").asInt()).isEqualTo(4096);
            refused(post(file), "already-exists");
        } finally {
            run("losetup", "--detach", loop);
        }
    }
}
