package io.hotblock.cli;

import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "snapshot", description = "Takes, schedules, locks, clones and deletes snapshots, and rolls back.")
final class SnapshotCommand {
    @Command(name = "list", description = "Lists a virtual disk's snapshots, oldest first.")
    void list(@Parameters(paramLabel = "NAME", description = VirtualDiskCommand.NAME) String name, @Mixin Shell shell) {
        shell.list(
                shell.api().get(VirtualDiskCommand.route(name) + "/snapshots"),
                "%s has no snapshots.".formatted(name),
                Layout.column("SNAPSHOT", "name"),
                Layout.column("TAKEN", "createdAt"),
                Layout.column("KIND", "kind"),
                Layout.column("UNIQUE", "uniqueBytes"),
                Layout.column("LOCKED UNTIL", "lockedUntil"),
                Layout.column("CLONES", "clones"));
    }
}
