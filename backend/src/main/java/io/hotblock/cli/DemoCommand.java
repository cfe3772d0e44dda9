package io.hotblock.cli;

import io.hotblock.appliance.StopSignal;
import io.hotblock.cli.demo.Demo;
import io.hotblock.platform.problem.CommandFailure;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "demo",
        description = "Serves a busy virtual disk from simulated disks, and shows its IOPS before and after caching.",
        sortOptions = false)
final class DemoCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Option(
            names = "--http-port",
            paramLabel = "PORT",
            defaultValue = "0",
            converter = PortNumber.class,
            description = "The port of the console and the REST API; by default any free one.")
    int httpPort;

    @Option(
            names = "--nbd-port",
            paramLabel = "PORT",
            defaultValue = "0",
            converter = PortNumber.class,
            description = "The port of the NBD server; by default any free one.")
    int nbdPort;

    @Option(names = "--no-cache", description = "Leaves enabling the cache to you.")
    boolean noCache;

    @Override
    public Integer call() throws InterruptedException {
        // The service's own account of each step would bury the demo's.
        System.getProperties().putIfAbsent("logging.level.io.hotblock", "warn");
        try (var stop = StopSignal.install()) {
            new Demo(spec.commandLine().getOut(), stop).run(httpPort, nbdPort, !noCache);
        } catch (IOException e) {
            throw CommandFailure.cannot("run the demo in " + System.getProperty("java.io.tmpdir"), e);
        }
        return 0;
    }
}
