package io.hotblock;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.TestAppliance.Reply;
import io.hotblock.hosts.nbd.RawClient;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.util.FileSystemUtils;
import tools.jackson.databind.JsonNode;

/** An appliance for each test, with sparse files as its disks. It sees none of the machine's block devices. */
public abstract class StorageFixture {
    protected static final long MIB = 1 << 20;
    protected static final long GIB = 1 << 30;

    @TempDir
    protected Path folder;

    protected TestAppliance box;

    @BeforeEach
    final void startAppliance() {
        System.setProperty("hotblock.sysfs", folder.resolve("sys").toString());
        box = TestAppliance.start(folder);
    }

    @AfterEach
    final void stopAppliance() {
        box.close();
        System.clearProperty("hotblock.sysfs");
        System.clearProperty("hotblock.cache.memory-bytes");
    }

    protected Path path(String name) {
        return box.diskDir().resolve(name);
    }

    /** Makes the file, or resizes it. */
    protected Path file(String name, long sizeBytes) {
        try (var file = new RandomAccessFile(path(name).toFile(), "rw")) {
            file.setLength(sizeBytes);
            return path(name);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    protected Path fileWithData(String name) throws IOException {
        try (var file = new RandomAccessFile(file(name, 64 * MIB).toFile(), "rw")) {
            file.write("Z".repeat(4096).getBytes(StandardCharsets.US_ASCII));
        }
        return path(name);
    }

    protected String register(Path path, String media) {
        return text(
                box.post("/disks", Map.of("path", path.toString(), "media", media))
                        .ok(),
                "id");
    }

    protected String hdd(String name) {
        return register(file(name, 256 * MIB), "hdd");
    }

    protected String ssd(String name, long sizeBytes) {
        return register(file(name, sizeBytes), "ssd");
    }

    protected List<String> ssds(String prefix, int count, long sizeBytes) {
        return IntStream.range(0, count)
                .mapToObj(i -> ssd(prefix + i, sizeBytes))
                .toList();
    }

    protected Reply pool(String name, String... disks) {
        return box.post("/pools", Map.of("name", name, "raid", "raid0", "disks", List.of(disks)));
    }

    protected Reply carve(String name, String pool, long sizeBytes) {
        return box.post("/virtual-disks", Map.of("name", name, "pool", pool, "sizeBytes", sizeBytes));
    }

    protected Reply adopt(String name, String disk) {
        return box.post("/virtual-disks", Map.of("name", name, "adoptDisk", disk));
    }

    /** A virtual disk of 64 MiB in the pool NAME-pool on the file NAME-hdd. */
    protected void virtualDisk(String name) {
        pool(name + "-pool", hdd(name + "-hdd")).ok();
        carve(name, name + "-pool", 64 * MIB).ok();
    }

    protected void startEvaluation() {
        box.post("/license/evaluation").ok();
    }

    protected static String cacheOf(String name) {
        return "/virtual-disks/" + name + "/ssd-cache";
    }

    protected Reply setCache(String name, Map<String, ?> request) {
        return box.put(cacheOf(name) + "?wait=true", request);
    }

    /** The result of a job that was waited for. */
    protected static JsonNode succeeded(Reply reply) {
        assertThat(text(reply.ok(), "state")).as(reply.text()).isEqualTo("succeeded");
        return reply.json().path("result");
    }

    protected static void refused(Reply reply, String code) {
        assertThat(reply.status()).as(reply.text()).isBetween(400, 499);
        assertThat(reply.code()).as(reply.text()).isEqualTo(code);
    }

    /** The request and its preview must agree. */
    protected void refusedWith(String code, String name, Map<String, Object> request) {
        JsonNode preview = box.post(cacheOf(name) + "/preview", request).ok();
        assertThat(each(preview.path("refusals"), "code")).startsWith(code);
        refused(setCache(name, request), code);
    }

    protected JsonNode get(String path) {
        return box.get(path).ok();
    }

    protected static String text(JsonNode node, String field) {
        return node.path(field).asString("");
    }

    protected static List<String> each(JsonNode array, String field) {
        return array.valueStream().map(item -> text(item, field)).toList();
    }

    protected Reply thin(String name, String pool, long sizeBytes) {
        return box.post("/virtual-disks", Map.of("name", name, "pool", pool, "sizeBytes", sizeBytes, "thin", true));
    }

    /** Leaves the appliance stopped. */
    protected void deleteDataFolder() throws IOException {
        box.stop();
        FileSystemUtils.deleteRecursively(box.dataDir());
    }

    protected Reply importPool(String name) {
        JsonNode found = get("/imports")
                .path("pools")
                .valueStream()
                .filter(pool -> text(pool, "name").equals(name))
                .findAny()
                .orElseThrow();
        return box.post("/imports?wait=true", Map.of("pool", text(found, "id")));
    }

    /** Keeps a copy of a file or a folder, while the appliance is stopped. */
    protected void keepCopy(Path original) throws IOException {
        run(
                "cp",
                "-a",
                "--sparse=always",
                original.toString(),
                folder.resolve("copy-of-" + original.getFileName()).toString());
    }

    /** A file keeps its inode, as a disk keeps its hardware id. */
    protected void putCopyBack(Path original) throws IOException {
        if (Files.isDirectory(original)) {
            FileSystemUtils.deleteRecursively(original);
        }
        run(
                "cp",
                "-a",
                "--sparse=always",
                folder.resolve("copy-of-" + original.getFileName()).toString(),
                original.toString());
    }

    /** Changes the first byte of the first page that is full of this one, while the appliance is stopped. */
    protected void rot(String name, char filling) throws IOException {
        int at = Files.readString(path(name), StandardCharsets.ISO_8859_1)
                .indexOf(String.valueOf(filling).repeat(4096));
        try (var file = new RandomAccessFile(path(name).toFile(), "rw")) {
            file.seek(at);
            file.write(filling + 1);
        }
    }

    /** Waits until exactly these alerts are active, as "severity kind". */
    protected void awaitAlerts(String... alerts) {
        Awaitility.await().untilAsserted(() -> {
            box.advanceClock(Duration.ofMillis(500));
            assertThat(get("/alerts").valueStream().map(alert -> text(alert, "severity") + " " + text(alert, "kind")))
                    .containsExactlyInAnyOrder(alerts);
        });
    }

    /** An NBD host that stays connected. */
    protected RawClient attach(String exportName) throws IOException {
        return new RawClient("127.0.0.1", "127.0.0.1", box.nbdPort()).greet().go(exportName);
    }

    protected boolean isFree(String disk) {
        return get("/disks/" + disk).path("usedBy").isNull();
    }

    protected void awaitState(String path, String state) {
        Awaitility.await()
                .untilAsserted(
                        () -> assertThat(text(get(path), "state")).as(path).isEqualTo(state));
    }

    protected static List<Reply> atOnce(int count, IntFunction<Reply> request) {
        List<CompletableFuture<Reply>> replies = IntStream.range(0, count)
                .mapToObj(i -> CompletableFuture.supplyAsync(() -> request.apply(i), task -> new Thread(task).start()))
                .toList();
        return replies.stream().map(CompletableFuture::join).toList();
    }

    /** Exports the virtual disk and runs qemu-io commands on it. A read with -P checks what it gets. */
    protected void hostIo(String name, String... commands) {
        var export = Map.of("protocols", List.of("nbd"), "allow", List.of("127.0.0.1/32"));
        List<String> line = new ArrayList<>(List.of("qemu-io", "-f", "raw"));
        for (String command : commands) {
            line.addAll(List.of("-c", command));
        }
        line.add(text(box.put("/virtual-disks/" + name + "/export", export).ok(), "nbdUrl"));
        run(line.toArray(String[]::new));
        Awaitility.await()
                .until(() -> get("/virtual-disks/" + name + "/connections").isEmpty());
    }

    protected static String run(String... line) {
        try {
            Process process = new ProcessBuilder(line).redirectErrorStream(true).start();
            String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
            assertThat(process.onExit().join().exitValue()).as(output).isZero();
            return output.strip();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
