package io.hotblock.cli;

import io.hotblock.caching.replay.IndexMemory;
import io.hotblock.caching.replay.TraceOptions;
import io.hotblock.caching.replay.TraceReplay;
import io.hotblock.cli.client.TerminalText;
import io.hotblock.engine.EngineException;
import io.hotblock.engine.Format.CacheMode;
import io.hotblock.engine.Format.CacheSettings;
import io.hotblock.engine.Format.Geometry;
import io.hotblock.engine.PolicyReplay;
import io.hotblock.platform.problem.CommandFailure;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.nio.file.AccessMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

@Command(
        name = "replay",
        sortOptions = false,
        description = "Runs the cache's own policy over a block trace, with no disks, and shows how it would do.")
final class ReplayCommand implements Runnable {
    private static final List<String> IO_TYPES =
            List.of("adaptive", "database", "file-system", "web-service", "custom");
    private static final String CUSTOM_FLAGS =
            "--block-bytes, --sub-block-bytes, --populate-on-read and --populate-on-write";

    @Spec
    CommandSpec spec;

    @Option(
            names = "--trace",
            required = true,
            paramLabel = "FILE",
            description = "CSV (time_us,op,offset,length), an MSR Cambridge, Alibaba, Tencent or SPC trace, "
                    + "blkparse text or an fio iolog, plain or compressed; - for standard input.")
    Path trace;

    @Option(
            names = "--cache-size",
            required = true,
            paramLabel = "BYTES",
            converter = ByteSize.class,
            description = "From 1 MiB to 4 TiB, such as 500GB or 1.5TiB.")
    Long cacheBytes;

    @Option(
            names = "--io-type",
            paramLabel = "TYPE",
            description = "adaptive (the default), database, file-system, web-service or custom.")
    String ioType = "adaptive";

    @Option(
            names = "--block-bytes",
            paramLabel = "BYTES",
            converter = ByteSize.class,
            description = "For custom: 1, 2 or 4 MiB.")
    Long blockBytes;

    @Option(
            names = "--sub-block-bytes",
            paramLabel = "BYTES",
            converter = ByteSize.class,
            description = "For custom: 4, 8, 16, 32 or 64 KiB.")
    Long subBlockBytes;

    @Option(names = "--populate-on-read", paramLabel = "COUNT", description = "For custom: 0 to 255.")
    Integer populateOnRead;

    @Option(names = "--populate-on-write", paramLabel = "COUNT", description = "For custom: 0 to 255.")
    Integer populateOnWrite;

    @Option(
            names = "--sequential-bypass-bytes",
            paramLabel = "BYTES",
            converter = ByteSize.class,
            description = "Longer sequential runs are not cached. Off by default.")
    Long sequentialBypassBytes;

    @Option(names = "--mode", paramLabel = "MODE", description = "write-through (the default) or write-back.")
    String mode = "write-through";

    @Option(names = "--mirror", description = "For write-back: dirty data is written to two SSDs.")
    boolean mirror;

    @Option(
            names = "--device",
            paramLabel = "NAME",
            description = "Replays only this device of the trace, such as 8,0 or hm_1.")
    String device;

    @Option(
            names = "--device-column",
            paramLabel = "NAME|NUMBER|none",
            description = "The column of a CSV that names devices, if its header does not tell.")
    String deviceColumn;

    @Option(
            names = "--offset-unit",
            paramLabel = "BYTES",
            converter = ByteSize.class,
            description = "What a CSV's offsets count, such as 512 for sectors, if its header does not tell.")
    Long offsetUnitBytes;

    @Option(
            names = "--length-unit",
            paramLabel = "BYTES",
            converter = ByteSize.class,
            description = "The same for its lengths.")
    Long lengthUnitBytes;

    @Option(names = "--advise", description = "Adds the advisor's predictions for other sizes and types.")
    boolean advise;

    @Option(names = "--json", description = "Prints the figures as JSON.")
    boolean json;

    @Override
    public void run() {
        CacheSettings settings = settings();
        if (Stream.of(offsetUnitBytes, lengthUnitBytes).anyMatch(unit -> unit != null && unit < 1)) {
            throw misuse("--offset-unit and --length-unit must be at least 1");
        }
        IndexMemory.check(indexBytes(settings));
        JsonNode report;
        try (var replay = new PolicyReplay(settings, advise)) {
            report = runThrough(replay);
        } catch (EngineException e) {
            throw new CommandFailure("The replay failed: " + e.detail(), e);
        } catch (CommandFailure e) {
            throw new CommandFailure(TerminalText.safe(e.getMessage()), e);
        }
        PrintWriter out = spec.commandLine().getOut();
        if (json) {
            out.println(JsonMapper.shared()
                    .writerWithDefaultPrettyPrinter()
                    .with(JsonWriteFeature.ESCAPE_NON_ASCII)
                    .writeValueAsString(report));
        } else {
            ReplaySummary.of(settings.ioType() + (settings.writesBack() ? ", write-back" : ""), report)
                    .forEach(out::println);
        }
        out.flush();
    }

    private JsonNode runThrough(PolicyReplay replay) {
        boolean piped = trace.toString().equals("-");
        String name = piped ? "standard input" : trace.toString();
        try (InputStream input = piped ? watched(new FileInputStream(FileDescriptor.in), 0) : openFile()) {
            return TraceReplay.run(
                    name, input, new TraceOptions(device, deviceColumn, offsetUnitBytes, lengthUnitBytes), replay);
        } catch (IOException e) {
            throw CommandFailure.cannot("read " + name, e);
        }
    }

    /** {@code Files.newInputStream} seeks, which a named pipe refuses. */
    private InputStream openFile() throws IOException {
        trace.getFileSystem().provider().checkAccess(trace, AccessMode.READ);
        if (Files.isDirectory(trace)) {
            throw new IOException("it is a folder");
        }
        long totalBytes = Files.size(trace);
        return watched(new FileInputStream(trace.toFile()), totalBytes);
    }

    private InputStream watched(InputStream input, long totalBytes) {
        return ProgressBar.standardErrorIsTerminal()
                ? new ProgressBar(input, totalBytes, spec.commandLine().getErr())
                : input;
    }

    /** The engine judges the sizes, and names them as the API does. */
    private long indexBytes(CacheSettings settings) {
        try {
            return IndexMemory.neededBytes(settings);
        } catch (EngineException e) {
            throw misuse(e.detail());
        }
    }

    private CacheSettings settings() {
        String type = ioType.strip().toLowerCase(Locale.ROOT);
        if (!IO_TYPES.contains(type)) {
            throw misuse("--io-type must be one of " + String.join(", ", IO_TYPES));
        }
        long given = Stream.<Number>of(blockBytes, subBlockBytes, populateOnRead, populateOnWrite)
                .filter(Objects::nonNull)
                .count();
        Geometry custom = null;
        if (type.equals("custom")) {
            if (given < 4) {
                throw misuse("--io-type custom needs " + CUSTOM_FLAGS);
            }
            custom = new Geometry(
                    (int) Math.min(blockBytes, Integer.MAX_VALUE),
                    (int) Math.min(subBlockBytes, Integer.MAX_VALUE),
                    threshold("--populate-on-read", populateOnRead),
                    threshold("--populate-on-write", populateOnWrite));
        } else if (given > 0) {
            throw misuse(CUSTOM_FLAGS + " go only with --io-type custom");
        }
        CacheMode cacheMode = switch (mode.strip().toLowerCase(Locale.ROOT)) {
            case "write-through" -> CacheMode.WRITE_THROUGH;
            case "write-back" -> CacheMode.WRITE_BACK;
            default -> throw misuse("--mode must be write-through or write-back");
        };
        return new CacheSettings(
                type, custom, cacheBytes, sequentialBypassBytes, cacheMode, mirror, null, null, null, null);
    }

    private int threshold(String flag, int value) {
        if (value < 0 || value > 255) {
            throw misuse(flag + " must be from 0 to 255");
        }
        return value;
    }

    private ParameterException misuse(String message) {
        return new ParameterException(spec.commandLine(), message);
    }
}
