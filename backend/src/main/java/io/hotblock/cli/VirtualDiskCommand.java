package io.hotblock.cli;

import io.hotblock.cli.client.ApiClient;
import io.hotblock.cli.client.ApiClient.Tagged;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

@Command(name = "virtual-disk", description = "Makes, grows, limits, renames, moves and deletes virtual disks.")
final class VirtualDiskCommand {
    static final String NAME = "The virtual disk.";

    private static final String THIN = "It takes space from its pool only as it is written.";
    static final String SKIP_DEFAULT_CACHE = "Leaves it without its pool's default cache.";
    private static final String EXCLUSIVE = "Nothing but Hotblock uses the adopted disk or RBD image.";

    static final class Source {
        @ArgGroup(exclusive = false)
        @Nullable
        Carved carved;

        @Option(names = "--adopt", paramLabel = "DISK", description = "Uses a disk with its data in place.")
        @Nullable
        String adopt;

        @ArgGroup(exclusive = false)
        @Nullable
        Image image;
    }

    static final class Carved {
        @Option(names = "--pool", paramLabel = "POOL", required = true, description = "Carves it from this pool.")
        String pool;

        @Option(
                names = "--size",
                paramLabel = "SIZE",
                required = true,
                converter = ByteSize.class,
                description = "Such as 500GB or 2TiB.")
        long sizeBytes;

        @Option(names = "--thin", description = THIN)
        boolean thin;

        @Option(names = "--skip-default-cache", description = SKIP_DEFAULT_CACHE)
        boolean skipDefaultCache;
    }

    static final class Image {
        @Option(names = "--rbd", paramLabel = "POOL/IMAGE", required = true, description = "Uses a Ceph RBD image.")
        String spec;

        @Option(
                names = "--rbd-config",
                paramLabel = "FILE",
                required = true,
                description = "The appliance's ceph.conf.")
        String config;

        @Option(names = "--rbd-user", paramLabel = "USER", description = "The Ceph user.")
        @Nullable
        String user;
    }

    static final class Growth {
        @Option(names = "--size", paramLabel = "SIZE", converter = ByteSize.class, description = "The new size.")
        @Nullable
        Long toBytes;

        @Option(names = "--by", paramLabel = "SIZE", converter = ByteSize.class, description = "How much to add.")
        long byBytes;
    }

    static String route(String name) {
        return "/virtual-disks/" + ApiClient.segment(name);
    }

    /** Its cache or its export, which need not exist. Fails if it is the virtual disk that is missing. */
    static Tagged readPart(Shell shell, String name, String partRoute) {
        Tagged part = shell.api().getIfPresent(partRoute);
        if (!part.exists()) {
            shell.api().get(route(name));
        }
        return part;
    }

    static Layout.Column[] columns() {
        return new Layout.Column[] {
            Layout.column("VIRTUAL DISK", "name"),
            Layout.column("SIZE", "sizeBytes"),
            Layout.column("USED", "usedBytes"),
            Layout.state(),
            Layout.computed(
                    "ON",
                    disk -> disk.path("pool").asString("").isEmpty()
                            ? (disk.hasNonNull("rbd") ? "RBD image" : "adopted disk")
                            : disk.path("pool").asString()),
            Layout.column("CACHE", "cache/capacityBytes"),
            CacheColumns.MODE,
            CacheColumns.DIRTY
        };
    }

    @Command(name = "list", description = "Lists the virtual disks.")
    void list(@Mixin Shell shell) {
        shell.list(shell.api().get("/virtual-disks"), "There are no virtual disks.", columns());
    }

    @Command(name = "show", description = "Shows a virtual disk.")
    void show(@Parameters(paramLabel = "NAME", description = NAME) String name, @Mixin Shell shell) {
        shell.show(shell.api().get(route(name)));
    }

    @Command(name = "stats", description = "Shows what hosts have asked of a virtual disk, its hits and its latency.")
    void stats(@Parameters(paramLabel = "NAME", description = NAME) String name, @Mixin Shell shell) {
        JsonNode stats = shell.api().get(route(name) + "/stats");
        shell.print(stats, () -> {
            ObjectNode shown = Shell.object();
            if (shell.api().get(route(name)).path("simulated").asBoolean()) {
                shown.put("simulated", true);
            }
            if (stats.path("readBytes").asLong() > 0) {
                shown.put(
                        "hitRatio",
                        stats.path("readHitBytes").asDouble()
                                / stats.path("readBytes").asDouble());
            }
            shown.setAll((ObjectNode) stats);
            shown.withObjectProperty("readLatency").remove("histogram");
            shown.withObjectProperty("writeLatency").remove("histogram");
            return Layout.details(shown, shell.formats());
        });
    }

    @Command(
            name = "create",
            description = "Makes a virtual disk, with --pool and --size, with --adopt, or with --rbd.")
    void create(
            @Parameters(paramLabel = "NAME", description = NAME) String name,
            @ArgGroup(multiplicity = "1") Source source,
            @Option(names = "--exclusive", description = EXCLUSIVE) boolean exclusive,
            @Mixin Shell shell) {
        ObjectNode request = Shell.object().put("name", name).put("exclusive", exclusive);
        if (source.carved != null) {
            request.put("pool", source.carved.pool)
                    .put("sizeBytes", source.carved.sizeBytes)
                    .put("thin", source.carved.thin)
                    .put("skipDefaultCache", source.carved.skipDefaultCache);
        } else if (source.image != null) {
            String[] parts = source.image.spec.split("/", 2);
            if (parts.length < 2) {
                throw Shell.misuse("--rbd takes POOL/IMAGE.");
            }
            request.putObject("rbd")
                    .put("pool", parts[0])
                    .put("image", parts[1])
                    .put("config", shell.disks().absolute(source.image.config))
                    .put("user", source.image.user);
        } else {
            request.put("adoptDisk", shell.disks().id(source.adopt));
        }
        JsonNode disk = shell.api().send("POST", "/virtual-disks", request);
        shell.done(disk, "Made the virtual disk %s, of %s.".formatted(name, sizeOf(disk)));
        tellIfUncached(shell, disk);
    }

    static void tellIfUncached(Shell shell, JsonNode made) {
        if (made.hasNonNull("defaultCacheError")) {
            shell.tell("Warning: It gets its pool's default cache later. "
                    + made.path("defaultCacheError").asString());
        }
    }

    @Command(name = "grow", description = "Makes a virtual disk larger, to --size or --by so much.")
    void grow(
            @Parameters(paramLabel = "NAME", description = NAME) String name,
            @ArgGroup(multiplicity = "1") Growth growth,
            @Mixin Shell shell) {
        Tagged disk = shell.api().getTagged(route(name));
        long sizeBytes = growth.toBytes != null
                ? growth.toBytes
                : disk.json().path("sizeBytes").asLong() + growth.byBytes;
        if (sizeBytes < 0) {
            throw Shell.misuse("--by is too large.");
        }
        JsonNode grown = shell.api().send("PATCH", route(name), Shell.object().put("sizeBytes", sizeBytes), disk);
        shell.done(grown, "%s now has %s.".formatted(name, sizeOf(grown)));
    }

    @Command(
            name = "set",
            description = "Says whether a virtual disk is thin, or its adopted disk or RBD image exclusive.")
    void set(
            @Parameters(paramLabel = "NAME", description = NAME) String name,
            @Option(names = "--thin", negatable = true, description = THIN) @Nullable Boolean thin,
            @Option(names = "--exclusive", negatable = true, description = EXCLUSIVE) @Nullable Boolean exclusive,
            @Mixin Shell shell) {
        if (thin == null && exclusive == null) {
            throw Shell.misuse("Give --thin, --no-thin, --exclusive or --no-exclusive.");
        }
        shell.show(shell.api()
                .send("PATCH", route(name), Shell.object().put("thin", thin).put("exclusive", exclusive)));
    }

    @Command(name = "limit", description = "Replaces a virtual disk's limits, which delay its hosts' requests.")
    void limit(
            @Parameters(paramLabel = "NAME", description = NAME) String name,
            @Option(names = "--iops", paramLabel = "N", description = "The most requests a second.") @Nullable
                    Long iops,
            @Option(
                            names = "--rate",
                            paramLabel = "SIZE",
                            converter = ByteSize.class,
                            description = "The most bytes a second, such as 50MB.")
                    @Nullable
                    Long bytesPerSecond,
            @Option(names = "--none", description = "Removes both limits.") boolean none,
            @Mixin Shell shell) {
        if (none != (iops == null && bytesPerSecond == null)) {
            throw Shell.misuse("Give --iops, --rate or both, or else --none.");
        }
        ObjectNode request = Shell.object();
        request.putObject("limits").put("iops", iops).put("bytesPerSecond", bytesPerSecond);
        shell.show(shell.api().send("PATCH", route(name), request));
    }

    @Command(name = "bottlenecks", description = "Shows what virtual disks are waiting for, and who is crowding whom.")
    void bottlenecks(@Mixin Shell shell) {
        JsonNode all = shell.api().get("/bottlenecks");
        ArrayNode rows = Shell.array(List.of());
        for (JsonNode bottleneck : all) {
            String place = bottleneck.path("kind").asString() + " "
                    + bottleneck.path("name").asString("");
            bottleneck
                    .path("virtualDisks")
                    .forEach(party -> rows.add(party.asObject().deepCopy().put("place", place.strip())));
        }
        List<Layout.Column> columns = List.of(
                Layout.column("WAITING FOR", "place"),
                Layout.column("VIRTUAL DISK", "virtualDisk"),
                Layout.computed(
                        "SHARE",
                        row -> row.hasNonNull("share")
                                ? Math.round(100 * row.path("share").asDouble()) + "%"
                                : ""),
                Layout.computed(
                        "REQUESTS WAITING",
                        row -> String.valueOf(Math.round(row.path("waiting").asDouble()))),
                Layout.column("WAIT", "waitMicros"),
                Layout.column("CROWDING", "crowding"));
        shell.print(
                all,
                () -> rows.isEmpty()
                        ? List.of("No virtual disk is waiting for another, or for a limit.")
                        : Layout.table(rows, shell.formats(), columns));
    }

    @Command(name = "rename", description = "Renames a virtual disk. Hosts keep the names that they know it by.")
    void rename(
            @Parameters(index = "0", paramLabel = "NAME", description = NAME) String name,
            @Parameters(index = "1", paramLabel = "NEW", description = "Its new name.") String newName,
            @Mixin Shell shell) {
        JsonNode disk = shell.api().send("PATCH", route(name), Shell.object().put("name", newName));
        shell.done(
                disk,
                "%s is now %s. Hosts know it as %s."
                        .formatted(name, newName, disk.path("exportName").asString()));
    }

    @Command(name = "move", description = "Moves a virtual disk, also an adopted one, into a pool while hosts use it.")
    void move(
            @Parameters(paramLabel = "NAME", description = NAME) String name,
            @Option(names = "--pool", paramLabel = "POOL", required = true, description = "The pool that it goes to.")
                    String pool,
            @Option(names = "--thin", negatable = true, description = THIN) @Nullable Boolean thin,
            @Mixin Waiting waiting,
            @Mixin Shell shell) {
        ObjectNode request = Shell.object().put("pool", pool).put("thin", thin);
        waiting.finish(
                shell,
                shell.api().send("POST", route(name) + "/moves", request),
                disk -> shell.done(disk, "%s is now in the pool %s.".formatted(name, pool)));
    }

    @Command(name = "confirm-disk", description = "Serves an adopted disk that is not recognised, as it is now.")
    void confirmDisk(
            @Parameters(paramLabel = "NAME", description = NAME) String name,
            @Option(names = "--path", paramLabel = "PATH", description = "Where it is, if not at its last path.")
                    @Nullable
                    String path,
            @Mixin Consent consent,
            @Mixin Shell shell) {
        Tagged disk = shell.api().getTagged(route(name));
        String absolute = path == null ? null : shell.disks().absolute(path);
        String consequence =
                "This serves %s as %s, and writes any dirty data to it. If it is the wrong disk, that damages it.";
        consent.require(
                shell, List.of(consequence.formatted(path == null ? "the disk at its path" : absolute, name)), name);
        ObjectNode request = Shell.object().put("path", absolute);
        shell.show(shell.api().send("POST", route(name) + "/disk-confirmation", request, disk));
    }

    @Command(name = "delete", description = "Deletes a virtual disk, with its snapshots, its cache and its export.")
    void delete(
            @Parameters(paramLabel = "NAME", description = NAME) String name,
            @Option(
                            names = "--discard-dirty-data",
                            description = "For one that is offline: gives up what only its cache holds.")
                    boolean discard,
            @Mixin Consent consent,
            @Mixin Shell shell) {
        Tagged disk = shell.api().getTagged(route(name));
        String fate =
                "Its disk or image keeps the data" + (discard ? ", but for writes that only its cache holds." : ".");
        if (disk.json().hasNonNull("pool")) {
            fate = "All of its data is lost for good" + snapshotsOf(disk.json()) + ".";
        }
        consent.require(shell, List.of("This deletes %s (%s). %s".formatted(name, sizeOf(disk.json()), fate)), name);
        shell.done(
                shell.api().send("DELETE", route(name) + "?discardDirtyData=" + discard, null, disk),
                "Deleted the virtual disk %s.".formatted(name));
    }

    /** Their number is unknown while the pool is offline. */
    private static String snapshotsOf(JsonNode disk) {
        int count = disk.path("snapshots").asInt(0);
        if (count == 0) {
            return disk.hasNonNull("snapshots") ? "" : ", with any snapshots";
        }
        return (count == 1 ? ", with its snapshot" : ", with its %d snapshots".formatted(count))
                + (disk.path("clones").isEmpty() ? "" : ". Its clones stay whole");
    }

    private static String sizeOf(JsonNode disk) {
        return TerminalFormats.size(disk, "sizeBytes");
    }
}
