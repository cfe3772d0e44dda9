package io.hotblock;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.TestAppliance.Reply;
import io.hotblock.hosts.nbd.RawClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** Two appliances: {@code box} with the thin virtual disk "vd" in the pool "tank", and {@code far} with the pool "vault". */
public abstract class PeerFixture extends StorageFixture {
    protected static final String VD = "/virtual-disks/vd";
    protected static final int SIZE_BYTES = 16 << 20;

    protected TestAppliance far;

    @BeforeEach
    final void startPeer() throws IOException {
        far = TestAppliance.start(folder.resolve("far"));
        Path file = Files.move(file("vault", 256 * MIB), far.diskDir().resolve("vault"));
        String disk = text(
                far.post("/disks", Map.of("path", file.toString(), "media", "hdd"))
                        .ok(),
                "id");
        far.post("/pools", Map.of("name", "vault", "raid", "raid0", "disks", List.of(disk)))
                .ok();
        pool("tank", hdd("tank")).ok();
        thin("vd", "tank", SIZE_BYTES).ok();
    }

    @AfterEach
    final void stopPeer() {
        far.close();
    }

    protected static String urlOf(TestAppliance appliance) {
        return appliance.anonymousRequest("").build().uri().resolve("/").toString();
    }

    protected static Reply runOn(TestAppliance source) {
        return source.post(VD + "/replication/runs?wait=true");
    }

    /** Returns the detail. */
    protected static String failed(Reply job, String code) {
        assertThat(job.ok().at("/error/code").asString("")).as(job.text()).isEqualTo(code);
        return job.json().at("/error/detail").asString();
    }

    protected static RawClient hostOf(TestAppliance appliance, String export) throws IOException {
        appliance
                .put(
                        "/virtual-disks/" + export.split("@", -1)[0] + "/export",
                        Map.of("protocols", List.of("nbd"), "allow", List.of("127.0.0.1/32")))
                .ok();
        return new RawClient("127.0.0.1", "127.0.0.1", appliance.nbdPort())
                .greet()
                .go(export);
    }

    protected static void awaitNoHosts(TestAppliance appliance) {
        Awaitility.await().until(() -> appliance.get(VD + "/connections").ok().isEmpty());
    }

    /** Writes what does not compress, and notes it in {@code image}. */
    protected static void scribble(TestAppliance appliance, byte[] image, int offsetBytes, int lengthBytes)
            throws IOException {
        byte[] data = new byte[lengthBytes];
        new Random(Arrays.hashCode(image)).nextBytes(data);
        write(appliance, image, offsetBytes, data);
    }

    protected static void write(TestAppliance appliance, byte[] image, int offsetBytes, byte[] data)
            throws IOException {
        try (RawClient host = hostOf(appliance, "vd")) {
            assertThat(host.write(offsetBytes, data)).isZero();
        }
        System.arraycopy(data, 0, image, offsetBytes, data.length);
    }

    protected static void assertHolds(TestAppliance appliance, String export, byte[] image) throws IOException {
        try (RawClient host = hostOf(appliance, export)) {
            for (int at = 0; at < image.length; at += (int) MIB) {
                byte[] expected = Arrays.copyOfRange(image, at, Math.min(image.length, at + (int) MIB));
                assertThat(Arrays.mismatch(host.read(at, expected.length), expected))
                        .as("%s, from %d", export, at)
                        .isEqualTo(-1);
            }
        }
    }
}
