package io.hotblock.caching.cache;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.StorageFixture;
import io.hotblock.hosts.nbd.RawClient;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.BeforeEach;
import tools.jackson.databind.JsonNode;

/** For tests of the virtual disk "vd" with a cache that keeps what is written to it dirty. */
public abstract class WriteBackFixture extends StorageFixture {
    public static final String DISK = "/virtual-disks/vd";
    public static final String CACHE = cacheOf("vd");

    @BeforeEach
    protected final void license() {
        startEvaluation();
    }

    /** Two SSDs make a mirror. The cap of a byte a second leaves writing back to drains. */
    protected static Map<String, Object> writeBack(String... ssds) {
        Map<String, Object> request = new HashMap<>(Map.of(
                "ioType", "database", "mode", "write-back", "disks", List.of(ssds), "writeBackBytesPerSecond", 1));
        request.put(ssds.length == 2 ? "mirror" : "acceptUnprotected", true);
        return request;
    }

    protected long dirtyBytes() {
        return get(CACHE).path("dirtyBytes").asLong();
    }

    protected void writeDirty(int pattern) {
        hostIo("vd", "write -P " + pattern + " 0 4M", "flush");
        assertThat(dirtyBytes()).isGreaterThan(2 * MIB);
    }

    protected void awaitCache(String field, String value) {
        Awaitility.await()
                .untilAsserted(() -> assertThat(text(get(CACHE), field)).isEqualTo(value));
    }

    protected JsonNode preview(Map<String, ?> request) {
        return box.post(CACHE + "/preview", request).ok();
    }

    protected void pull(String name) throws IOException {
        Files.move(path(name), folder.resolve(name + "-away"));
    }

    protected void putBack(String name) throws IOException {
        Files.move(folder.resolve(name + "-away"), path(name));
    }

    protected RawClient greet() throws IOException {
        return new RawClient("127.0.0.1", "127.0.0.1", box.nbdPort()).greet();
    }

    protected int byteAt(String name, long offsetBytes) throws IOException {
        try (var file = new RandomAccessFile(path(name).toFile(), "r")) {
            file.seek(offsetBytes);
            return file.read();
        }
    }
}
