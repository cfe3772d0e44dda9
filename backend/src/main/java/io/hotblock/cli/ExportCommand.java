package io.hotblock.cli;

import io.hotblock.cli.client.ApiClient.Tagged;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(name = "export", description = "Lets hosts use virtual disks, over iSCSI or NBD.")
final class ExportCommand {
    private static final String NAME = VirtualDiskCommand.NAME;

    @Command(name = "list", description = "Lists the exports.")
    void list(@Mixin Shell shell) {
        shell.list(
                shell.api().get("/exports"),
                "Nothing is exported.",
                Layout.column("VIRTUAL DISK", "virtualDisk"),
                Layout.column("PROTOCOLS", "protocols"),
                Layout.column("READ-ONLY", "readOnly"),
                Layout.computed(
                        "CHAP",
                        export -> export.at("/chap/user").asString(TerminalFormats.NOTHING)
                                + (export.path("secretNeeded").asBoolean(false) ? " (secret needed)" : "")),
                Layout.column("ALLOW", "allow"));
    }

    @Command(name = "show", description = "Shows an export, with the URLs for hosts.")
    void show(@Parameters(paramLabel = "NAME", description = NAME) String name, @Mixin Shell shell) {
        shell.show(shell.api().get(route(name)));
    }

    @Command(name = "hosts", description = "Lists the hosts that are connected.")
    void hosts(@Parameters(paramLabel = "NAME", description = NAME) String name, @Mixin Shell shell) {
        shell.list(
                connections(shell, name),
                "No host is connected.",
                Layout.column("ADDRESS", "address"),
                Layout.column("PROTOCOL", "protocol"),
                Layout.column("SINCE", "connectedAt"),
                Layout.column("TLS", "encrypted"),
                Layout.column("READ", "readBytes"),
                Layout.column("WRITTEN", "writtenBytes"),
                Layout.column("STALLED SINCE", "stalledSince"),
                Layout.column("INITIATOR", "initiator"));
    }

    @Command(name = "set", description = "Exports a virtual disk, or changes the named settings of its export.")
    void set(
            @Parameters(paramLabel = "NAME", description = NAME) String name,
            @Mixin ExportFlags flags,
            @Mixin Shell shell) {
        Tagged export = VirtualDiskCommand.readPart(shell, name, route(name));
        JsonNode request = flags.over(export.json());
        JsonNode saved = shell.api().send("PUT", route(name), request, export);
        shell.show(saved);
        List<String> networks = Shell.texts(saved.path("allow"));
        Shell.texts(request.path("allow")).stream()
                .filter(given -> given.contains("/") && !given.endsWith("/128") && !networks.contains(given))
                .forEach(given -> shell.tell(
                        "%s lets in its whole network. For one host, leave out the prefix.".formatted(given)));
    }

    @Command(name = "delete", description = "Stops exporting a virtual disk, and disconnects its hosts.")
    void delete(
            @Parameters(paramLabel = "NAME", description = NAME) String name,
            @Mixin Consent consent,
            @Mixin Shell shell) {
        List<String> cutOff = connections(shell, name)
                .valueStream()
                .map(host -> "The host %s is connected, and will lose the disk."
                        .formatted(host.path("address").asString()))
                .distinct()
                .toList();
        if (!cutOff.isEmpty()) {
            consent.require(shell, cutOff, "yes");
        }
        shell.done(shell.api().send("DELETE", route(name), null), "%s is not exported.".formatted(name));
    }

    private static JsonNode connections(Shell shell, String name) {
        return shell.api().get(VirtualDiskCommand.route(name) + "/connections");
    }

    private static String route(String name) {
        return VirtualDiskCommand.route(name) + "/export";
    }
}
