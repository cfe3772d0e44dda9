package io.hotblock.cli;

import io.hotblock.cli.client.ApiClient;
import io.hotblock.cli.client.ApiFailure;
import io.hotblock.cli.client.ConnectionOptions;
import io.hotblock.cli.client.Exit;
import io.hotblock.cli.client.TerminalText;
import io.hotblock.monitoring.support.OfflineBundle;
import io.hotblock.monitoring.support.SupportBundle;
import io.hotblock.platform.problem.CommandFailure;
import io.hotblock.platform.store.DurableFiles;
import java.io.IOException;
import java.nio.file.AccessMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;
import tools.jackson.databind.JsonNode;

@Command(
        name = "support-bundle",
        description = "Writes a zip for support, and prints its path. It holds no secret and no host data. "
                + "If the service does not answer, this collects what it can by itself, and changes nothing.",
        sortOptions = false)
final class SupportBundleCommand implements Runnable {
    private static final long JOB_PATIENCE_MINUTES = 3;

    @Spec
    CommandSpec spec;

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "A file that does not exist yet, or a folder; by default the present one.")
    Path output = Path.of("");

    @Option(names = "--mask", description = "Replaces names, serials and addresses by aliases.")
    boolean mask;

    @Option(names = "--offline", description = "Does not ask the service.")
    boolean offline;

    @Option(
            names = "--disk-dir",
            paramLabel = "FOLDER",
            description = "Where to look for files that are disks, if the store cannot be read.")
    @Nullable
    Path diskDir;

    @Mixin
    ConnectionOptions connection = new ConnectionOptions();

    @Override
    public void run() {
        if (offline && connection.hasUrl()) {
            throw new ApiFailure(Exit.MISUSED, "--offline reads this machine, so it takes --data-dir and no URL.");
        }
        Path place = output.toAbsolutePath().normalize();
        Path file = Files.isDirectory(place) ? place.resolve(SupportBundle.fileName(Instant.now())) : place;
        try {
            if (Files.exists(file)) {
                throw new CommandFailure(file + " exists already. Give another --output.");
            }
            file.getFileSystem().provider().checkAccess(file.getParent(), AccessMode.WRITE);
            byte[] zip = offline ? alone("It was not asked (--offline).") : fromService();
            DurableFiles.createPrivate(file);
            try {
                Files.write(file, zip);
            } catch (IOException e) {
                Files.delete(file);
                throw e;
            }
        } catch (IOException e) {
            throw CommandFailure.cannot("write %s (--output)".formatted(file), e);
        }
        spec.commandLine().getOut().println(TerminalText.safe(file.toString()));
    }

    private byte[] fromService() {
        try {
            ApiClient api = connection.open();
            long deadlineNanos = System.nanoTime() + TimeUnit.MINUTES.toNanos(JOB_PATIENCE_MINUTES);
            JsonNode result = api.await(api.send("POST", "/support-bundles", Map.of("mask", mask)), job -> {
                if (System.nanoTime() - deadlineNanos > 0) {
                    throw new ApiFailure(
                            Exit.UNREACHABLE, "The job did not end in %d minutes.".formatted(JOB_PATIENCE_MINUTES));
                }
            });
            return api.download(
                    "GET",
                    "/support-bundles/" + ApiClient.segment(result.path("id").asString("")) + "/archive");
        } catch (ApiFailure e) {
            // A service that turns the caller down works, and a bundle without it would mislead.
            if (connection.hasUrl()
                    || e.exit() == Exit.MISUSED
                    || e.exit() == Exit.NOT_ALLOWED
                    || e.exit() == Exit.REFUSED) {
                throw e;
            }
            spec.commandLine().getErr().println("hotblock: " + e.getMessage() + " Collecting without the service.");
            return alone(e.getMessage());
        }
    }

    private byte[] alone(String why) {
        Path dataDir = connection.dataDir();
        try {
            dataDir.getFileSystem().provider().checkAccess(dataDir, AccessMode.READ, AccessMode.EXECUTE);
        } catch (IOException e) {
            spec.commandLine()
                    .getErr()
                    .println("hotblock: "
                            + CommandFailure.cannot("read %s (--data-dir)".formatted(dataDir), e)
                                    .getMessage() + " The bundle will describe only this machine.");
        }
        return OfflineBundle.make(
                dataDir, diskDir == null ? null : diskDir.toAbsolutePath().normalize(), mask, why);
    }
}
