package io.hotblock.caching.replay;

import io.hotblock.engine.Operation;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the columns of a CSV hold: by its header, or failing that by the shape of a row.
 *
 * @param names in lower case, and of letters and digits alone
 * @param devices those that together name a device
 * @param unexplained those that might name a device too
 */
record Columns(
        Kind kind,
        List<String> names,
        int operation,
        Measure offset,
        Measure length,
        List<Integer> devices,
        List<Integer> unexplained) {

    private static final long SECTOR_BYTES = 512;

    private static final Pattern OPERATION = Pattern.compile("op|type|operation|opcode|iotype");
    private static final String UNIT = "(?:in)?(?<unit>bytes?|sectors?|lba|ki?b)?";
    private static final Pattern OFFSET =
            Pattern.compile("(?:start)?(?:offset" + UNIT + "|(?<bare>lba|sector)(?:offset)?)");
    private static final Pattern LENGTH =
            Pattern.compile("(?:io)?(?:length|size)" + UNIT + "|(?<bare>(?:n|nr|num)?sectors|sectorcount)");
    private static final Pattern HOST = Pattern.compile("host(name)?");
    private static final Pattern DISK =
            Pattern.compile("(v?disk|dev|device|drive|vol|volume|lun|asu)(id|name|number|no)?");

    /** What tracers record beside a request. */
    private static final Pattern NO_DEVICE = Pattern.compile(".*(time|date|latency|duration|elapsed|response).*"
            + "|(t|ts|lat)?([mun]s)?|[pt]id|cpu|comm|process(name)?|flags|queuedepth|notes?|comments?");

    private static final Columns OWN = known(Kind.OWN, "timeus op offset length", 1, 2, 3);
    private static final Columns MSR =
            known(Kind.MSR, "timestamp hostname disknumber type offset size responsetime", 3, 4, 5, 1, 2);
    private static final Columns ALIBABA = known(Kind.ALIBABA, "deviceid opcode offset length timestamp", 1, 2, 3, 0);
    private static final Columns TENCENT = known(Kind.TENCENT, "timestamp offset size iotype volumeid", 3, 1, 2, 4);
    private static final Columns SPC = known(Kind.SPC, "asu lba size opcode timestamp", 3, 1, 2, 0);

    enum Kind {
        HEADED("CSV"),
        OWN("CSV without a header, as time_us,op,offset,length"),
        MSR("MSR Cambridge CSV"),
        ALIBABA("Alibaba CSV"),
        TENCENT("Tencent CBS CSV"),
        SPC("SPC");

        private final String description;

        Kind(String description) {
            this.description = description;
        }
    }

    /** @param assumed nothing says that the unit is a byte */
    record Measure(int column, long unitBytes, boolean assumed) {
        Measure in(@Nullable Long statedBytes) {
            return statedBytes == null ? this : new Measure(column, statedBytes, false);
        }

        long bytes(Fields row, String name) {
            return Math.min(row.wholeNumber(column, name), Long.MAX_VALUE / unitBytes) * unitBytes;
        }
    }

    private static Columns known(Kind kind, String names, int operation, int offset, int length, Integer... devices) {
        boolean offsetInSectors = kind == Kind.TENCENT || kind == Kind.SPC;
        boolean lengthInSectors = kind == Kind.TENCENT;
        return new Columns(
                kind,
                List.of(names.split(" ", -1)),
                operation,
                new Measure(offset, offsetInSectors ? SECTOR_BYTES : 1, !offsetInSectors),
                new Measure(length, lengthInSectors ? SECTOR_BYTES : 1, !lengthInSectors),
                List.of(devices),
                kind == Kind.OWN ? List.of(0) : List.of());
    }

    static Optional<Columns> ofHeader(Fields header) {
        List<String> names = IntStream.range(0, header.filledCount())
                .mapToObj(field -> plain(header.text(field)))
                .toList();
        if (Stream.of(OPERATION, OFFSET, LENGTH)
                .anyMatch(wanted -> named(names, wanted).findAny().isEmpty())) {
            return Optional.empty();
        }
        Pattern explained = Pattern.compile(
                String.join("|", OPERATION.pattern(), HOST.pattern(), DISK.pattern(), NO_DEVICE.pattern()));
        Measure offset = measure(names, OFFSET);
        Measure length = measure(names, LENGTH);
        return Optional.of(new Columns(
                Kind.HEADED,
                names,
                only(names, OPERATION),
                offset,
                length,
                Stream.concat(named(names, HOST), named(names, DISK)).toList(),
                IntStream.range(0, names.size())
                        .filter(column -> column != offset.column && column != length.column)
                        .filter(column -> names.get(column).isEmpty()
                                || !explained.matcher(names.get(column)).matches())
                        .boxed()
                        .toList()));
    }

    /** Three of the formats have five columns, and so have many others. Each is known by the form of its time. */
    static Optional<Columns> ofRow(Fields row) {
        return Stream.of(OWN, SPC, MSR, ALIBABA, TENCENT)
                .filter(columns -> columns.fits(row) && columns.operation(row) != null)
                .filter(columns -> switch (columns.kind) {
                    case SPC ->
                        row.digits(0) >= 0 && row.length(0) < 6 && row.text(4).matches("\\d+[.,]\\d+");
                    case ALIBABA -> row.digits(0) >= 0 && row.length(0) < 10 && isUnixTime(row.digits(4) / 1_000_000);
                    case TENCENT -> isUnixTime(row.digits(0));
                    default -> row.filledCount() == columns.names.size();
                })
                .findFirst();
    }

    /** Tencent's header does not tell its units, but its numbered operations give it away. */
    Optional<Columns> asTencents(Fields row) {
        return Optional.of(TENCENT)
                .filter(tencent -> names.equals(tencent.names) && tencent.fits(row) && tencent.operation(row) != null);
    }

    Columns with(TraceOptions options) {
        String chosen = options.deviceColumn();
        return new Columns(
                kind,
                names,
                operation,
                offset.in(options.offsetUnitBytes()),
                length.in(options.lengthUnitBytes()),
                chosen == null ? devices : chosen(chosen),
                chosen == null ? unexplained : List.of());
    }

    String description() {
        return kind.description + inUnits("offsets", offset) + inUnits("lengths", length);
    }

    /** An SPC row may go on with fields of its maker's choice. */
    boolean fits(Fields row) {
        return row.count() >= names.size() && (kind == Kind.SPC || row.filledCount() <= names.size());
    }

    /** Null if the row, which fits, names none. */
    @Nullable
    Operation operation(Fields row) {
        if (kind == Kind.TENCENT) {
            return row.is(operation, "0") ? Operation.READ : row.is(operation, "1") ? Operation.WRITE : null;
        } else if (row.is(operation, "r") || row.is(operation, "read")) {
            return Operation.READ;
        }
        return row.is(operation, "w") || row.is(operation, "write") ? Operation.WRITE : null;
    }

    private List<Integer> chosen(String choice) {
        String name = plain(choice);
        if (name.equals("none")) {
            return List.of();
        }
        int column = name.matches("\\d{1,5}") ? Integer.parseInt(name) - 1 : names.indexOf(name);
        if (column < 0 || column >= names.size()) {
            throw new BadLine("--device-column %s is none of its %d columns: %s"
                    .formatted(BadLine.quote(choice), names.size(), BadLine.quote(String.join(", ", names))));
        }
        return List.of(column);
    }

    private static String inUnits(String what, Measure measure) {
        return measure.unitBytes == 1 ? "" : ", %s in units of %d bytes".formatted(what, measure.unitBytes);
    }

    private static boolean isUnixTime(long seconds) {
        return seconds >= 1_000_000_000L && seconds < 10_000_000_000L;
    }

    private static String plain(String name) {
        return name.toLowerCase(Locale.ROOT).replaceAll("[^\\p{L}0-9]", "");
    }

    private static Measure measure(List<String> names, Pattern spellings) {
        int column = only(names, spellings);
        Matcher name = spellings.matcher(names.get(column));
        String unit = name.matches() && name.group("bare") == null ? name.group("unit") : "sector";
        if (unit == null || unit.startsWith("byte")) {
            return new Measure(column, 1, unit == null);
        }
        return new Measure(column, unit.startsWith("k") ? 1024 : SECTOR_BYTES, false);
    }

    private static int only(List<String> names, Pattern spellings) {
        List<Integer> found = named(names, spellings).toList();
        if (found.size() > 1) {
            throw new BadLine("the columns \"%s\" and \"%s\" mean the same; rename one"
                    .formatted(names.get(found.get(0)), names.get(found.get(1))));
        }
        return found.get(0);
    }

    private static Stream<Integer> named(List<String> names, Pattern spellings) {
        return IntStream.range(0, names.size())
                .filter(column -> spellings.matcher(names.get(column)).matches())
                .boxed();
    }
}
