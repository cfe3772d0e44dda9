package io.hotblock.cli;

import io.hotblock.cli.client.Exit;
import io.hotblock.cli.client.TerminalText;
import io.hotblock.engine.Command.InspectDisk;
import io.hotblock.engine.Command.InspectPool;
import io.hotblock.engine.EngineException;
import io.hotblock.engine.OfflineEngine;
import io.hotblock.engine.Reply.Inspection;
import io.hotblock.engine.Reply.MapReport;
import io.hotblock.platform.problem.CommandFailure;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

@Command(
        name = "inspect",
        description = "Shows a disk's label and, for a cache's SSD, its journal, or verifies a stopped pool's map. "
                + "It only reads, and needs no appliance.")
final class InspectCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Parameters(
            arity = "1..*",
            paramLabel = "DISK",
            description = "A block device, a file, or an adopted disk's state file.")
    List<Path> disks;

    @Option(
            names = "--verify",
            description = "Checks the map of the stopped pool on these disks. Exits with 10 if it has faults.")
    boolean verify;

    @Option(names = "--json", description = "Prints all that was read, as JSON.")
    boolean json;

    @Override
    public Integer call() {
        if (verify) {
            return verifyPool().status();
        }
        if (disks.size() > 1) {
            throw new ParameterException(spec.commandLine(), "Name one disk, or add --verify.");
        }
        show(disks.get(0));
        return Exit.DONE.status();
    }

    private Exit verifyPool() {
        JsonNode reply = ask(new InspectPool(
                disks.stream().map(disk -> disk.toAbsolutePath().toString()).toList()));
        MapReport report = OfflineEngine.mapReport(reply);
        print(reply, () -> VerificationReport.of(report));
        return report.faults().isEmpty() ? Exit.DONE : Exit.NEEDS_ATTENTION;
    }

    private void show(Path disk) {
        JsonNode reply = ask(new InspectDisk(disk.toAbsolutePath().toString(), true));
        Inspection inspection = OfflineEngine.inspection(reply);
        if (inspection.label() == null) {
            throw failure(disk + " has no Hotblock label. An adopted disk has none: inspect its SSDs or state file.");
        }
        print(reply, () -> InspectionReport.of(disk.toString(), inspection));
        if (inspection.journalError() != null) {
            throw failure("The journal cannot be read: " + inspection.journalError());
        }
    }

    private void print(JsonNode reply, Supplier<List<String>> lines) {
        PrintWriter out = spec.commandLine().getOut();
        if (json) {
            out.println(JsonMapper.shared()
                    .writerWithDefaultPrettyPrinter()
                    .with(JsonWriteFeature.ESCAPE_NON_ASCII)
                    .writeValueAsString(reply));
        } else {
            lines.get().forEach(out::println);
        }
        out.flush();
    }

    private static JsonNode ask(io.hotblock.engine.Command command) {
        try {
            return OfflineEngine.run(command);
        } catch (EngineException e) {
            throw failure(e.detail());
        }
    }

    private static CommandFailure failure(String message) {
        return new CommandFailure(TerminalText.safe(message));
    }
}
