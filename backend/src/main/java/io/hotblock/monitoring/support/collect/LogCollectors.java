package io.hotblock.monitoring.support.collect;

import static io.hotblock.monitoring.support.collect.Collector.MIB;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.hotblock.platform.log.LogFolder;
import io.hotblock.platform.log.RotatedFile;
import io.hotblock.platform.problem.CommandFailure;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Hotblock's logs, the kernel's, and crash files. */
final class LogCollectors {
    private static final int LOG_BYTES = 8 * MIB;
    private static final int MAX_OUTPUT_BYTES = 32 * MIB;

    /** The kernel's command line can hold secrets, and its dumps of registers, memory and SCSI commands hosts' data. */
    private static final Pattern UNSAFE_KERNEL_LINE =
            Pattern.compile("(?i:command line|Code: |with (environment|arguments))"
                    + "|BOOT_IMAGE|\\b(R[A-Z0-9]{2}|x\\d+ ?): [0-9a-f]{16}|( [0-9a-f]{2}){16}|( [0-9a-f]{8,16}){4}");

    private LogCollectors() {}

    /** {@code catchUp} lets the log file take the lines that are on their way. */
    static List<Collector> all(Path dataDir, Runnable catchUp) {
        var folder = LogFolder.of(dataDir);
        return List.of(
                new Collector(Contents.CRASHES, output -> {
                    output.addAll(List.of());
                    for (Path file : folder.crashFiles()) {
                        output.add(CrashFile.read(file));
                    }
                }),
                new Collector(Contents.PREVIOUS_RUN, output -> tail(folder.previousRun(), output)),
                new Collector(Contents.LOG, LOG_BYTES + 1, output -> {
                    catchUp.run();
                    tail(folder.log(), output);
                }),
                new Collector(Contents.KERNEL_LOG, output -> output.text(safeKernelLines(kernelLog()))),
                new Collector(
                        "logs/kernel-previous-boot.log",
                        MIB,
                        output -> output.text(safeKernelLines(journal("--boot=-1")))));
    }

    private static void tail(RotatedFile file, CollectorOutput output) throws IOException {
        RotatedFile.Tail tail = file.tail(LOG_BYTES);
        output.text(tail.lines());
        if (!tail.whole()) {
            output.gap("Older lines are left out, to keep to the size limit.");
        }
    }

    static String safeKernelLines(String log) {
        return log.lines()
                .filter(line -> !UNSAFE_KERNEL_LINE.matcher(line).find())
                .collect(Collectors.joining("\n", "", "\n"));
    }

    private static String kernelLog() {
        try {
            return output("dmesg", "--time-format=iso");
        } catch (CommandFailure refused) {
            try {
                return journal("--boot=0");
            } catch (CommandFailure e) {
                throw new CommandFailure(refused.getMessage() + " " + e.getMessage(), e);
            }
        }
    }

    private static String journal(String boot) {
        return output("journalctl", "--dmesg", boot, "--lines=10000", "--output=short-iso", "--no-hostname", "--quiet");
    }

    private static String output(String... line) {
        try {
            var builder = new ProcessBuilder(line).redirectErrorStream(true);
            builder.environment().keySet().retainAll(List.of("PATH", "TZ"));
            Process process = builder.start();
            CompletableFuture.delayedExecutor(Evidence.patience().toSeconds(), TimeUnit.SECONDS)
                    .execute(process::destroyForcibly);
            String output;
            try (var in = process.getInputStream()) {
                output = new String(in.readNBytes(MAX_OUTPUT_BYTES), UTF_8);
            }
            if (process.onExit().join().exitValue() != 0 || output.isBlank()) {
                String last = output.strip().lines().reduce("", (earlier, later) -> later);
                throw new CommandFailure("%s gave no log. %s"
                        .formatted(line[0], safeKernelLines(last).strip()));
            }
            return output;
        } catch (IOException e) {
            throw CommandFailure.cannot("run " + line[0], e);
        }
    }
}
