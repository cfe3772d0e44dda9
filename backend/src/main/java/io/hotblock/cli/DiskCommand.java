package io.hotblock.cli;

import io.hotblock.cli.client.ApiFailure;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;

@Command(name = "disk", description = "Lists and registers disks.")
final class DiskCommand {
    static final String DISK = "A path, or an id.";

    @Command(name = "list", description = "Lists the registered disks.")
    void list(@Mixin Shell shell) {
        table(shell, shell.disks().all());
    }

    @Command(name = "candidates", description = "Lists the devices and files that could be registered.")
    void candidates(@Mixin Shell shell) {
        shell.list(
                shell.api().get("/disk-candidates"),
                "There are no unregistered disks.",
                Layout.column("PATH", "path"),
                Layout.column("MEDIA", "media"),
                Layout.column("SIZE", "sizeBytes"),
                Layout.column("MODEL", "model"),
                Layout.column("SERIAL", "serial"),
                Layout.column("HELD", "held"));
    }

    @Command(name = "show", description = "Shows a disk.")
    void show(@Parameters(paramLabel = "DISK", description = DISK) String disk, @Mixin Shell shell) {
        shell.show(shell.api().get(route(shell, disk)));
    }

    @Command(
            name = "add",
            description = "Registers disks, writing nothing to them. It stops at the first that is refused.")
    void add(
            @Parameters(paramLabel = "PATH", arity = "1..*", description = "Block devices, or files under --disk-dir.")
                    List<String> paths,
            @Option(names = "--media", paramLabel = "hdd|ssd", description = "Else it is detected.") @Nullable
                    String media,
            @Option(
                            names = "--ignore-label",
                            description = "A host wrote the Hotblock label on it, which is only data.")
                    boolean ignoreLabel,
            @Mixin Shell shell) {
        ArrayNode added = JsonNodeFactory.instance.arrayNode();
        try {
            for (String path : paths) {
                var request = Shell.object()
                        .put("path", shell.disks().absolute(path))
                        .put("media", media)
                        .put("ignoreLabel", ignoreLabel);
                added.add(shell.api().send("POST", "/disks", request));
            }
        } catch (ApiFailure e) {
            added.forEach(disk ->
                    shell.tell("Registered %s.".formatted(disk.path("path").asString())));
            throw e;
        }
        table(shell, added);
    }

    @Command(name = "set", description = "States whether a disk is a hard disk or an SSD.")
    void set(
            @Parameters(paramLabel = "DISK", description = DISK) String disk,
            @Option(names = "--media", paramLabel = "hdd|ssd", required = true, description = "What it is.")
                    String media,
            @Mixin Shell shell) {
        shell.show(shell.api().send("PATCH", route(shell, disk), Shell.object().put("media", media)));
    }

    @Command(name = "probe", description = "Reads again what is on a disk.")
    void probe(@Parameters(paramLabel = "DISK", description = DISK) String disk, @Mixin Shell shell) {
        shell.show(shell.api().send("POST", route(shell, disk) + "/probe", null));
    }

    @Command(name = "remove", description = "Forgets an unused disk. Its data stays.")
    void remove(@Parameters(paramLabel = "DISK", description = DISK) String disk, @Mixin Shell shell) {
        shell.done(shell.api().send("DELETE", route(shell, disk), null), "%s is no longer registered.".formatted(disk));
    }

    private static String route(Shell shell, String disk) {
        return "/disks/" + shell.disks().id(disk);
    }

    private static void table(Shell shell, JsonNode disks) {
        shell.list(
                disks,
                "No disks are registered. \"hotblock disk candidates\" lists those that could be.",
                Layout.computed("ID", disk -> disk.path("id").asString().substring(0, 8)),
                Layout.column("PATH", "path"),
                Layout.column("MEDIA", "media"),
                Layout.column("SIZE", "sizeBytes"),
                Layout.state(),
                Layout.computed("USE", DiskCommand::use),
                Layout.column("MODEL", "model"),
                Layout.column("SERIAL", "serial"));
    }

    private static String use(JsonNode disk) {
        if (disk.hasNonNull("clearing")) {
            return disk.path("clearing").hasNonNull("error")
                    ? "unused, not cleared"
                    : "unused, %d%% cleared"
                            .formatted((int) (disk.at("/clearing/progress").asDouble() * 100));
        }
        return disk.hasNonNull("usedBy")
                ? disk.at("/usedBy/role").asString() + " "
                        + disk.at("/usedBy/name").asString()
                : "unused, " + disk.at("/content/kind").asString().replace("blank", "blank where read");
    }
}
