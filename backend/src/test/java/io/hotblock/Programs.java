package io.hotblock;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;

/** Runs other people's programs in a folder of the test's. */
public record Programs(Path folder) {
    /** Returns what a program that must succeed printed. */
    public String run(Object... command) throws IOException, InterruptedException {
        return run(true, command);
    }

    /** Returns what a program that must fail printed. */
    public String fail(Object... command) throws IOException, InterruptedException {
        return run(false, command);
    }

    private String run(boolean succeeds, Object[] command) throws IOException, InterruptedException {
        Path output = folder.resolve("program.out");
        Process process = new ProcessBuilder(
                        Arrays.stream(command).map(String::valueOf).toList())
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            boolean ended = process.waitFor(2, TimeUnit.MINUTES);
            String printed = Files.readString(output);
            assertThat(ended && (process.exitValue() == 0) == succeeds)
                    .withFailMessage(
                            "%s did not %s:%n%s", Arrays.toString(command), succeeds ? "succeed" : "fail", printed)
                    .isTrue();
            return printed;
        } finally {
            process.destroyForcibly();
        }
    }
}
