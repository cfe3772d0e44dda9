package io.hotblock.replay;

import io.hotblock.engine.PolicyReplay;
import io.hotblock.problem.CommandFailure;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import tools.jackson.databind.node.ObjectNode;

/** Finds out a trace's format from its content, and runs its requests through the engine's policy. */
public final class TraceReplay {
    private static final int MOST_TITLE_LINES = 100;
    private static final String FORMATS =
            "a header with the columns op, offset and length, " + "a row of MSR Cambridge CSV, or an event of blkparse";

    /** One cell with text, at most. */
    private static final Pattern TITLE = Pattern.compile("[^,;\\t|]*+[,;|\\s]*+");

    private final String name;
    private final Lines lines;
    private final Fields fields;

    private TraceReplay(String name, Lines lines) {
        this.name = name;
        this.lines = lines;
        fields = new Fields(lines);
    }

    /**
     * Returns the engine's report, with the hit ratio, the format and the devices added.
     *
     * @param device the only one to replay, or null for all
     */
    public static ObjectNode run(String name, InputStream trace, String device, PolicyReplay replay)
            throws IOException {
        var requests = new Requests(replay, new Devices(device));
        TraceFormat format;
        try (InputStream text = Unpacking.text(trace);
                var chunks = new Chunks(text)) {
            format = new TraceReplay(name, new Lines(chunks)).readInto(requests);
        }
        List<String> devices = requests.devices().names();
        if (requests.count() == 0 && device != null) {
            throw new CommandFailure("%s has no reads or writes of the device %s. It names %s."
                    .formatted(name, device, devices.isEmpty() ? "no other" : String.join(" and ", devices)));
        } else if (requests.count() == 0) {
            throw new CommandFailure(name + " has no reads or writes.");
        }
        ObjectNode report = replay.report();
        long readBytes = report.required("readBytes").asLong();
        report.put(
                "hitRatio",
                readBytes == 0 ? 0 : (double) report.required("readHitBytes").asLong() / readBytes);
        report.put("traceFormat", format.description());
        (device == null ? devices : List.of(device)).forEach(report.putArray("devices")::add);
        return report;
    }

    private TraceFormat readInto(Requests requests) throws IOException {
        try {
            TraceFormat format = detect();
            do {
                if (!lines.isComment()) {
                    format.read(requests);
                }
            } while (lines.next());
            return format;
        } catch (BadLine e) {
            throw failure(lines.number(), e.getMessage());
        }
    }

    /** Stops on the format's first line. Anything may stand above a header, but only a title above a row. */
    private TraceFormat detect() throws IOException {
        var blkparse = new BlkparseFormat(lines, fields);
        CommandFailure firstUnknown = null;
        CommandFailure firstNotTitle = null;
        for (long count = 0; (count <= MOST_TITLE_LINES || firstUnknown == null) && lines.next(); count++) {
            String text = lines.text();
            if (text.indexOf(0) >= 0) {
                throw new BadLine("it is not text. Put a binary blktrace through blkparse, unpack a tar archive, "
                        + "and save UTF-16 with a byte order mark");
            }
            Optional<TraceFormat> headed = CsvFormat.ofHeader(fields, lines.isComment());
            if (headed.isPresent()) {
                return headed.get();
            } else if (lines.isComment()) {
                continue;
            }
            Optional<TraceFormat> bare = blkparse.recognizesLine() ? Optional.of(blkparse) : CsvFormat.ofRow(fields);
            if (bare.isPresent()) {
                // Where spaces separate the fields, a title looks like a header with unknown columns.
                CommandFailure doubt = TITLE.matcher(text).matches() ? firstUnknown : firstNotTitle;
                if (doubt != null) {
                    throw doubt;
                }
                return bare.get();
            }
            CommandFailure unknown = failure(lines.number(), BadLine.quote(text) + " is not " + FORMATS);
            firstUnknown = firstUnknown == null ? unknown : firstUnknown;
            firstNotTitle = firstNotTitle == null && !TITLE.matcher(text).matches() ? unknown : firstNotTitle;
        }
        throw firstUnknown == null ? new CommandFailure(name + " has no reads or writes.") : firstUnknown;
    }

    private CommandFailure failure(long line, String cause) {
        return new CommandFailure("%s, line %d: %s.".formatted(name, line, cause));
    }
}
