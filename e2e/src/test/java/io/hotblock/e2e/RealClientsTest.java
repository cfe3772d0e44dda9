package io.hotblock.e2e;

import static io.hotblock.e2e.Tools.MIB;
import static io.hotblock.e2e.Tools.run;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** Other people's NBD clients agree with a cached virtual disk, on both of the engine's I/O paths. */
class RealClientsTest {
    private static final int SIZE_BYTES = 64 * MIB;

    @Nested
    class OnTheDefaultPath extends Clients {
        OnTheDefaultPath() {
            super("");
        }
    }

    @Nested
    class OnThreads extends Clients {
        OnThreads() {
            super("threads");
        }
    }

    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    abstract static class Clients {
        private final String ioPath;
        private Path folder;
        private Appliance appliance;

        Clients(String ioPath) {
            this.ioPath = ioPath;
        }

        @BeforeAll
        void start(@TempDir Path temporary) throws Exception {
            folder = temporary;
            appliance = Appliance.start(folder, Map.of("HOTBLOCK_IO", ioPath));
            assertThat(appliance.log()).contains("I/O path: " + ioPath);
        }

        @AfterAll
        void stop() {
            if (appliance != null) {
                appliance.close();
            }
        }

        /** The cache is smaller than the data, so that blocks are evicted too. */
        @Test
        void fioVerifiesWhatItWrote() throws Exception {
            String url = appliance.addCachedVirtualDisk("fio", SIZE_BYTES, 48 * MIB);
            run(
                    "fio",
                    "--name=verify",
                    "--ioengine=nbd",
                    "--uri=" + url,
                    "--rw=randwrite",
                    "--bsrange=512-128k",
                    "--iodepth=32",
                    "--numjobs=2",
                    "--size=32m",
                    "--offset_increment=32m",
                    "--loops=2",
                    "--randseed=1",
                    "--verify=crc32c",
                    "--verify_backlog=128",
                    "--verify_fatal=1",
                    "--verify_state_save=0");
            assertThat(appliance.api().statistic("fio", "readHitBytes")).isPositive();
        }

        @Test
        void qemuImgFindsTheImageThatItConverted() throws Exception {
            String url = appliance.addCachedVirtualDisk("qemu", SIZE_BYTES, 96 * MIB);
            for (int seed = 1; seed <= 2; seed++) {
                Path image = image(seed);
                run("qemu-img", "convert", "-n", "-W", "-f", "raw", "-O", "raw", image, url);
                appliance
                        .api()
                        .repeatUntilHits(
                                "qemu", () -> run("qemu-img", "compare", "-f", "raw", "-F", "raw", image, url));
            }
        }

        @Test
        void nbdcopyGetsBackWhatItPutOverSeveralConnections() throws Exception {
            String url = appliance.addCachedVirtualDisk("copy", SIZE_BYTES, 96 * MIB);
            Path copy = folder.resolve("copy.raw");
            for (int seed = 1; seed <= 2; seed++) {
                Path image = image(seed);
                run("nbdcopy", "--connections=4", "--threads=4", "--flush", image, url);
                appliance.api().repeatUntilHits("copy", () -> {
                    run("nbdcopy", "--connections=4", "--threads=4", url, copy);
                    assertThat(Files.mismatch(image, copy)).isEqualTo(-1);
                });
            }
        }

        /** Its run of zeros lies where the other seed's image has data, so clients must zero what is cached. */
        private Path image(int seed) throws Exception {
            byte[] data = Tools.noise(SIZE_BYTES, seed);
            Arrays.fill(data, seed * 16 * MIB + 512, seed * 16 * MIB + 9 * MIB - 512, (byte) 0);
            return Files.write(folder.resolve("image.raw"), data);
        }
    }
}
