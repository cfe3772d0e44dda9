package io.hotblock.cli;

import io.hotblock.cli.client.ApiFailure;
import java.util.List;
import java.util.Map;
import picocli.CommandLine;

/** The commands that use the REST API. Reading their annotations takes time, so a run loads only those it may need. */
final class ApiCommands {
    private static final List<Map.Entry<String, Class<?>>> ALL = List.of(
            Map.entry("status", StatusCommand.class),
            Map.entry("disk", DiskCommand.class),
            Map.entry("pool", PoolCommand.class),
            Map.entry("virtual-disk", VirtualDiskCommand.class),
            Map.entry("snapshot", SnapshotCommand.class),
            Map.entry("peer", PeerCommand.class),
            Map.entry("replication", ReplicationCommand.class),
            Map.entry("export", ExportCommand.class),
            Map.entry("cache", CacheCommand.class),
            Map.entry("license", LicenseCommand.class),
            Map.entry("job", JobCommand.class),
            Map.entry("alert", AlertCommand.class),
            Map.entry("backup", BackupCommand.class),
            Map.entry("restore", RestoreCommand.class));

    /** The service says what to do; these name the flag or the command for it. */
    private static final Map<String, String> HINTS = Map.of(
            "disk-not-blank", "--wipe overwrites what the disk holds.",
            "license-required", "See \"hotblock license evaluate\" and \"hotblock license install\".",
            "mirror-required", "The flags are --mirror and --accept-unprotected.",
            "not-an-ssd", "If it is one, say so with \"hotblock disk set DISK --media ssd\".",
            "exclusive-required", "See \"hotblock virtual-disk set NAME --exclusive\".",
            "hosts-connected", "See \"hotblock export hosts NAME\" and \"hotblock export delete NAME\".",
            "snapshot-locked", "See \"hotblock snapshot list NAME\".",
            "certificate-unconfirmed",
                    "Compare it with \"hotblock peer fingerprint\" there, and give it as --fingerprint.",
            "no-common-snapshot", "See \"hotblock replication run NAME --full\".",
            "precondition-failed", "Run the command again.");

    private ApiCommands() {}

    /** Adds the one that {@code word} names; for help or a typing mistake, all. */
    static CommandLine addTo(CommandLine hotblock, String word) {
        boolean known = hotblock.getSubcommands().containsKey(word)
                || ALL.stream().anyMatch(command -> command.getKey().equals(word));
        ALL.stream()
                .filter(command -> !known || command.getKey().equals(word))
                .forEach(command -> hotblock.addSubcommand(command.getKey(), command.getValue()));
        return hotblock;
    }

    /** Returns the exit status. */
    static int explain(ApiFailure failure, CommandLine command) {
        String message = failure.getMessage();
        boolean namesFields = failure.code().equals("invalid-request");
        command.getErr().println("hotblock: " + (namesFields ? Flags.inPlaceOfFields(message, command) : message));
        List<String> flags = Flags.namedIn(failure.problem().path("hint").asString(""), command);
        if (HINTS.containsKey(failure.code())) {
            command.getErr().println(HINTS.get(failure.code()));
        } else if (!flags.isEmpty()) {
            command.getErr().println("See " + String.join(" and ", flags) + ".");
        }
        if (failure.problem().isObject() && command.getParseResult().hasMatchedOption("--json")) {
            command.getOut().println(Shell.toJson(failure.problem()));
        }
        return failure.exit().status();
    }
}
