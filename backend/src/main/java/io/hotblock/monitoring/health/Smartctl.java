package io.hotblock.monitoring.health;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Asks drives through smartmontools 7 or later, and changes none of their settings. Needs no running service. */
public final class Smartctl {
    /** The status that smartctl is told to give for a sleeping drive. No other outcome sets both of these bits. */
    static final int ASLEEP = 3;

    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private final String program;
    private final Duration patience;

    /** Not even a kill ends a process that waits for a hung drive, so none is sent after it. */
    private final Map<String, Process> stuck = new ConcurrentHashMap<>();

    /**
     * Has a reading, or the reason why there is none.
     *
     * @param json all that smartctl printed; empty if it did not run or answer
     */
    public record Answer(
            @Nullable SmartReading reading, @Nullable String reason, String json) {
        static Answer unknown(String reason) {
            return new Answer(null, reason, "");
        }
    }

    public Smartctl() {
        this("smartctl", PATIENCE);
    }

    public Smartctl(String program, Duration patience) {
        this.program = program;
        this.patience = patience;
    }

    /** Leaves a sleeping drive asleep. {@code device} is the absolute path of a whole drive. */
    public Answer read(String device) {
        return read(device, false, null);
    }

    /** {@code writeCache} is the kernel's word, which stands in where smartctl has none, as for NVMe. */
    Answer read(String device, boolean wake, @Nullable Boolean writeCache) {
        Path found = ExternalTools.find(program).orElse(null);
        if (found == null) {
            return Answer.unknown("smartctl is not installed. Install the package smartmontools.");
        }
        stuck.values().removeIf(process -> !process.isAlive());
        if (stuck.containsKey(device)) {
            return Answer.unknown("The drive has still not answered an earlier request for SMART.");
        }
        // "o" adds the text report, which alone has a SAS drive's write cache and an NVMe drive's temperature limit.
        List<String> line = new ArrayList<>(List.of(
                found.toString(),
                "--json=o",
                "--nocheck=" + (wake ? "never" : "standby," + ASLEEP),
                "--info",
                "--health",
                "--capabilities",
                "--attributes",
                "--get=wcache",
                "--log=error",
                "--log=selftest",
                "--log=devstat"));
        line.add(Path.of(device).toAbsolutePath().toString());
        try {
            Process process = new ProcessBuilder(line)
                    .redirectError(ProcessBuilder.Redirect.DISCARD)
                    .start();
            try {
                String json = ExternalTools.output(process).get(patience.toMillis(), TimeUnit.MILLISECONDS);
                return SmartReport.parse(json, writeCache);
            } catch (TimeoutException e) {
                stuck.put(device, process);
                return Answer.unknown("The drive did not answer within %d seconds.".formatted(patience.toSeconds()));
            } finally {
                process.destroyForcibly();
            }
        } catch (IOException | ExecutionException e) {
            return Answer.unknown("smartctl cannot be run: " + e.getMessage());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return Answer.unknown("The wait for smartctl was interrupted.");
        }
    }
}
