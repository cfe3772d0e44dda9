package io.hotblock.caching.replay;

import io.hotblock.engine.Operation;
import java.util.Optional;
import java.util.function.Function;

/** A table with a request in each row. */
final class CsvFormat implements TraceFormat {
    private static final byte[] SEPARATORS = {',', ';', '\t', '|', Fields.SPACES};

    private final Fields fields;
    private final byte separator;
    private final TraceOptions options;
    private Columns columns;
    private int[] deviceColumns;
    private CsvSanityChecks checks;
    private Optional<String> earlierDoubt = Optional.empty();

    private CsvFormat(Fields fields, byte separator, TraceOptions options, Columns columns) {
        this.fields = fields;
        this.separator = separator;
        this.options = options;
        use(columns);
    }

    /** The format whose header is the current line. Some tools write it as a comment, but prose is no header. */
    static Optional<TraceFormat> ofHeader(Fields fields, TraceOptions options, boolean isComment) {
        return of(fields, options, Columns::ofHeader, !isComment);
    }

    /** The format that the current line is a row of. */
    static Optional<TraceFormat> ofRow(Fields fields, TraceOptions options) {
        return of(fields, options, Columns::ofRow, true);
    }

    private static Optional<TraceFormat> of(
            Fields fields, TraceOptions options, Function<Fields, Optional<Columns>> reader, boolean spacesSeparate) {
        for (byte separator : SEPARATORS) {
            if ((spacesSeparate || separator != Fields.SPACES) && fields.split(separator)) {
                Optional<Columns> columns = reader.apply(fields);
                if (columns.isPresent()) {
                    return Optional.of(new CsvFormat(fields, separator, options, columns.get()));
                }
            }
        }
        return Optional.empty();
    }

    @Override
    public String description() {
        return columns.description();
    }

    @Override
    public Optional<String> doubt() {
        return earlierDoubt.or(checks::gravest);
    }

    @Override
    public void read(TraceRequests requests) {
        if (!fields.split(separator)) {
            throw new BadLine("a quoted field does not end at its closing quote");
        }
        if (fields.filledCount() == 0) {
            return;
        }
        Operation operation = columns.fits(fields) ? columns.operation(fields) : null;
        if (operation == null) {
            // Files that were joined have a header each.
            use(Columns.ofHeader(fields).or(() -> columns.asTencents(fields)).orElseThrow(this::unreadable));
            if (columns.kind() == Columns.Kind.TENCENT) {
                read(requests);
            }
            return;
        }
        long offset = columns.offset().bytes(fields, "offset");
        long length = columns.length().bytes(fields, "length");
        checks.watch(fields, offset, length);
        if (requests.devices().select(fields, deviceColumns)) {
            requests.add(operation, offset, length);
        }
    }

    private void use(Columns found) {
        Columns next = found.with(options);
        if (!next.equals(columns)) {
            earlierDoubt = checks == null ? earlierDoubt : doubt();
            columns = next;
            deviceColumns = next.devices().stream().mapToInt(Integer::intValue).toArray();
            checks = new CsvSanityChecks(next);
        }
    }

    private BadLine unreadable() {
        if (!columns.fits(fields)) {
            return new BadLine("%d fields were expected, and it has %d"
                    .formatted(columns.names().size(), fields.filledCount()));
        }
        return new BadLine("the operation %s is %s"
                .formatted(
                        BadLine.quote(fields.text(columns.operation())),
                        columns.kind() == Columns.Kind.TENCENT ? "neither 0 nor 1" : "none of R, W, Read and Write"));
    }
}
