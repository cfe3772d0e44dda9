package io.hotblock.cli;

import io.hotblock.cli.client.ApiClient;
import io.hotblock.cli.client.ApiClient.Tagged;
import io.hotblock.cli.client.UserFiles;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

@Command(name = "peer", description = "Other appliances, which replicas are sent to.")
final class PeerCommand {
    private static final String NAME = "The peer.";
    private static final String TOKEN = "Holds a token of the peer; - is standard input.";
    private static final int MAX_CERTIFICATE_BYTES = 32 << 10;

    static final class Trust {
        @Option(names = "--fingerprint", paramLabel = "SHA256", description = "That of the peer's certificate.")
        @Nullable
        String fingerprint;

        @Option(names = "--certificate-file", paramLabel = "FILE", description = "Or the certificate itself, in PEM.")
        @Nullable
        Path file;

        @Nullable
        String certificate() {
            if (file != null && fingerprint != null) {
                throw Shell.misuse("Give --fingerprint or --certificate-file, not both.");
            }
            return file == null ? fingerprint : UserFiles.text(file, "certificate", MAX_CERTIFICATE_BYTES);
        }
    }

    @Command(name = "list", description = "Lists the peers.")
    void list(@Mixin Shell shell) {
        shell.list(
                shell.api().get("/peers"),
                "There are no peers.",
                Layout.column("PEER", "name"),
                Layout.column("URL", "url"),
                Layout.column("VIRTUAL DISKS", "virtualDisks"));
    }

    @Command(name = "show", description = "Shows a peer, with its pinned fingerprint.")
    void show(@Parameters(paramLabel = "NAME", description = NAME) String name, @Mixin Shell shell) {
        shell.show(shell.api().get(route(name)));
    }

    @Command(name = "add", description = "Adds a peer. Without its certificate, this says which one it shows.")
    void add(
            @Parameters(index = "0", paramLabel = "NAME", description = NAME) String name,
            @Parameters(index = "1", paramLabel = "URL", description = "The address of its console.") String url,
            @Option(names = "--peer-token-file", paramLabel = "FILE", required = true, description = TOKEN) Path token,
            @Mixin Trust trust,
            @Mixin Shell shell) {
        ObjectNode request = Shell.object()
                .put("name", name)
                .put("url", url)
                .put("token", UserFiles.secret(token, "token"))
                .put("certificate", trust.certificate());
        shell.done(shell.api().send("POST", "/peers", request), "Added the peer %s.".formatted(name));
    }

    @Command(name = "set", description = "Changes a peer's address, token or certificate.")
    void set(
            @Parameters(paramLabel = "NAME", description = NAME) String name,
            @Option(names = "--peer-url", paramLabel = "URL", description = "It needs the token again.") @Nullable
                    String url,
            @Option(names = "--peer-token-file", paramLabel = "FILE", description = TOKEN) @Nullable Path token,
            @Mixin Trust trust,
            @Mixin Shell shell) {
        Tagged peer = shell.api().getTagged(route(name));
        ObjectNode change = Shell.object()
                .put("url", url)
                .put("token", token == null ? null : UserFiles.secret(token, "token"))
                .put("certificate", trust.certificate());
        shell.show(shell.api().send("PATCH", route(name), change, peer));
    }

    @Command(name = "test", description = "Contacts a peer, and lists its pools.")
    void test(@Parameters(paramLabel = "NAME", description = NAME) String name, @Mixin Shell shell) {
        shell.show(shell.api().send("POST", route(name) + "/test", null));
    }

    @Command(name = "delete", description = "Deletes a peer that nothing is replicated to.")
    void delete(@Parameters(paramLabel = "NAME", description = NAME) String name, @Mixin Shell shell) {
        shell.done(shell.api().send("DELETE", route(name), null), "Deleted the peer %s.".formatted(name));
    }

    @Command(
            name = "token",
            description = "Prints a new token with which another appliance can only send replicas here.")
    void token(
            @Parameters(paramLabel = "NAME", description = "The token's name: one for each source.") String name,
            @Mixin Shell shell) {
        JsonNode token = shell.api()
                .send("POST", "/tokens", Shell.object().put("name", name).put("role", "replication"));
        shell.done(token, token.path("secret").asString());
    }

    @Command(name = "fingerprint", description = "Prints the fingerprint of this appliance's own certificate.")
    void fingerprint(@Mixin Shell shell) {
        JsonNode certificate = shell.api().get("/tls-certificate");
        shell.done(certificate, certificate.path("sha256").asString());
    }

    private static String route(String name) {
        return "/peers/" + ApiClient.segment(name);
    }
}
