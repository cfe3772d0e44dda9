package io.hotblock.cli;

import io.hotblock.cli.client.ApiClient;
import io.hotblock.cli.client.ApiClient.Tagged;
import io.hotblock.platform.text.Wording;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

@Command(name = "snapshot", description = "Takes, schedules, locks, clones and deletes snapshots, and rolls back.")
final class SnapshotCommand {
    private static final String LABEL = "NAME@SNAPSHOT";
    private static final String SNAPSHOT = "The virtual disk and its snapshot.";

    private record Named(String virtualDisk, String snapshot) {
        static Named of(String text) {
            String[] parts = text.split("@", -1);
            if (parts.length != 2 || parts[0].isEmpty() || parts[1].isEmpty()) {
                throw Shell.misuse("Name a snapshot as %s, such as vm1@before-upgrade.".formatted(LABEL));
            }
            return new Named(parts[0], parts[1]);
        }

        String route() {
            return VirtualDiskCommand.route(virtualDisk) + "/snapshots/" + ApiClient.segment(snapshot);
        }
    }

    static final class LockEnd {
        @Option(names = "--days", paramLabel = "DAYS", description = "For so many days from now.")
        int days;

        @Option(names = "--until", paramLabel = "TIME", description = "Such as 2030-12-31T18:00:00Z.")
        @Nullable
        Instant until;
    }

    @Command(name = "list", description = "Lists a virtual disk's snapshots, oldest first.")
    void list(@Parameters(paramLabel = "NAME", description = VirtualDiskCommand.NAME) String name, @Mixin Shell shell) {
        shell.list(
                shell.api().get(VirtualDiskCommand.route(name) + "/snapshots"),
                "%s has no snapshots.".formatted(name),
                Layout.column("SNAPSHOT", "name"),
                Layout.column("TAKEN", "createdAt"),
                Layout.column("KIND", "kind"),
                Layout.computed("STATE", SnapshotCommand::stateOf),
                Layout.column("UNIQUE", "uniqueBytes"),
                Layout.column("LOCKED UNTIL", "lockedUntil"),
                Layout.column("CLONES", "clones"));
    }

    @Command(name = "create", description = "Takes a snapshot of one virtual disk, or of several at one instant.")
    void create(
            @Parameters(paramLabel = "NAME", arity = "1..*", description = "The virtual disks.") List<String> names,
            @Option(names = "--name", paramLabel = "SNAPSHOT", description = "Its name; else one with the time.")
                    @Nullable
                    String snapshot,
            @Mixin Shell shell) {
        ObjectNode request = Shell.object().put("name", snapshot);
        request.set("virtualDisks", Shell.array(names));
        JsonNode taken = shell.api().send("POST", "/snapshots", request);
        shell.print(
                taken,
                () -> taken.valueStream()
                        .map(each -> "Took %s@%s."
                                .formatted(
                                        each.path("virtualDisk").asString(),
                                        each.path("name").asString()))
                        .toList());
    }

    @Command(name = "delete", description = "Deletes a snapshot. Its clones stay whole.")
    void delete(
            @Parameters(paramLabel = LABEL, description = SNAPSHOT) String name,
            @Mixin Consent consent,
            @Mixin Shell shell) {
        Named named = Named.of(name);
        Tagged snapshot = shell.api().getTagged(named.route());
        if (!snapshot.json().path("locked").asBoolean()) {
            consent.require(
                    shell,
                    List.of("This deletes %s, of %s, for good.".formatted(name, takenAt(snapshot))),
                    named.snapshot());
        }
        shell.done(
                shell.api().send("DELETE", named.route(), null, snapshot), "Deleted the snapshot %s.".formatted(name));
    }

    @Command(name = "lock", description = "Keeps anyone from deleting a snapshot, for --days or --until a time.")
    void lock(
            @Parameters(paramLabel = LABEL, description = SNAPSHOT) String name,
            @ArgGroup(multiplicity = "1") LockEnd end,
            @Mixin Consent consent,
            @Mixin Shell shell) {
        Named named = Named.of(name);
        Tagged snapshot = shell.api().getTagged(named.route());
        Instant until = end.until != null
                ? end.until
                : Instant.now().truncatedTo(ChronoUnit.SECONDS).plus(Duration.ofDays(end.days));
        consent.require(
                shell,
                List.of("Until %s nobody can delete %s, its virtual disk or its pool. That cannot be undone."
                        .formatted(until, name)),
                named.snapshot());
        JsonNode locked =
                shell.api().send("PATCH", named.route(), Shell.object().put("lockedUntil", until.toString()), snapshot);
        shell.done(locked, "%s is locked until %s.".formatted(name, until));
    }

    @Command(
            name = "rollback",
            description = "Returns a virtual disk to a snapshot. Its present state is kept as another.")
    void rollBack(
            @Parameters(paramLabel = LABEL, description = SNAPSHOT) String name,
            @Mixin Consent consent,
            @Mixin Waiting waiting,
            @Mixin Shell shell) {
        Named named = Named.of(name);
        Tagged snapshot = shell.api().getTagged(named.route());
        consent.require(
                shell,
                List.of("%s goes offline, and comes back as it was at %s."
                        .formatted(named.virtualDisk(), takenAt(snapshot))),
                named.virtualDisk());
        waiting.finish(shell, shell.api().send("POST", named.route() + "/rollback", null, snapshot), result -> {
            String kept = result.hasNonNull("keptAs")
                    ? " What it held is kept as %s@%s."
                            .formatted(
                                    named.virtualDisk(), result.path("keptAs").asString())
                    : "";
            shell.done(result, "Rolled back to %s.%s".formatted(name, kept));
        });
    }

    @Command(name = "clone", description = "Makes a virtual disk that begins as a snapshot, and shares its space.")
    void makeClone(
            @Parameters(index = "0", paramLabel = LABEL, description = SNAPSHOT) String name,
            @Parameters(index = "1", paramLabel = "NEW", description = "The clone's name.") String cloneName,
            @Option(
                            names = "--size",
                            paramLabel = "SIZE",
                            converter = ByteSize.class,
                            description = "If larger than the snapshot.")
                    @Nullable
                    Long sizeBytes,
            @Option(names = "--no-thin", description = "The pool keeps all of its size for it.") boolean thick,
            @Option(names = "--skip-default-cache", description = VirtualDiskCommand.SKIP_DEFAULT_CACHE)
                    boolean skipDefaultCache,
            @Mixin Shell shell) {
        Named named = Named.of(name);
        ObjectNode request = Shell.object()
                .put("name", cloneName)
                .put("sizeBytes", sizeBytes)
                .put("thin", !thick)
                .put("skipDefaultCache", skipDefaultCache);
        request.putObject("cloneOf").put("virtualDisk", named.virtualDisk()).put("snapshot", named.snapshot());
        JsonNode made = shell.api().send("POST", "/virtual-disks", request);
        shell.done(
                made,
                "Made the virtual disk %s, of %s, from %s."
                        .formatted(cloneName, TerminalFormats.size(made, "sizeBytes"), name));
        VirtualDiskCommand.tellIfUncached(shell, made);
    }

    @Command(name = "changes", description = "Lists the ranges in which a snapshot differs from another, in bytes.")
    void changes(
            @Parameters(paramLabel = LABEL, description = SNAPSHOT) String name,
            @Option(
                            names = "--since",
                            paramLabel = "SNAPSHOT",
                            description = "The other one; else it lists what holds data.")
                    @Nullable
                    String since,
            @Mixin Shell shell) {
        String route = Named.of(name).route() + "/changes?limit=10000"
                + (since == null ? "" : "&since=" + ApiClient.segment(since));
        ArrayNode ranges = JsonNodeFactory.instance.arrayNode();
        shell.api().getPages(route, page -> page.forEach(ranges::add));
        shell.list(
                ranges,
                since == null ? "It holds no data." : "Nothing has changed.",
                Layout.computed("OFFSET", range -> range.path("offsetBytes").asString()),
                Layout.computed("LENGTH", range -> range.path("lengthBytes").asString()));
    }

    @Command(name = "schedule", description = "Shows a virtual disk's schedule, or changes what the flags name.")
    void schedule(
            @Parameters(paramLabel = "NAME", description = VirtualDiskCommand.NAME) String name,
            @Option(names = "--every-minutes", paramLabel = "MINUTES", description = "How often to take one.") @Nullable
                    Integer everyMinutes,
            @Mixin KeepFlags keep,
            @Option(names = "--remove", description = "Ends the schedule. Its snapshots stay.") boolean remove,
            @Mixin Shell shell) {
        String route = VirtualDiskCommand.route(name) + "/snapshot-schedule";
        boolean changes = everyMinutes != null || !keep.applyTo(Shell.object()).isEmpty();
        if (remove && changes) {
            throw Shell.misuse("--remove goes with no other setting.");
        } else if (remove) {
            shell.done(shell.api().send("DELETE", route, null), "%s has no schedule now.".formatted(name));
        } else if (!changes) {
            shell.show(shell.api().get(route));
        } else {
            Tagged present = VirtualDiskCommand.readPart(shell, name, route);
            ObjectNode request = present.exists()
                    ? present.json().asObject().deepCopy().retain("everyMinutes", "keep")
                    : Shell.object();
            if (everyMinutes != null) {
                request.put("everyMinutes", everyMinutes);
            }
            request.withObjectProperty("keep");
            shell.show(shell.api().send("PUT", route, keep.applyTo(request), present));
        }
    }

    private static String stateOf(JsonNode snapshot) {
        if (snapshot.path("hasLoss").asBoolean()) {
            return "has loss";
        }
        return snapshot.path("pending").asBoolean() ? "pending" : "written";
    }

    private static String takenAt(Tagged snapshot) {
        return Wording.time(Instant.parse(snapshot.json().path("createdAt").asString()));
    }
}
