package io.hotblock.platform.log;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** What is where in the data folder's logs/. */
public record LogFolder(Path path) {
    /** These mark the course of a run in the log. */
    public static final String STARTING = "Appliance: Starting Hotblock";

    public static final String START_FAILED = "Appliance: Hotblock did not start: ";
    public static final String STOPPED = "Appliance: Hotblock has stopped";

    static final int CRASH_FILES_KEPT = 5;

    private static final int MIB = 1 << 20;

    public static LogFolder of(Path dataDir) {
        return new LogFolder(dataDir.resolve("logs"));
    }

    public RotatedFile log() {
        return new RotatedFile(path.resolve("hotblock.log"), 8 * MIB, 5);
    }

    /** A copy of the end of the previous run's log, which rotation cannot push out. */
    public RotatedFile previousRun() {
        return new RotatedFile(path.resolve("previous-run.log"), MIB, 1);
    }

    public RotatedFile hostSessions() {
        return new RotatedFile(path.resolve("host-sessions.jsonl"), 2 * MIB, 3);
    }

    /** Newest first. The launcher tells the JVM to write them here. */
    public List<Path> crashFiles() throws IOException {
        if (Files.notExists(path)) {
            return List.of();
        }
        try (Stream<Path> files = Files.list(path)) {
            return files.map(Path::toFile)
                    .filter(file -> file.getName().matches("hs_err_pid\\d+\\.log"))
                    .sorted(Comparator.comparingLong(File::lastModified).reversed())
                    .map(File::toPath)
                    .toList();
        }
    }

    /** A start adds to the same log, so that a service that is restarted in a loop pushes out nothing. */
    void beginRun() throws IOException {
        log().makeFolder();
        for (Path old : crashFiles().stream().skip(CRASH_FILES_KEPT).toList()) {
            Files.delete(old);
        }
        String lines = log().tail(MIB).lines();
        if (!lines.isEmpty()) {
            int start = lines.lastIndexOf('\n', lines.lastIndexOf(STARTING)) + 1;
            Path draft = Files.writeString(path.resolve("previous-run.new"), lines.substring(start));
            Files.move(draft, previousRun().path(), StandardCopyOption.ATOMIC_MOVE);
        }
    }
}
