package io.hotblock.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.Labels;
import io.hotblock.StorageFixture;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.RandomAccessFile;
import java.io.StringWriter;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

class InspectTest extends StorageFixture {
    private static final int HEADER_BYTES = 32;
    private static final int VERSION = 4;

    /** Checks the status, and that not a byte has changed. */
    private String inspect(int expectedStatus, Path disk, String... flags) throws IOException {
        byte[] before = Files.readAllBytes(disk);
        String output = run(expectedStatus, disk, flags);
        assertThat(Arrays.mismatch(Files.readAllBytes(disk), before)).isEqualTo(-1);
        return output;
    }

    private static String run(int expectedStatus, Path disk, String... flags) {
        var output = new StringWriter();
        var writer = new PrintWriter(output, true);
        String[] arguments = Arrays.copyOf(new String[] {"inspect", disk.toString()}, 2 + flags.length);
        System.arraycopy(flags, 0, arguments, 2, flags.length);
        int status = HotblockCommand.commandLine().setOut(writer).setErr(writer).execute(arguments);
        assertThat(status).as(output.toString()).isEqualTo(expectedStatus);
        return output.toString();
    }

    /** Gives the disk one more generation, the same but for its version and a piece of its text. */
    private static void relabel(Path disk, int version, String from, String to) throws IOException {
        try (var file = new RandomAccessFile(disk.toFile(), "rw")) {
            byte[] old = new byte[1 << 16];
            file.readFully(old);
            ByteBuffer header = ByteBuffer.wrap(old).order(ByteOrder.LITTLE_ENDIAN);
            byte[] body = new String(old, HEADER_BYTES, (int) header.getLong(24), StandardCharsets.UTF_8)
                    .replace(from, to)
                    .getBytes(StandardCharsets.UTF_8);
            ByteBuffer slot = ByteBuffer.allocate(HEADER_BYTES + body.length).order(ByteOrder.LITTLE_ENDIAN);
            slot.put(old, 0, 12).putInt(version).putLong(header.getLong(16) + 2);
            slot.putLong(body.length).put(body);
            var checksum = new CRC32C();
            checksum.update(slot.array(), 12, slot.capacity() - 12);
            file.seek(0);
            file.write(slot.putInt(8, (int) checksum.getValue()).array());
        }
    }

    private static void zero(Path disk, long offsetBytes, long lengthBytes) throws IOException {
        try (var file = new RandomAccessFile(disk.toFile(), "rw")) {
            file.seek(offsetBytes);
            file.write(new byte[(int) lengthBytes]);
        }
    }

    @Test
    void tellsWhatEachKindOfDiskHoldsAndChangesNone() throws IOException {
        startEvaluation();
        pool("gone", register(file("released", 32 * MIB), "hdd")).ok();
        box.delete("/pools/gone").ok();
        String adopted = text(adopt("old", register(file("plain", MIB), "hdd")).ok(), "id");
        pool("tank", register(file("hdd", 48 * MIB), "hdd")).ok();
        List<String> halves =
                List.of(register(file("kept", 32 * MIB), "hdd"), register(file("other", 32 * MIB), "hdd"));
        box.post("/pools", Map.of("name", "m", "raid", "raid1", "disks", halves))
                .ok();
        // A pool's state file is blank until a disk leaves.
        List<String> pair = List.of(register(file("stays", 32 * MIB), "hdd"), register(file("goes", 32 * MIB), "hdd"));
        String mirror = text(
                box.post("/pools", Map.of("name", "n", "raid", "raid1", "disks", pair))
                        .ok(),
                "id");
        succeeded(box.post(
                "/pools/n/replacements?wait=true",
                Map.of("old", pair.get(1), "new", register(file("comes", 32 * MIB), "hdd"))));
        carve("vd", "tank", 16 * MIB).ok();
        List<String> ssds = List.of(ssd("left", 32 * MIB), ssd("right", 32 * MIB));
        succeeded(setCache(
                "vd", Map.of("disks", ssds, "mode", "write-back", "mirror", true, "writeBackBytesPerSecond", 1)));
        hostIo("vd", "write -P 7 0 1M", "write -P 7 8M 1M", "flush");
        box.post("/shared-caches", Map.of("name", "fast", "disks", List.of(ssd("common", 40 * MIB))))
                .ok();
        carve("tenant", "tank", 8 * MIB).ok();
        succeeded(setCache("tenant", Map.of("sharedCache", "fast", "ioType", "database")));
        assertThat(run(0, path("hdd"))).contains("in use");
        box.stop();

        assertThat(inspect(0, path("hdd")))
                .contains("pool \"tank\"", "Virtual disk \"vd\"", "write-back, mirrored", "from byte 8388608")
                .contains(ssds.get(1) + ": trusted")
                .doesNotContain("in use");
        assertThat(inspect(0, path("left")))
                .contains("caches the virtual disk \"vd\"", ssds.get(0) + ": trusted (this disk)", "Cached: 2.0 MiB")
                .containsPattern("Dirty: [12]\\.\\d MiB");
        var json = JsonMapper.shared().readTree(inspect(0, path("right"), "--json"));
        assertThat(json.at("/journal/cachedBytes").asLong()).isEqualTo(2 * MIB);
        assertThat(inspect(0, path("common")))
                .contains("unmirrored shared cache \"fast\"", "Virtual disk \"tenant\"", "I/O type database");
        String other = '"' + halves.get(1) + '"';
        relabel(path("kept"), VERSION, other, other + ",\"state\":\"out\"");
        relabel(
                path("other"),
                VERSION,
                other + ",\"dataOffset",
                other + ",\"state\":{\"rebuilding\":1048576},\"dataOffset");
        assertThat(inspect(0, path("other"))).contains("rebuilt as far as 1.0 MiB (this disk)");
        assertThat(inspect(0, path("kept")))
                .contains("Group 1: raid1")
                .containsPattern(halves.get(1) + ".*, out of date");
        assertThat(inspect(0, box.dataDir().resolve("pools/" + mirror + ".state")))
                .contains("state file of the pool " + mirror);
        assertThat(inspect(0, path("released"))).contains("counts as blank");
        assertThat(inspect(0, box.dataDir().resolve("adopted/" + adopted + ".state")))
                .contains("state file", "\"old\"", "no cache");

        assertThat(inspect(1, path("plain"))).contains("no Hotblock label");
        assertThat(run(1, path("none"))).contains("is not there");
        assertThat(run(1, folder)).startsWith("hotblock: ");
        zero(path("left"), 4 * MIB, 4 * MIB);
        assertThat(inspect(1, path("left"))).contains("caches the virtual disk", "The journal cannot be read");

        relabel(path("hdd"), VERSION, "tank", "a\\u001b[2J\\n\\u009b");
        assertThat(inspect(0, path("hdd"))).contains("a\\u001b[2J\\u000a\\u009b");
        assertThat(inspect(0, path("hdd"), "--json")).doesNotContain("\u001b", "\u009b");
        relabel(path("hdd"), VERSION + 1, "", "");
        assertThat(inspect(1, path("hdd"))).contains("format version " + (VERSION + 1));
    }

    @Test
    void verifiesAStoppedPoolsMap() throws IOException {
        pool("tank", register(file("a", 48 * MIB), "hdd"), register(file("b", 48 * MIB), "hdd"))
                .ok();
        thin("vd", "tank", GIB).ok();
        hostIo("vd", "write -P 7 900M 2M");
        carve("one", "tank", 8 * MIB).ok();
        box.stop();
        String other = path("b").toString();

        assertThat(inspect(0, path("a"))).contains("1.0 GiB, thin", "Hosts know it as \"vd\"");
        assertThat(inspect(0, path("a"), other, "--verify"))
                .contains("\"vd\": 1.0 GiB, and takes 2.0 MiB", "The map is sound.");
        assertThat(inspect(2, path("a"), other)).contains("--verify");
        assertThat(inspect(1, path("a"), "--verify")).startsWith("hotblock: ");

        // The map now has chunks beyond the virtual disk's end.
        for (String disk : List.of("a", "b")) {
            Labels.editCatalog(
                    path(disk), catalog -> ((ObjectNode) catalog.at("/virtualDisks/0")).put("sizeBytes", 64 * MIB));
        }
        assertThat(inspect(10, path("a"), other, "--verify")).contains("The map has faults");
    }
}
