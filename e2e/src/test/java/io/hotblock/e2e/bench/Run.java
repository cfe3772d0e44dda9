package io.hotblock.e2e.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.e2e.Cleanup;
import io.hotblock.e2e.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** One run's settings, and what its parts share. */
final class Run implements AutoCloseable {
    static final Path ROOT = Path.of(System.getProperty("hotblock.root"));

    /** Small and brief, to try the benchmark. Its figures mean little, so they go to copies of the pages. */
    private final boolean isQuick = !System.getProperty("bench.quick", "").isBlank();

    private final Cleanup everything = new Cleanup();
    private final Cleanup ofStage = scope();
    private final Path deviceFolder;
    private final Page page;
    private Stage stage;

    Run() throws IOException {
        String folder = System.getProperty("bench.dir", "");
        deviceFolder = Files.createDirectories(ROOT.resolve(folder.isBlank() ? "target" : folder))
                .toRealPath();
        assertThat(Files.getFileStore(deviceFolder).type())
                .withFailMessage("%s is in RAM. Set DIR to a folder on a real device.", deviceFolder)
                .isNotEqualTo("tmpfs");
        Page published = Page.in(ROOT.resolve("docs"));
        page = isQuick ? published.copyTo(ROOT.resolve("target/bench")) : published;
        // An interruption must not leave gigabytes in RAM.
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    }

    Page page() {
        return page;
    }

    Path root(Place place) {
        return place == Place.RAM ? Path.of("/dev/shm") : deviceFolder;
    }

    Cleanup scope() {
        return everything.add(new Cleanup());
    }

    Path folder(Cleanup cleanup, Place place) throws IOException {
        Path folder = Files.createTempDirectory(root(place), "hotblock-bench-");
        cleanup.later(() -> Tools.run("rm", "-rf", "--one-file-system", folder));
        return folder;
    }

    /** It lasts for later parts too. */
    Stage stage() throws Exception {
        if (stage == null) {
            stage = new Stage(this, ofStage);
        }
        return stage;
    }

    void closeStage() {
        stage = null;
        ofStage.close();
    }

    long bytes(long mebibytes) {
        return mebibytes * Tools.MIB / (isQuick ? 8 : 1);
    }

    double seconds(double seconds) {
        return isQuick ? seconds / 8 : seconds;
    }

    int rounds(int rounds) {
        return isQuick ? 1 : rounds;
    }

    @Override
    public synchronized void close() {
        everything.close();
    }
}
