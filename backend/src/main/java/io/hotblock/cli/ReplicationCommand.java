package io.hotblock.cli;

import io.hotblock.cli.client.ApiClient.Tagged;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

@Command(
        name = "replication",
        description = "Keeps replicas of virtual disks on peers, and promotes those that are here.")
final class ReplicationCommand {
    private static final String NAME = VirtualDiskCommand.NAME;

    @Command(name = "list", description = "Lists the virtual disks that are replicated to peers.")
    void list(@Mixin Shell shell) {
        shell.list(
                shell.api().get("/replications"),
                "Nothing is replicated.",
                Layout.column("VIRTUAL DISK", "virtualDisk"),
                Layout.column("PEER", "peer"),
                Layout.state(),
                Layout.column("LAG", "lagSeconds"),
                Layout.column("NEXT RUN", "nextRunAt"));
    }

    @Command(name = "show", description = "Shows a virtual disk's replication.")
    void show(@Parameters(paramLabel = "NAME", description = NAME) String name, @Mixin Shell shell) {
        shell.show(shell.api().get(route(name)));
    }

    @Command(name = "set", description = "Replicates a virtual disk, or changes the named settings of that.")
    void set(
            @Parameters(paramLabel = "NAME", description = NAME) String name,
            @Option(names = "--peer", paramLabel = "PEER", description = "Where the replica is.") @Nullable String peer,
            @Option(names = "--pool", paramLabel = "POOL", description = "The peer's pool for it.") @Nullable
                    String pool,
            @Option(names = "--every-minutes", paramLabel = "MINUTES", description = "0 runs only on request.")
                    @Nullable
                    Integer everyMinutes,
            @Option(
                            names = "--rate",
                            paramLabel = "SIZE",
                            converter = ByteSize.class,
                            description = "The most to send in a second; 0 for no limit.")
                    @Nullable
                    Long rate,
            @Mixin KeepFlags keep,
            @Mixin Shell shell) {
        Tagged present = VirtualDiskCommand.readPart(shell, name, route(name));
        ObjectNode request = present.exists()
                ? present.json().deepCopy().asObject().retain("peer", "pool", "everyMinutes", "bytesPerSecond", "keep")
                : Shell.object();
        if (peer != null) {
            request.put("peer", peer);
        }
        if (pool != null) {
            request.put("pool", pool);
        }
        if (everyMinutes != null) {
            request.put("everyMinutes", everyMinutes == 0 ? null : everyMinutes);
        }
        if (rate != null) {
            request.put("bytesPerSecond", rate == 0 ? null : rate);
        }
        shell.show(shell.api().send("PUT", route(name), keep.applyTo(request), present));
    }

    @Command(name = "run", description = "Brings the replica up to date.")
    void run(
            @Parameters(paramLabel = "NAME", description = NAME) String name,
            @Option(names = "--full", description = "Sends everything, whatever the replica has.") boolean full,
            @Mixin Waiting waiting,
            @Mixin Shell shell) {
        JsonNode job =
                shell.api().send("POST", route(name) + "/runs", Shell.object().put("full", full));
        waiting.finish(
                shell,
                job,
                result -> shell.done(
                        result,
                        "The replica has %s; %s were sent."
                                .formatted(
                                        result.path("snapshot").asString(),
                                        TerminalFormats.size(result, "sentBytes"))));
    }

    @Command(name = "delete", description = "Stops replicating a virtual disk. The replica stays.")
    void delete(@Parameters(paramLabel = "NAME", description = NAME) String name, @Mixin Shell shell) {
        shell.done(shell.api().send("DELETE", route(name), null), "%s is no longer replicated.".formatted(name));
    }

    @Command(name = "replicas", description = "Lists the replicas that other appliances keep here.")
    void replicas(@Mixin Shell shell) {
        shell.list(
                shell.api().get("/replicas"),
                "There are no replicas here.",
                Layout.column("VIRTUAL DISK", "virtualDisk"),
                Layout.column("SOURCE", "sourceAddress"),
                Layout.column("SNAPSHOT", "snapshot"),
                Layout.column("LAG", "lagSeconds"),
                Layout.column("RECEIVING", "receivingProgress"));
    }

    @Command(name = "keep", description = "Changes which snapshots a replica here keeps.")
    void keep(
            @Parameters(paramLabel = "NAME", description = NAME) String name,
            @Mixin KeepFlags keep,
            @Mixin Shell shell) {
        String route = VirtualDiskCommand.route(name) + "/replica";
        Tagged replica = shell.api().getTagged(route);
        shell.show(shell.api()
                .send(
                        "PATCH",
                        route,
                        keep.applyTo(replica.json().deepCopy().asObject().retain("keep")),
                        replica));
    }

    @Command(name = "promote", description = "Makes a replica writable, as of its newest snapshot.")
    void promote(
            @Parameters(paramLabel = "NAME", description = NAME) String name,
            @Mixin Waiting waiting,
            @Mixin Shell shell) {
        JsonNode job = shell.api().send("POST", VirtualDiskCommand.route(name) + "/promotion", null);
        waiting.finish(
                shell,
                job,
                result -> shell.done(
                        result,
                        "%s is writable, as of %s."
                                .formatted(name, result.path("snapshot").asString())));
    }

    @Command(name = "demote", description = "Makes a virtual disk a replica again. A snapshot keeps what it holds.")
    void demote(
            @Parameters(paramLabel = "NAME", description = NAME) String name,
            @Mixin Waiting waiting,
            @Mixin Shell shell) {
        JsonNode job = shell.api().send("POST", VirtualDiskCommand.route(name) + "/demotion", null);
        waiting.finish(
                shell,
                job,
                result -> shell.done(result, "%s is a replica, and awaits a run of its source.".formatted(name)));
    }

    private static String route(String name) {
        return VirtualDiskCommand.route(name) + "/replication";
    }
}
