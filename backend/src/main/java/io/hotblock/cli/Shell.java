package io.hotblock.cli;

import io.hotblock.cli.client.ApiClient;
import io.hotblock.cli.client.ApiFailure;
import io.hotblock.cli.client.ConnectionOptions;
import io.hotblock.cli.client.Exit;
import io.hotblock.cli.client.TerminalText;
import java.io.PrintWriter;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.core.util.DefaultIndenter;
import tools.jackson.core.util.DefaultPrettyPrinter;
import tools.jackson.core.util.Separators;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** What the REST commands share: the client, and output for people or, with {@code --json}, for programs. */
@Command(sortOptions = false, sortSynopsis = false, abbreviateSynopsis = true, usageHelpWidth = 100)
final class Shell {
    static final int MAX_BODY_BYTES = 1 << 20;

    @Spec(Spec.Target.MIXEE)
    CommandSpec spec;

    @Option(names = "--json", order = 99, description = "Prints the API's JSON.")
    boolean json;

    @Mixin
    ConnectionOptions connection;

    private @Nullable ApiClient api;
    private @Nullable DiskArguments disks;

    static ObjectNode object() {
        return JsonNodeFactory.instance.objectNode();
    }

    static ArrayNode array(List<String> texts) {
        ArrayNode array = JsonNodeFactory.instance.arrayNode();
        texts.forEach(array::add);
        return array;
    }

    static ArrayNode filter(JsonNode rows, Predicate<JsonNode> wanted) {
        return JsonNodeFactory.instance
                .arrayNode()
                .addAll(rows.valueStream().filter(wanted).toList());
    }

    static List<String> texts(JsonNode array) {
        return array.valueStream().map(JsonNode::asString).toList();
    }

    static ApiFailure misuse(String message) {
        return new ApiFailure(Exit.MISUSED, message);
    }

    /** In printable ASCII, whatever its strings hold and whatever the locale. */
    static String toJson(JsonNode node) {
        var layout = new DefaultPrettyPrinter(Separators.createDefaultInstance()
                        .withObjectNameValueSpacing(Separators.Spacing.AFTER)
                        .withObjectEmptySeparator("")
                        .withArrayEmptySeparator(""))
                .withArrayIndenter(DefaultIndenter.SYSTEM_LINEFEED_INSTANCE);
        return JsonMapper.shared()
                .writer()
                .with(layout)
                .with(JsonWriteFeature.ESCAPE_NON_ASCII)
                .writeValueAsString(node)
                .replace("\177", "\\u007F");
    }

    ApiClient api() {
        if (api == null) {
            api = connection.open();
        }
        return api;
    }

    DiskArguments disks() {
        if (disks == null) {
            disks = new DiskArguments(api().get("/disks"), !connection.hasUrl());
        }
        return disks;
    }

    TerminalFormats formats() {
        return new TerminalFormats(id -> disks().pathOf(id));
    }

    /** Prints {@code reply} as JSON, or else the lines, which may hold any text. */
    void print(JsonNode reply, Supplier<List<String>> lines) {
        PrintWriter out = spec.commandLine().getOut();
        if (!json) {
            lines.get().forEach(line -> out.println(TerminalText.safe(line)));
        } else if (!reply.isMissingNode()) {
            out.println(toJson(reply));
        }
        out.flush();
    }

    void done(JsonNode reply, String message) {
        print(reply, () -> List.of(message));
    }

    void show(JsonNode reply) {
        print(reply, () -> Layout.details(reply, formats()));
    }

    void list(JsonNode rows, String ifNone, Layout.Column... columns) {
        print(rows, () -> rows.isEmpty() ? List.of(ifNone) : Layout.table(rows, formats(), List.of(columns)));
    }

    /** For the person at the terminal, and so not on standard output. */
    void tell(String message) {
        err().println(TerminalText.safe(message));
    }

    PrintWriter err() {
        return spec.commandLine().getErr();
    }
}
