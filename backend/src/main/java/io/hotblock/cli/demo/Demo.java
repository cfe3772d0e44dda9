package io.hotblock.cli.demo;

import io.hotblock.access.user.AdminSecrets;
import io.hotblock.appliance.Appliance;
import io.hotblock.appliance.ListenPorts;
import io.hotblock.appliance.StopSignal;
import io.hotblock.cli.client.ApiClient;
import io.hotblock.cli.client.ConnectionOptions;
import io.hotblock.platform.problem.CommandFailure;
import io.hotblock.platform.settings.ServeSettings;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CancellationException;
import org.springframework.util.FileSystemUtils;

/** Shows what the cache does for a busy virtual disk, on files in a temporary folder. Its figures are measured. */
public final class Demo {
    static final String HOST = InetAddress.getLoopbackAddress().getHostAddress();

    private static final Duration SAMPLE = Duration.ofSeconds(3);
    private static final int WARMING_SAMPLES = 3;

    private final PrintWriter out;
    private final StopSignal stop;

    public Demo(PrintWriter out, StopSignal stop) {
        this.out = out;
        this.stop = stop;
    }

    /** Runs until the signal, and leaves nothing behind. */
    public void run(int httpPort, int nbdPort, boolean enableCache) throws IOException, InterruptedException {
        var folder = Files.createTempDirectory("hotblock-demo-");
        say("Starting Hotblock in %s", folder);
        // A folder that lists no block devices: the machine's real disks are not on offer in a demo.
        System.setProperty("hotblock.sysfs", folder.toString());
        try (var appliance = Appliance.start(settings(folder, httpPort, nbdPort), Clock.systemUTC())) {
            var api = ConnectionOptions.toLocal(appliance.settings().dataDir());
            var setup = new DemoSetup(appliance, api);
            try (var load = DemoLoad.start(nbdPort, DemoSetup.BUSY_DISK);
                    var practice = DemoLoad.start(nbdPort, DemoSetup.PRACTICE_DISK)) {
                introduce(appliance, api, nbdPort);
                var before = report("Without a cache", load, api);
                if (enableCache) {
                    showCaching(setup, load, api, before);
                }
                invite(appliance);
                say("%nStill serving, with the workload running. Ctrl-C stops it and deletes its files.");
                while (load.failure().or(practice::failure).isEmpty()) {
                    pause();
                }
                say(
                        "A workload has ended: %s.",
                        load.failure().or(practice::failure).orElseThrow());
                stop.await();
            }
        } catch (CancellationException stopped) {
            say("Stopped.");
        } finally {
            FileSystemUtils.deleteRecursively(folder);
        }
    }

    private static ServeSettings settings(Path folder, int httpPort, int nbdPort) throws IOException {
        var disks = Files.createDirectory(folder.resolve("disks"));
        var binds = List.of(InetAddress.getLoopbackAddress());
        return new ServeSettings(
                folder.resolve("data"), disks, HOST, binds, HOST, httpPort, nbdPort, ListenPorts.free(), null);
    }

    private void introduce(Appliance appliance, ApiClient api, int nbdPort) throws IOException {
        var password = Files.readString(appliance.bean(AdminSecrets.class).passwordFile());
        say("%n  Console   %s/", appliance.url());
        say("  Username  %s", AdminSecrets.USER);
        say("  Password  %s", password.strip());
        say("  REST API  %s", api.apiUrl());
        say("  Token     %s", api.token());
        say("  NBD       nbd://%s:%d/%s (read-only; the workload's)", HOST, nbdPort, DemoSetup.BUSY_DISK);
        say("            nbd://%s:%d/%s (the same; yours to cache)", HOST, nbdPort, DemoSetup.PRACTICE_DISK);
        say("            nbd://%s:%d/%s (yours to write to)", HOST, nbdPort, DemoSetup.SCRATCH_DISK);
        say("  Try       curl -H 'Authorization: Bearer %s' \\", api.token());
        say("                 %s/virtual-disks/%s/stats", api.apiUrl(), DemoSetup.BUSY_DISK);
        say(
                "%nThe disks are simulated: %d files a pool, slowed to a hard disk's pace, and plain files as SSDs.",
                DemoSetup.HARD_DISKS_PER_POOL);
        say("The workload, over NBD: %s.%n", DemoLoad.DESCRIPTION);
    }

    private void invite(Appliance appliance) {
        say("%nYour turn: \"%s\" has the same workload and no cache.", DemoSetup.PRACTICE_DISK);
        say("Open %s/virtual-disks/%s and choose Set SSD Caching.", appliance.url(), DemoSetup.PRACTICE_DISK);
    }

    private void showCaching(DemoSetup setup, DemoLoad load, ApiClient api, double iopsBefore)
            throws InterruptedException {
        say("Starting the evaluation, and enabling a cache on %d SSDs.", DemoSetup.CACHE_SSDS);
        setup.enableCache();
        for (var sample = 0; sample < WARMING_SAMPLES; sample++) {
            report("Warming up", load, api);
        }
        var iopsAfter = report("With the cache", load, api);
        say("That is %.1f times the IOPS, on simulated disks.", iopsAfter / iopsBefore);
    }

    /** Measures for a while, prints the figures, and returns the IOPS. */
    private double report(String label, DemoLoad load, ApiClient api) throws InterruptedException {
        var first = Reading.of(load, api);
        pause();
        var last = Reading.of(load, api);
        load.failure().ifPresent(reason -> {
            throw new CommandFailure("The demo's workload failed: %s.".formatted(reason));
        });
        var iops = (last.reads - first.reads) * 1e9 / (last.nanos - first.nanos);
        var hitPercent = 100.0 * (last.hitBytes - first.hitBytes) / Math.max(1, last.readBytes - first.readBytes);
        say("  %-16s %,9.0f IOPS  %3.0f%% hits  (simulated)", label, iops, hitPercent);
        return iops;
    }

    private void pause() throws InterruptedException {
        if (stop.await(SAMPLE)) {
            throw new CancellationException();
        }
    }

    @SuppressWarnings("AnnotateFormatMethod") // The annotation is not worth a dependency.
    private void say(String format, Object... values) {
        out.println(String.format(Locale.ROOT, format, values));
    }

    private record Reading(long nanos, long reads, long readBytes, long hitBytes) {
        static Reading of(DemoLoad load, ApiClient api) {
            var stats = api.get("/virtual-disks/" + DemoSetup.BUSY_DISK + "/stats");
            return new Reading(
                    System.nanoTime(),
                    load.reads(),
                    stats.get("readBytes").asLong(),
                    stats.get("readHitBytes").asLong());
        }
    }
}
