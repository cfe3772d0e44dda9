package io.hotblock.e2e.bench;

import io.hotblock.e2e.Tools;
import java.io.IOException;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Describes the machine, and how much of its time others had since this was made. */
final class Host {
    private static final int STEAL = 7;

    private final Run run;
    private final long[] ticksBefore = ticks();

    Host(Run run) throws IOException {
        this.run = run;
    }

    String describe() throws Exception {
        long[] ticks = ticks();
        double allTicks =
                LongStream.of(ticks).sum() - LongStream.of(ticksBefore).sum();
        FileStore device = Files.getFileStore(run.root(Place.DEVICE));
        return Figures.text(
                "Measured on %d cores (%s) with %.0f GiB of RAM, Linux %s and Java %s. The device is a %s disk with %s.%n"
                        + "A hypervisor took %.1f%% of the cores' time. The peers are nbdkit %s, qemu-nbd %s and tgt %s.",
                Runtime.getRuntime().availableProcessors(),
                Proc.field(Path.of("/proc/cpuinfo"), "model name").orElse(System.getProperty("os.arch")),
                Proc.number(Path.of("/proc/meminfo"), "MemTotal") / (double) Tools.MIB,
                version(System.getProperty("os.version")),
                Runtime.version().feature(),
                device.name().startsWith("/dev/vd")
                        ? "virtio"
                        : device.name().startsWith("/dev/nvme") ? "NVMe" : "block",
                device.type(),
                100 * (ticks[STEAL] - ticksBefore[STEAL]) / allTicks,
                version(Tools.run("nbdkit", "--version")),
                version(Tools.run("qemu-nbd", "--version")),
                version(Tools.run("tgtd", "--version")));
    }

    private static String version(String text) {
        Matcher version = Pattern.compile("\\d+(\\.\\d+)+").matcher(text);
        return version.find() ? version.group() : "(unknown)";
    }

    private static long[] ticks() throws IOException {
        String[] words = Files.readAllLines(Path.of("/proc/stat")).get(0).split(" +", -1);
        return Stream.of(words)
                .skip(1)
                .limit(STEAL + 1)
                .mapToLong(Long::parseLong)
                .toArray();
    }
}
