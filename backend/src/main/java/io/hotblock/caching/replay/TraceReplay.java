package io.hotblock.caching.replay;

import io.hotblock.engine.PolicyReplay;
import io.hotblock.platform.problem.CommandFailure;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import tools.jackson.databind.node.ObjectNode;

/** Finds out a trace's format from its content, and runs its requests through the engine's policy. */
public final class TraceReplay {
    private static final int MOST_TITLE_LINES = 100;
    private static final int MOST_DEVICES_NAMED = 10;

    /** Enough to judge by, so that a long trace is not read to its end in vain. */
    private static final int TELLING_LINES = 1_000_000;

    private static final String FORMATS = "a header with the columns op, offset and length, "
            + "a row of an MSR Cambridge, Alibaba, Tencent or SPC trace, an event of blkparse, or fio's iolog";

    /** One cell with text, at most. */
    private static final Pattern TITLE = Pattern.compile("[^,;\\t|]*+[,;|\\s]*+");

    private final String name;
    private final TraceOptions options;
    private final Lines lines;
    private final Fields fields;

    private TraceReplay(String name, TraceOptions options, Lines lines) {
        this.name = name;
        this.options = options;
        this.lines = lines;
        fields = new Fields(lines);
    }

    /** Returns the engine's report, with the hit ratio, the format and the devices added. */
    public static ObjectNode run(String name, InputStream trace, TraceOptions options, PolicyReplay replay)
            throws IOException {
        String device = options.device();
        var requests = new TraceRequests(replay, new TraceDevices(device));
        TraceFormat format;
        try (InputStream text = Decompression.text(trace);
                var stream = new ReadAheadStream(text)) {
            format = new TraceReplay(name, options, new Lines(stream)).readInto(requests);
        }
        List<String> devices = requests.devices().names();
        if (requests.count() == 0 && device != null) {
            throw new CommandFailure("%s has no reads or writes of the device %s. It names %s."
                    .formatted(name, device, devices.isEmpty() ? "no other" : some(devices)));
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

    /** The first few of what may be thousands. */
    public static String some(List<String> devices) {
        int more = devices.size() - MOST_DEVICES_NAMED;
        return more > 0
                ? String.join(" ", devices.subList(0, MOST_DEVICES_NAMED)) + " and " + more + " more"
                : String.join(" ", devices);
    }

    private TraceFormat readInto(TraceRequests requests) throws IOException {
        try {
            TraceFormat format = detect();
            if (options.describesColumns() && !(format instanceof CsvFormat)) {
                throw new CommandFailure(
                        "--device-column, --offset-unit and --length-unit are for CSV, which %s is not."
                                .formatted(name));
            }
            do {
                if (!lines.isComment()) {
                    format.read(requests);
                }
                if (lines.number() == TELLING_LINES) {
                    requireNoDoubt(format);
                }
            } while (lines.next());
            requireNoDoubt(format);
            return format;
        } catch (BadLine e) {
            throw failure(lines.number(), e.getMessage());
        }
    }

    private void requireNoDoubt(TraceFormat format) {
        format.doubt().ifPresent(doubt -> {
            throw new CommandFailure("%s: %s.".formatted(name, doubt));
        });
    }

    /** Stops on the format's first line. Anything may stand above a header, but only a title above a row. */
    private TraceFormat detect() throws IOException {
        var blkparse = new BlkparseFormat(lines, fields);
        var fio = new FioFormat(lines, fields);
        CommandFailure firstUnknown = null;
        CommandFailure firstNotTitle = null;
        for (long count = 0; (count <= MOST_TITLE_LINES || firstUnknown == null) && lines.next(); count++) {
            String text = lines.text();
            if (text.indexOf(0) >= 0) {
                throw new BadLine("it is not text. Put a binary blktrace through blkparse, "
                        + "and save UTF-16 with a byte order mark");
            }
            Optional<TraceFormat> headed =
                    fio.recognizesLine() ? Optional.of(fio) : CsvFormat.ofHeader(fields, options, lines.isComment());
            if (headed.isPresent()) {
                return headed.get();
            } else if (lines.isComment()) {
                continue;
            }
            Optional<TraceFormat> bare =
                    blkparse.recognizesLine() ? Optional.of(blkparse) : CsvFormat.ofRow(fields, options);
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
