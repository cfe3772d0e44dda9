package io.hotblock.cli;

import io.hotblock.cli.client.ApiClient;
import io.hotblock.cli.client.ApiClient.Tagged;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

@Command(name = "shared", description = "Sets of SSDs that virtual disks join with \"cache set --shared\".")
final class SharedCacheCommand {
    private static final String NAME = "The shared cache.";

    @Command(name = "list", description = "Lists the shared caches.")
    void list(@Mixin Shell shell) {
        shell.list(
                shell.api().get("/shared-caches"),
                "There are no shared caches.",
                Layout.column("SHARED CACHE", "name"),
                Layout.state(),
                Layout.column("CAPACITY", "capacityBytes"),
                Layout.column("USED", "usedBytes"),
                Layout.column("MIRROR", "mirror"),
                Layout.computed(
                        "VIRTUAL DISKS",
                        cache -> String.valueOf(cache.path("virtualDisks").size())),
                Layout.column("SSDS", "disks"));
    }

    @Command(name = "show", description = "Shows a shared cache and its shares.")
    void show(@Parameters(paramLabel = "NAME", description = NAME) String name, @Mixin Shell shell) {
        shell.show(shell.api().get(route(name)));
    }

    @Command(name = "create", description = "Makes a shared cache of registered SSDs.")
    void create(
            @Parameters(index = "0", paramLabel = "NAME", description = NAME) String name,
            @Parameters(index = "1..*", arity = "1..*", paramLabel = "DISK", description = "Paths or ids.")
                    List<String> ssds,
            @Option(names = "--mirror", description = "Pairs the SSDs.") boolean mirror,
            @Option(
                            names = "--size",
                            paramLabel = "SIZE",
                            converter = ByteSize.class,
                            description = "Its capacity; else all of the SSDs.")
                    @Nullable
                    Long sizeBytes,
            @Option(names = "--wipe", description = PoolCommand.WIPE) boolean wipe,
            @Mixin Consent consent,
            @Mixin Shell shell) {
        List<String> ids = shell.disks().ids(ssds);
        consent.requireToWipe(shell, wipe, ids);
        ObjectNode request = Shell.object()
                .put("name", name)
                .put("mirror", mirror)
                .put("sizeBytes", sizeBytes)
                .put("wipe", wipe);
        JsonNode cache = shell.api().send("POST", "/shared-caches", request.set("disks", Shell.array(ids)));
        shell.done(
                cache,
                "Made the shared cache %s, of %s.".formatted(name, TerminalFormats.size(cache, "capacityBytes")));
    }

    @Command(name = "set", description = "Adds, removes or replaces SSDs, or changes the size or the mirror.")
    void set(
            @Parameters(paramLabel = "NAME", description = NAME) String name,
            @Option(names = "--add-ssd", paramLabel = "DISK", description = "May be repeated.") @Nullable
                    List<String> add,
            @Option(names = "--remove-ssd", paramLabel = "DISK", description = "May be repeated.") @Nullable
                    List<String> remove,
            @Option(names = "--mirror", negatable = true, description = "Pairs the SSDs.") @Nullable Boolean mirror,
            @Option(
                            names = "--size",
                            paramLabel = "SIZE",
                            converter = ByteSize.class,
                            description = "Its capacity; 0 for all of the SSDs.")
                    @Nullable
                    Long sizeBytes,
            @Option(names = "--accept-unprotected", description = "Allows write-back without a mirror.")
                    boolean acceptUnprotected,
            @Option(names = "--wipe", description = PoolCommand.WIPE) boolean wipe,
            @Mixin Consent consent,
            @Mixin Waiting waiting,
            @Mixin Shell shell) {
        Tagged cache = shell.api().getTagged(route(name));
        ObjectNode change = Shell.object()
                .put("mirror", mirror)
                .put("sizeBytes", sizeBytes)
                .put("acceptUnprotected", acceptUnprotected)
                .put("wipe", wipe);
        change.set("disks", shell.disks().edit(cache.json().path("disks"), add, remove));
        consent.requireToWipe(shell, wipe, shell.disks().ids(add));
        waiting.finish(shell, shell.api().send("PATCH", route(name), change, cache), shell::show);
    }

    @Command(name = "delete", description = "Deletes a shared cache that no virtual disk uses.")
    void delete(@Parameters(paramLabel = "NAME", description = NAME) String name, @Mixin Shell shell) {
        shell.done(shell.api().send("DELETE", route(name), null), "Deleted the shared cache %s.".formatted(name));
    }

    private static String route(String name) {
        return "/shared-caches/" + ApiClient.segment(name);
    }
}
