package io.hotblock.cli;

import io.hotblock.cli.client.ApiClient.Tagged;
import io.hotblock.cli.client.Exit;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

@Command(name = "cache", description = "Gives virtual disks SSD caches.", subcommands = SharedCacheCommand.class)
final class CacheCommand {
    private static final String NAME = VirtualDiskCommand.NAME;
    private static final String POOL = "The pool.";

    @Command(name = "list", description = "Lists the virtual disks that have a cache.")
    void list(@Mixin Shell shell) {
        shell.list(
                Shell.filter(shell.api().get("/virtual-disks"), disk -> disk.hasNonNull("cache")),
                "No virtual disk has a cache.",
                Layout.column("VIRTUAL DISK", "name"),
                Layout.column("STATE", "cache/state"),
                Layout.column("I/O TYPE", "cache/ioType"),
                CacheColumns.MODE,
                Layout.column("CAPACITY", "cache/capacityBytes"),
                CacheColumns.DIRTY,
                Layout.column("SHARED", "cache/sharedCache"),
                Layout.column("SSDS", "cache/disks"));
    }

    @Command(name = "show", description = "Shows a virtual disk's cache.")
    void show(@Parameters(paramLabel = "NAME", description = NAME) String name, @Mixin Shell shell) {
        shell.show(shell.api().get(route(name)));
    }

    @Command(
            name = "preview",
            description = "Tells what set would do with the same flags. Exits with 6 if it would be refused.")
    int preview(
            @Parameters(paramLabel = "NAME", description = NAME) String name,
            @Mixin CacheFlags flags,
            @Mixin Shell shell) {
        ObjectNode request =
                flags.over(VirtualDiskCommand.readPart(shell, name, route(name)).json(), shell.disks());
        JsonNode preview = shell.api().send("POST", route(name) + "/preview", request);
        shell.print(preview, () -> {
            ObjectNode figures = ((ObjectNode) preview).deepCopy().remove(List.of("disks", "refusals", "warnings"));
            List<String> lines = new ArrayList<>(Layout.details(figures, shell.formats()));
            lines.addAll(findings("Refused", preview.path("refusals")));
            lines.addAll(findings("Warning", preview.path("warnings")));
            return lines;
        });
        return (preview.path("allowed").asBoolean() ? Exit.DONE : Exit.REFUSED).status();
    }

    @Command(name = "set", description = "Gives a virtual disk a cache, or changes the named settings of its cache.")
    void set(
            @Parameters(paramLabel = "NAME", description = NAME) String name,
            @Mixin CacheFlags flags,
            @Mixin Consent consent,
            @Mixin Waiting waiting,
            @Mixin Shell shell) {
        Tagged cache = VirtualDiskCommand.readPart(shell, name, route(name));
        ObjectNode request = flags.over(cache.json(), shell.disks());
        JsonNode preview = shell.api().send("POST", route(name) + "/preview", request);
        if (preview.path("allowed").asBoolean()) {
            findings("Warning", preview.path("warnings")).forEach(shell::tell);
        }
        consent.requireToWipe(shell, flags.wipe, Shell.texts(request.path("disks")));
        waiting.finish(
                shell,
                shell.api().send("PUT", route(name), request, cache),
                result -> shell.done(
                        result,
                        "%s has a cache of %s: %s, %s."
                                .formatted(
                                        name,
                                        TerminalFormats.size(result, "capacityBytes"),
                                        result.path("ioType").asString(),
                                        result.path("mode").asString())));
    }

    @Command(
            name = "set-default",
            description = "Has a pool cache each new virtual disk in a shared cache, or changes how.")
    void setDefault(
            @Parameters(paramLabel = "POOL", description = POOL) String name,
            @Mixin CacheSettingFlags flags,
            @Mixin Shell shell) {
        Tagged pool = shell.api().getTagged(PoolCommand.route(name));
        ObjectNode cache = flags.overDefault(pool.json().path("defaultCache"));
        if (!cache.has("sharedCache")) {
            throw Shell.misuse("A new default cache needs --shared.");
        }
        JsonNode changed = shell.api()
                .send("PATCH", PoolCommand.route(name), Shell.object().set("defaultCache", cache), pool);
        JsonNode now = changed.path("defaultCache");
        shell.done(
                changed,
                "New virtual disks in %s are cached in %s: %s, %s."
                        .formatted(
                                name,
                                now.path("sharedCache").asString(),
                                now.path("ioType").asString(),
                                now.path("mode").asString()));
    }

    @Command(name = "remove-default", description = "Removes a pool's default cache. Its virtual disks keep theirs.")
    void removeDefault(@Parameters(paramLabel = "POOL", description = POOL) String name, @Mixin Shell shell) {
        shell.done(
                shell.api()
                        .send("PATCH", PoolCommand.route(name), Shell.object().putNull("defaultCache")),
                "New virtual disks in %s get no cache.".formatted(name));
    }

    @Command(name = "write-back", description = "Writes all dirty data to the hard disks now.")
    void writeBack(
            @Parameters(paramLabel = "NAME", description = NAME) String name,
            @Mixin Waiting waiting,
            @Mixin Shell shell) {
        waiting.finish(
                shell,
                shell.api().send("POST", route(name) + "/write-back", null),
                result -> shell.done(result, "The dirty data of %s is written back.".formatted(name)));
    }

    @Command(name = "warm", description = "Loads a virtual disk, or a range of it, into its cache.")
    void warm(
            @Parameters(paramLabel = "NAME", description = NAME) String name,
            @Option(names = "--offset", paramLabel = "SIZE", converter = ByteSize.class, description = "Else 0.")
                    @Nullable
                    Long offsetBytes,
            @Option(
                            names = "--length",
                            paramLabel = "SIZE",
                            converter = ByteSize.class,
                            description = "Else to the end.")
                    @Nullable
                    Long lengthBytes,
            @Option(
                            names = "--rate",
                            paramLabel = "SIZE",
                            converter = ByteSize.class,
                            description = "At most so much a second.")
                    @Nullable
                    Long rate,
            @Mixin Waiting waiting,
            @Mixin Shell shell) {
        var request = Shell.object()
                .put("offsetBytes", offsetBytes)
                .put("lengthBytes", lengthBytes)
                .put("bytesPerSecond", rate);
        waiting.finish(shell, shell.api().send("POST", route(name) + "/warm", request), shell::show);
    }

    @Command(
            name = "remove",
            description = "Writes dirty data back, removes the cache with its pins, and frees its SSDs.")
    void remove(
            @Parameters(paramLabel = "NAME", description = NAME) String name,
            @Mixin Waiting waiting,
            @Mixin Shell shell) {
        waiting.finish(
                shell,
                shell.api().send("DELETE", route(name), null),
                result -> shell.done(result, "Removed the cache of %s.".formatted(name)));
    }

    @Command(
            name = "accept-loss",
            description = "Gives up dirty data whose SSDs are gone, and brings the virtual disk back.")
    void acceptLoss(
            @Parameters(paramLabel = "NAME", description = NAME) String name,
            @Mixin Consent consent,
            @Mixin Waiting waiting,
            @Mixin Shell shell) {
        Tagged loss = shell.api().getTagged(route(name) + "/loss");
        String extent = TerminalFormats.size(loss.json(), "totalBytes");
        String cure = shell.api().get(route(name)).path("fullDisks").isEmpty()
                ? "Putting its SSDs back"
                : "Its SSDs are files on a full file system. Making room there";
        List<String> consequences = new ArrayList<>(List.of(
                "Up to %s of %s will hold older data, for good. %s would lose nothing.".formatted(extent, name, cure)));
        for (String kind : List.of("snapshots", "clones")) {
            if (!loss.json().path(kind).isEmpty()) {
                consequences.add("So may these %s: %s."
                        .formatted(
                                kind, String.join(", ", Shell.texts(loss.json().path(kind)))));
            }
        }
        consent.require(shell, consequences, name);
        waiting.finish(
                shell,
                shell.api()
                        .send(
                                "POST",
                                route(name) + "/loss/acceptance",
                                Shell.object().put("confirm", name),
                                loss),
                shell::show);
    }

    private static List<String> findings(String kind, JsonNode findings) {
        return findings.valueStream()
                .map(finding -> kind + ": " + finding.path("detail").asString())
                .toList();
    }

    private static String route(String name) {
        return VirtualDiskCommand.route(name) + "/ssd-cache";
    }
}
