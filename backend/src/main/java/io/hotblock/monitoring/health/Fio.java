package io.hotblock.monitoring.health;

import io.hotblock.engine.RawDisk;
import io.hotblock.monitoring.health.Qualification.Speed;
import io.hotblock.platform.problem.Refusal;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * Runs fio on a disk that is open.
 *
 * <ul>
 *   <li>fio never sees the disk's path, in which it would split at colons and expand variables, and which another disk
 *       may take. It is handed the open disk as its standard input.
 *   <li>fio never outlives the call, or this process. It is one process, and the kernel kills it with its parent.
 * </ul>
 */
final class Fio {
    /** The parent may have died before setpriv asked to die with it. */
    private static final String IF_PARENT_LIVES = "[ \"$PPID\" = \"$0\" ] && exec \"$@\"";

    private static final List<String> ALWAYS = List.of(
            "--output-format=json",
            "--eta=never",
            "--name=qualification",
            "--thread",
            "--filename=/proc/self/fd/0",
            "--allow_file_create=0",
            "--fallocate=none",
            "--direct=1",
            "--ioengine=libaio",
            "--disk_util=0",
            // Fresh data at independent places, so that compression and deduplication gain nothing.
            "--refill_buffers",
            "--norandommap",
            "--randrepeat=0",
            "--random_generator=tausworthe64");

    private static final int POLL_MILLIS = 50;
    private static final int MAX_COMPLAINT_CHARS = 400;

    private final List<String> launcher;

    private Fio(List<String> launcher) {
        this.launcher = launcher;
    }

    static Fio find() {
        return new Fio(List.of(
                require("setpriv", "util-linux"),
                "--pdeathsig=KILL",
                "/bin/sh",
                "-c",
                IF_PARENT_LIVES,
                String.valueOf(ProcessHandle.current().pid()),
                require("fio", "fio")));
    }

    /** Returns only when fio has ended, however long a hung disk makes that. */
    Speed run(RawDisk disk, long offsetBytes, long lengthBytes, List<String> options, BooleanSupplier cancelled)
            throws IOException {
        if (cancelled.getAsBoolean()) {
            throw new CancellationException();
        }
        List<String> line = new ArrayList<>(launcher);
        line.addAll(ALWAYS);
        line.addAll(List.of("--offset=" + offsetBytes, "--size=" + lengthBytes));
        line.addAll(options);
        Process process = new ProcessBuilder(line)
                .redirectInput(disk.handle().toFile())
                .redirectErrorStream(true)
                .start();
        try {
            CompletableFuture<String> output = ExternalTools.output(process);
            while (!process.waitFor(POLL_MILLIS, TimeUnit.MILLISECONDS)) {
                if (cancelled.getAsBoolean()) {
                    throw new CancellationException();
                }
            }
            // A stop by Ctrl-C or systemd signals fio too.
            if (cancelled.getAsBoolean()) {
                throw new CancellationException();
            }
            return parse(process.exitValue(), output.join());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CancellationException();
        } finally {
            process.destroyForcibly().onExit().join();
        }
    }

    /** Whatever fio has to say comes before its JSON. */
    static Speed parse(int status, String output) {
        int start = output.startsWith("{") ? 0 : output.indexOf("\n{");
        JsonNode job;
        try {
            job = JsonMapper.shared()
                    .createParser(output.substring(Math.max(0, start)))
                    .<JsonNode>readValueAsTree();
        } catch (JacksonException e) {
            job = null;
        }
        job = job == null ? JsonMapper.shared().missingNode() : job.at("/jobs/0");
        String said = start < 0 ? output : output.substring(0, start);
        // On a signal fio reports what it has, and calls that a success.
        if (status != 0 || job.path("error").asInt(-1) != 0 || said.contains("terminating on signal")) {
            String complaint = said.strip().lines().collect(Collectors.joining("; "));
            throw Refusal.conflict(
                    "fio-failed",
                    "fio ended with status %d: %s"
                            .formatted(
                                    status, complaint.substring(0, Math.min(complaint.length(), MAX_COMPLAINT_CHARS))));
        }
        double iops = 0;
        double bytesPerSecond = 0;
        double weightedNanos = 0;
        double p99Nanos = 0;
        for (JsonNode side : List.of(job.path("read"), job.path("write"))) {
            double sideIops = side.path("iops").asDouble(0);
            iops += sideIops;
            bytesPerSecond += side.path("bw_bytes").asDouble(0);
            weightedNanos += sideIops * side.at("/lat_ns/mean").asDouble(0);
            p99Nanos =
                    Math.max(p99Nanos, side.at("/clat_ns/percentile/99.000000").asDouble(0));
        }
        return new Speed(iops, bytesPerSecond, iops == 0 ? 0 : weightedNanos / iops / 1000, p99Nanos / 1000);
    }

    private static String require(String program, String inPackage) {
        return ExternalTools.find(program)
                .map(Path::toString)
                .orElseThrow(() -> Refusal.conflict(
                        "tool-missing",
                        "A qualification needs %s. Install the package %s.".formatted(program, inPackage)));
    }
}
