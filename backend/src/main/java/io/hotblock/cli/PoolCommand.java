package io.hotblock.cli;

import io.hotblock.cli.client.ApiClient;
import io.hotblock.cli.client.ApiClient.Tagged;
import io.hotblock.cli.client.Exit;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

@Command(name = "pool", description = "Makes, grows, repairs and scrubs pools.")
final class PoolCommand {
    static final String WIPE = "Overwrites disks that hold other data.";

    private static final String LEVELS = "raid0, raid1, raid10, raid5 or raid6.";
    private static final String NAME = "The pool.";
    private static final String SCRUB_DAYS = "Days between scrubs; 0 for none.";

    static Layout.Column[] columns() {
        return new Layout.Column[] {
            Layout.column("POOL", "name"),
            Layout.computed(
                    "RAID",
                    pool -> pool.path("groups")
                            .valueStream()
                            .map(group -> group.path("raid").asString())
                            .distinct()
                            .collect(Collectors.joining("+"))),
            Layout.state(),
            Layout.column("CAPACITY", "capacityBytes"),
            Layout.column("FREE", "freeBytes"),
            Layout.computed("DISKS", pool -> String.valueOf(pool.path("disks").size())),
            Layout.computed("SPARES", pool -> String.valueOf(pool.path("spares").size())),
            Layout.column("REBUILD", "rebuild/progress")
        };
    }

    @Command(name = "list", description = "Lists the pools.")
    void list(@Mixin Shell shell) {
        shell.list(shell.api().get("/pools"), "There are no pools.", columns());
    }

    @Command(name = "show", description = "Shows a pool, its groups and its members.")
    void show(@Parameters(paramLabel = "NAME", description = NAME) String name, @Mixin Shell shell) {
        shell.show(shell.api().get(route(name)));
    }

    @Command(name = "create", description = "Makes a pool of registered disks.")
    void create(
            @Parameters(index = "0", paramLabel = "NAME", description = NAME) String name,
            @Parameters(index = "1..*", arity = "1..*", paramLabel = "DISK", description = "Paths or ids.")
                    List<String> disks,
            @Option(names = "--raid", paramLabel = "LEVEL", required = true, description = LEVELS) String raid,
            @Option(names = "--spare", paramLabel = "DISK", description = "A hot spare; may be repeated.") @Nullable
                    List<String> spares,
            @Option(names = "--scrub-every-days", paramLabel = "DAYS", description = SCRUB_DAYS) @Nullable
                    Integer scrubDays,
            @Option(names = "--wipe", description = WIPE) boolean wipe,
            @Mixin Consent consent,
            @Mixin Shell shell) {
        List<String> members = shell.disks().ids(disks);
        List<String> spareIds = shell.disks().ids(spares);
        consent.requireToWipe(
                shell, wipe, Stream.concat(members.stream(), spareIds.stream()).toList());
        ObjectNode request = Shell.object()
                .put("name", name)
                .put("raid", raid)
                .put("scrubEveryDays", scrubDays)
                .put("wipe", wipe);
        request.set("disks", Shell.array(members)).set("spares", Shell.array(spareIds));
        JsonNode pool = shell.api().send("POST", "/pools", request);
        shell.done(pool, "Made the pool %s, of %s.".formatted(name, TerminalFormats.size(pool, "capacityBytes")));
    }

    @Command(name = "set", description = "Changes a pool's hot spares, or how often it is scrubbed.")
    void set(
            @Parameters(paramLabel = "NAME", description = NAME) String name,
            @Option(names = "--add-spare", paramLabel = "DISK", description = "May be repeated.") @Nullable
                    List<String> add,
            @Option(names = "--remove-spare", paramLabel = "DISK", description = "May be repeated.") @Nullable
                    List<String> remove,
            @Option(names = "--scrub-every-days", paramLabel = "DAYS", description = SCRUB_DAYS) @Nullable
                    Integer scrubDays,
            @Option(names = "--wipe", description = WIPE) boolean wipe,
            @Mixin Consent consent,
            @Mixin Shell shell) {
        Tagged pool = shell.api().getTagged(route(name));
        ObjectNode change = Shell.object().put("scrubEveryDays", scrubDays).put("wipe", wipe);
        if (add != null || remove != null) {
            change.set("spares", shell.disks().edit(pool.json().path("spares"), add, remove));
        }
        consent.requireToWipe(shell, wipe, shell.disks().ids(add));
        shell.show(shell.api().send("PATCH", route(name), change, pool));
    }

    @Command(name = "add-group", description = "Adds a RAID group of registered disks to a pool.")
    void addGroup(
            @Parameters(index = "0", paramLabel = "NAME", description = NAME) String name,
            @Parameters(index = "1..*", arity = "1..*", paramLabel = "DISK", description = "Paths or ids.")
                    List<String> disks,
            @Option(names = "--raid", paramLabel = "LEVEL", required = true, description = LEVELS) String raid,
            @Option(names = "--accept-unprotected", description = "Allows less redundancy than the pool has.")
                    boolean acceptUnprotected,
            @Option(names = "--wipe", description = WIPE) boolean wipe,
            @Mixin Consent consent,
            @Mixin Waiting waiting,
            @Mixin Shell shell) {
        List<String> members = shell.disks().ids(disks);
        consent.requireToWipe(shell, wipe, members);
        ObjectNode request = Shell.object()
                .put("raid", raid)
                .put("acceptUnprotected", acceptUnprotected)
                .put("wipe", wipe);
        request.set("disks", Shell.array(members));
        waiting.finish(
                shell,
                shell.api().send("POST", route(name) + "/groups", request),
                pool -> shell.done(
                        pool, "The pool %s now has %s.".formatted(name, TerminalFormats.size(pool, "capacityBytes"))));
    }

    @Command(
            name = "remove-group",
            description = "Moves a RAID group's data to the pool's others, and frees its disks.")
    void removeGroup(
            @Parameters(index = "0", paramLabel = "NAME", description = NAME) String name,
            @Parameters(index = "1", paramLabel = "GROUP", description = "Its id, from \"pool show\".") int group,
            @Mixin Waiting waiting,
            @Mixin Shell shell) {
        waiting.finish(
                shell,
                shell.api().send("DELETE", route(name) + "/groups/" + group, null),
                result -> shell.done(
                        result, "Group %d has left the pool %s, and its disks are free.".formatted(group, name)));
    }

    @Command(name = "spares", description = "Shows or changes the hot spares that serve any pool.")
    void spares(
            @Option(names = "--add", paramLabel = "DISK", description = "May be repeated.") @Nullable List<String> add,
            @Option(names = "--remove", paramLabel = "DISK", description = "May be repeated.") @Nullable
                    List<String> remove,
            @Option(names = "--wipe", description = WIPE) boolean wipe,
            @Mixin Consent consent,
            @Mixin Shell shell) {
        Tagged present = shell.api().getTagged("/spares");
        JsonNode spares = present.json();
        if (add != null || remove != null) {
            ObjectNode change = Shell.object().put("wipe", wipe);
            change.set("disks", shell.disks().edit(spares.path("disks"), add, remove));
            consent.requireToWipe(shell, wipe, shell.disks().ids(add));
            spares = shell.api().send("PUT", "/spares", change, present);
        }
        List<String> ids = Shell.texts(spares.path("disks"));
        shell.print(
                spares,
                () -> ids.isEmpty()
                        ? List.of("No spare serves all pools.")
                        : ids.stream().map(shell.disks()::pathOf).toList());
    }

    @Command(name = "discard-move-remains", description = "Frees what a move that was cut short has left in a pool.")
    void discardMoveRemains(
            @Parameters(index = "0", paramLabel = "NAME", description = NAME) String name,
            @Parameters(index = "1", paramLabel = "ID", description = "The virtual disk's id, from \"pool show\".")
                    String id,
            @Mixin Consent consent,
            @Mixin Shell shell) {
        consent.require(
                shell, List.of("This may be the only copy of that virtual disk. It will be lost for good."), name);
        shell.done(
                shell.api().send("DELETE", route(name) + "/move-remains/" + ApiClient.segment(id), null),
                "Discarded it.");
    }

    @Command(name = "replace", description = "Replaces a disk of a pool. One that works is copied, and then released.")
    void replace(
            @Parameters(index = "0", paramLabel = "NAME", description = NAME) String name,
            @Parameters(index = "1", paramLabel = "OLD", description = DiskCommand.DISK) String old,
            @Parameters(index = "2", paramLabel = "NEW", description = DiskCommand.DISK) String replacement,
            @Option(names = "--wipe", description = WIPE) boolean wipe,
            @Mixin Consent consent,
            @Mixin Waiting waiting,
            @Mixin Shell shell) {
        String newId = shell.disks().id(replacement);
        // A member that was away at the pool's import is known by its id alone.
        boolean isMemberId =
                Shell.texts(shell.api().get(route(name)).path("disks")).contains(old);
        var request = Shell.object()
                .put("old", isMemberId ? old : shell.disks().id(old))
                .put("new", newId)
                .put("wipe", wipe);
        consent.requireToWipe(shell, wipe, List.of(newId));
        waiting.finish(
                shell,
                shell.api().send("POST", route(name) + "/replacements", request),
                result -> shell.done(result, replaced(name, old, replacement, result)));
    }

    private static String replaced(String pool, String old, String replacement, JsonNode result) {
        String done = old.equals(replacement)
                ? "%s is in service.".formatted(old)
                : "%s is rebuilt, and has replaced %s.".formatted(replacement, old);
        return result.path("lostBytes").asLong(0) == 0
                ? done
                : "%s Some data is lost; `hotblock pool show %s` lists it.".formatted(done, pool);
    }

    @Command(name = "distrust", description = "Where a pool's disks disagree, rewrites one from the others.")
    int distrust(
            @Parameters(index = "0", paramLabel = "NAME", description = NAME) String name,
            @Parameters(index = "1", paramLabel = "DISK", description = DiskCommand.DISK) String disk,
            @Mixin Consent consent,
            @Mixin Waiting waiting,
            @Mixin Shell shell) {
        var request = Shell.object().put("distrust", shell.disks().id(disk));
        String warning = "The version that %s has of the undecided data will be overwritten, even if it is right.";
        consent.require(shell, List.of(warning.formatted(disk)), name);
        return report(shell, waiting.follow(shell, shell.api().send("POST", route(name) + "/verdicts", request)));
    }

    @Command(name = "accept-older-copies", description = "Opens a pool whose disks are older copies.")
    void acceptOlderCopies(
            @Parameters(paramLabel = "NAME", description = NAME) String name,
            @Mixin Consent consent,
            @Mixin Shell shell) {
        consent.require(shell, List.of("All that hosts wrote since those copies were made will be given up."), name);
        shell.show(shell.api().send("POST", route(name) + "/accept-older-copies", null));
    }

    @Command(
            name = "scrub",
            description = "Reads all of a pool, and repairs it. Exits with 10 if data was wrong or is lost.")
    int scrub(
            @Parameters(paramLabel = "NAME", description = NAME) String name,
            @Mixin Waiting waiting,
            @Mixin Shell shell) {
        return report(
                shell,
                waiting.follow(shell, shell.api().send("POST", route(name) + "/scrubs", null)),
                "mismatchedBytes");
    }

    /** Data that is lost or undecided needs attention, and so does any in the {@code further} figures. */
    private static int report(Shell shell, Optional<JsonNode> result, String... further) {
        result.ifPresent(shell::show);
        boolean isTroubled = Stream.concat(Stream.of("lostBytes", "undecidedBytes"), Stream.of(further))
                .anyMatch(figure ->
                        result.filter(it -> it.path(figure).asLong(0) > 0).isPresent());
        return (isTroubled ? Exit.NEEDS_ATTENTION : Exit.DONE).status();
    }

    @Command(name = "delete", description = "Deletes a pool that has no virtual disks.")
    void delete(@Parameters(paramLabel = "NAME", description = NAME) String name, @Mixin Shell shell) {
        shell.done(shell.api().send("DELETE", route(name), null), "Deleted the pool %s.".formatted(name));
    }

    static String route(String name) {
        return "/pools/" + ApiClient.segment(name);
    }
}
