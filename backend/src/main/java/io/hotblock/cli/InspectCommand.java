package io.hotblock.cli;

import io.hotblock.client.TerminalText;
import io.hotblock.engine.Command.InspectDisk;
import io.hotblock.engine.EngineException;
import io.hotblock.engine.Inspection;
import io.hotblock.engine.OfflineEngine;
import io.hotblock.problem.CommandFailure;
import java.io.PrintWriter;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

@Command(
        name = "inspect",
        description =
                "Shows a disk's label and, for a cache's SSD, its journal. It only reads, and needs no appliance.")
final class InspectCommand implements Runnable {
    @Spec
    CommandSpec spec;

    @Parameters(paramLabel = "DISK", description = "A block device, a file, or an adopted disk's state file.")
    Path disk;

    @Option(names = "--json", description = "Prints all that was read, as JSON.")
    boolean json;

    @Override
    public void run() {
        JsonNode reply;
        try {
            reply = OfflineEngine.run(new InspectDisk(disk.toAbsolutePath().toString(), true));
        } catch (EngineException e) {
            throw failure(e.detail());
        }
        Inspection inspection = Inspection.of(reply);
        if (inspection.label() == null) {
            throw failure(disk + " has no Hotblock label. An adopted disk has none: inspect its SSDs or state file.");
        }
        PrintWriter out = spec.commandLine().getOut();
        if (json) {
            out.println(JsonMapper.shared()
                    .writerWithDefaultPrettyPrinter()
                    .with(JsonWriteFeature.ESCAPE_NON_ASCII)
                    .writeValueAsString(reply));
        } else {
            InspectionReport.of(disk.toString(), inspection).forEach(out::println);
        }
        out.flush();
        if (inspection.journalError() != null) {
            throw failure("The journal cannot be read: " + inspection.journalError());
        }
    }

    private static CommandFailure failure(String message) {
        return new CommandFailure(TerminalText.safe(message));
    }
}
