package io.hotblock.replay;

import io.hotblock.engine.Operation;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;

/** A table with a request in each row. Its columns go by its header, or failing that by the shape of its first row. */
final class CsvFormat implements TraceFormat {
    private static final byte[] SEPARATORS = {',', ';', '\t', '|', Fields.SPACES};
    private static final int ABSENT = -1;

    private static final List<String> OPERATION = List.of("op", "type", "operation", "opcode", "iotype");
    private static final List<String> OFFSET = List.of("offset", "offsetbytes");
    private static final List<String> LENGTH = List.of("length", "size", "lengthbytes", "sizebytes");
    private static final List<String> HOST = List.of("hostname", "host");
    private static final List<String> DISK = List.of("disknumber", "disk", "diskid", "device", "deviceid");

    private static final Columns OWN =
            new Columns("CSV without a header, as time_us,op,offset,length", 4, 1, 2, 3, ABSENT, ABSENT);
    private static final Columns MSR = new Columns("MSR Cambridge CSV", 7, 3, 4, 5, 1, 2);

    private record Columns(String description, int count, int operation, int offset, int length, int host, int disk) {}

    private final Fields fields;
    private final byte separator;
    private Columns columns;

    private CsvFormat(Fields fields, byte separator, Columns columns) {
        this.fields = fields;
        this.separator = separator;
        this.columns = columns;
    }

    /** The format whose header is the current line. Some tools write it as a comment, but prose is no header. */
    static Optional<TraceFormat> ofHeader(Fields fields, boolean isComment) {
        for (byte separator : SEPARATORS) {
            boolean isProse = isComment && separator == Fields.SPACES;
            Optional<Columns> columns = !isProse && fields.split(separator) ? header(fields) : Optional.empty();
            if (columns.isPresent()) {
                return Optional.of(new CsvFormat(fields, separator, columns.get()));
            }
        }
        return Optional.empty();
    }

    /** The format that the current line is a row of. */
    static Optional<TraceFormat> ofRow(Fields fields) {
        for (byte separator : SEPARATORS) {
            for (Columns columns : List.of(OWN, MSR)) {
                if (fields.split(separator)
                        && fields.filledCount() == columns.count
                        && operation(fields, columns.operation) != null) {
                    return Optional.of(new CsvFormat(fields, separator, columns));
                }
            }
        }
        return Optional.empty();
    }

    @Override
    public String description() {
        return columns.description;
    }

    @Override
    public void read(Requests requests) {
        if (!fields.split(separator)) {
            throw new BadLine("a quoted field does not end at its closing quote");
        }
        int filled = fields.filledCount();
        if (filled == 0) {
            return;
        }
        boolean fits = filled <= columns.count && fields.count() >= columns.count;
        Operation operation = fits ? operation(fields, columns.operation) : null;
        if (operation == null) {
            // Files that were joined have a header each.
            columns = header(fields)
                    .orElseThrow(() -> new BadLine(
                            fits
                                    ? "the operation %s is none of R, W, Read and Write"
                                            .formatted(BadLine.quote(fields.text(columns.operation)))
                                    : "%d fields were expected, and it has %d".formatted(columns.count, filled)));
            return;
        }
        long offset = fields.wholeNumber(columns.offset, "offset");
        long length = fields.wholeNumber(columns.length, "length");
        if (requests.devices().select(fields, columns.host, columns.disk)) {
            requests.add(operation, offset, length);
        }
    }

    /** Null if the field names none. */
    private static Operation operation(Fields fields, int field) {
        if (fields.is(field, "r") || fields.is(field, "read")) {
            return Operation.READ;
        }
        return fields.is(field, "w") || fields.is(field, "write") ? Operation.WRITE : null;
    }

    private static Optional<Columns> header(Fields fields) {
        List<String> names = IntStream.range(0, fields.filledCount())
                .mapToObj(field -> fields.text(field).toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]", ""))
                .toList();
        if (!List.of(OPERATION, OFFSET, LENGTH).stream()
                .allMatch(wanted -> names.stream().anyMatch(wanted::contains))) {
            return Optional.empty();
        }
        return Optional.of(new Columns(
                "CSV",
                names.size(),
                column(names, OPERATION),
                column(names, OFFSET),
                column(names, LENGTH),
                column(names, HOST),
                column(names, DISK)));
    }

    private static int column(List<String> names, List<String> spellings) {
        int[] found = IntStream.range(0, names.size())
                .filter(field -> spellings.contains(names.get(field)))
                .toArray();
        if (found.length > 1) {
            throw new BadLine("the columns \"%s\" and \"%s\" mean the same; rename one"
                    .formatted(names.get(found[0]), names.get(found[1])));
        }
        return Arrays.stream(found).findFirst().orElse(ABSENT);
    }
}
