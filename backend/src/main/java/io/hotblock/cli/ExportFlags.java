package io.hotblock.cli;

import io.hotblock.cli.client.UserFiles;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** An export's settings as flags. One that is not given keeps its value. */
final class ExportFlags {
    private static final List<String> SETTINGS = List.of(
            "protocols", "allow", "readOnly", "requireTls", "durableWrites", "initiators", "chap", "mutualChap");

    @Option(names = "--protocol", paramLabel = "iscsi|nbd", split = ",", description = "A new export needs this.")
    @Nullable
    List<String> protocols;

    @Option(
            names = "--allow",
            paramLabel = "CIDR",
            split = ",",
            description = "All the networks that may connect. A new export needs this.")
    @Nullable
    List<String> allow;

    @Option(names = "--also-allow", paramLabel = "CIDR", split = ",", description = "Adds to those networks.")
    @Nullable
    List<String> alsoAllow;

    @Option(names = "--read-only", negatable = true, description = "Hosts cannot write.")
    @Nullable
    Boolean readOnly;

    @Option(names = "--require-tls", negatable = true, description = "NBD hosts must use TLS.")
    @Nullable
    Boolean requireTls;

    @Option(
            names = "--durable-writes",
            paramLabel = "iscsi|nbd|none",
            split = ",",
            description = "The protocols whose every write is durable: all, unless you name some.")
    @Nullable
    List<String> durableWrites;

    @Option(
            names = "--initiator",
            paramLabel = "NAME|any",
            split = ",",
            description = "All the iSCSI initiators that may log in. Not beside NBD.")
    @Nullable
    List<String> initiators;

    @Option(names = "--chap-user", paramLabel = "USER", description = "What hosts must log in as. Not beside NBD.")
    @Nullable
    String chapUser;

    @Option(names = "--chap-secret-file", paramLabel = "FILE", description = "Holds its secret; - is standard input.")
    @Nullable
    Path chapSecret;

    @Option(names = "--mutual-chap-user", paramLabel = "USER", description = "What the appliance answers as.")
    @Nullable
    String mutualUser;

    @Option(names = "--mutual-chap-secret-file", paramLabel = "FILE", description = "Holds its secret.")
    @Nullable
    Path mutualSecret;

    @Option(names = "--no-chap", description = "Turns CHAP off, both ways.")
    boolean noChap;

    @Option(names = "--no-mutual-chap", description = "Turns mutual CHAP off.")
    boolean noMutual;

    /** The body of a PUT. {@code present} is a missing node for a new export. */
    ObjectNode over(JsonNode present) {
        if (present.isMissingNode() && (protocols == null || (allow == null && alsoAllow == null))) {
            throw Shell.misuse(
                    "A new export needs --protocol and --allow, such as --protocol iscsi --allow 10.0.0.0/24.");
        }
        ObjectNode request =
                present instanceof ObjectNode object ? object.deepCopy().retain(SETTINGS) : Shell.object();
        setList(request, "protocols", protocols, null);
        makeAddedProtocolsDurable(present, request);
        setList(request, "allow", allow, null);
        setList(request, "durableWrites", durableWrites, "none");
        setList(request, "initiators", initiators, "any");
        if (alsoAllow != null) {
            alsoAllow.forEach(request.withArrayProperty("allow")::add);
        }
        Optional.ofNullable(readOnly).ifPresent(value -> request.put("readOnly", value));
        Optional.ofNullable(requireTls).ifPresent(value -> request.put("requireTls", value));
        setAccount(request, "chap", noChap, chapUser, chapSecret);
        setAccount(request, "mutualChap", noChap || noMutual, mutualUser, mutualSecret);
        return request;
    }

    /** Leaving a protocol out of durable writes is a choice that was not made for one that the export lacked. */
    private static void makeAddedProtocolsDurable(JsonNode present, ObjectNode request) {
        if (request.get("durableWrites") instanceof ArrayNode durable) {
            request.path("protocols")
                    .valueStream()
                    .filter(protocol -> present.path("protocols").valueStream().noneMatch(protocol::equals))
                    .forEach(durable::add);
        }
    }

    /** The word {@code empty}, alone, stands for an empty list. */
    private static void setList(
            ObjectNode request, String field, @Nullable List<String> given, @Nullable String empty) {
        if (given != null) {
            boolean none = given.size() == 1 && given.get(0).equals(empty);
            request.set(
                    field,
                    Shell.array(
                            none ? List.of() : given.stream().map(String::strip).toList()));
        }
    }

    private static void setAccount(
            ObjectNode request, String field, boolean off, @Nullable String user, @Nullable Path secret) {
        boolean given = user != null || secret != null;
        if (off && given) {
            throw Shell.misuse("CHAP cannot be both set and turned off.");
        } else if (off) {
            request.remove(field);
        } else if (given) {
            ObjectNode account = request.withObjectProperty(field);
            Optional.ofNullable(user).ifPresent(name -> account.put("user", name));
            Optional.ofNullable(secret).ifPresent(file -> account.put("secret", UserFiles.secret(file, "CHAP secret")));
        }
    }
}
