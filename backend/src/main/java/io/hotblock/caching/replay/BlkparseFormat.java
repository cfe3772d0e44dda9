package io.hotblock.caching.replay;

import io.hotblock.engine.Operation;
import java.util.regex.Pattern;

/**
 * The default output of blkparse: {@code 8,0 3 1 0.000000000 697 Q WS 223490 + 8 [kjournald]}. A request appears once
 * for each action that befalls it, so only one kind of action counts.
 */
final class BlkparseFormat implements TraceFormat {
    private static final int DEVICE = 0;
    private static final int[] NAME = {DEVICE};
    private static final int ACTION = 5;
    private static final int FLAGS = 6;
    private static final int SECTOR = 7;
    private static final int PLUS = 8;
    private static final int SECTORS = 9;
    private static final int SECTOR_BYTES = 512;

    /** Queued, issued, completed. The earlier in a request's life, the nearer to what the host asked for. */
    private static final String ACTIONS = "QDC";

    /** What blkparse and blktrace print around the events. */
    private static final Pattern REMARK = Pattern.compile(
            "(\\^C)?\\s*((Input file |CPU ?\\s*\\d+( \\(|:)|Total( \\(|:)|Throughput \\(|Events \\(|Skips:|=== "
                    + "|(PC )?(Read|Write)s? [A-Za-z. ]{1,20}:|(IO|Timer) unplugs:|(Allocation|Dispatch|Completion) wait:).*"
                    + "|\\S.{0,40} \\(\\d+(, \\.\\.\\.)?\\)\\s*)?");

    private final Lines lines;
    private final Fields fields;
    private int countedAction = ACTIONS.length() - 1;

    BlkparseFormat(Lines lines, Fields fields) {
        this.lines = lines;
        this.fields = fields;
    }

    boolean recognizesLine() {
        return isEvent() || lines.text().startsWith("Input file ");
    }

    @Override
    public String description() {
        return "blkparse, by its %c events".formatted(ACTIONS.charAt(countedAction));
    }

    @Override
    public void read(TraceRequests requests) {
        if (!isEvent()) {
            if (!REMARK.matcher(lines.text()).matches()) {
                throw new BadLine(BadLine.quote(lines.text().strip()) + " is not in blkparse's default format");
            }
            return;
        }
        int action = fields.length(ACTION) == 1 ? ACTIONS.indexOf(fields.byteAt(ACTION, 0)) : -1;
        if (action < 0 || action > countedAction) {
            return;
        }
        Operation operation = operation();
        if (operation == null || !hasSectors()) {
            return;
        }
        long offset = bytes(SECTOR, "sector");
        long length = bytes(SECTORS, "count of sectors");
        if (!requests.devices().select(fields, NAME)) {
            return;
        }
        if (action < countedAction) {
            // What was counted so far stood in for this action, in case the trace had none.
            countedAction = action;
            requests.restart();
        }
        requests.add(operation, offset, length);
    }

    private boolean isEvent() {
        fields.split(Fields.SPACES);
        return fields.count() > FLAGS
                && isTwoNumbers(DEVICE, ',')
                && fields.digits(1) >= 0
                && isTwoNumbers(3, '.')
                && fields.digits(4) >= 0
                && fields.length(ACTION) <= 2
                && Character.isLetter(fields.byteAt(ACTION, 0));
    }

    private boolean isTwoNumbers(int field, char mark) {
        int marks = 0;
        for (int position = 0; position < fields.length(field); position++) {
            byte character = fields.byteAt(field, position);
            if (character == mark) {
                marks++;
            } else if (character < '0' || character > '9') {
                return false;
            }
        }
        return marks == 1;
    }

    /** Null for a discard, a flush, or any other request without data. An F in front is a flush that comes first. */
    private Operation operation() {
        int position = fields.length(FLAGS) > 1 && fields.byteAt(FLAGS, 0) == 'F' ? 1 : 0;
        return switch (fields.byteAt(FLAGS, position)) {
            case 'R' -> Operation.READ;
            case 'W' -> Operation.WRITE;
            case 'D', 'N', 'F', 'Z' -> null;
            default -> throw new BadLine("the flags %s name no operation".formatted(BadLine.quote(fields.text(FLAGS))));
        };
    }

    /** Empty requests and SCSI commands have no "+". Every whole event ends with a part in brackets. */
    private boolean hasSectors() {
        boolean hasPlus = fields.count() > PLUS && fields.is(PLUS, "+");
        int rest = hasPlus ? SECTORS + 1 : SECTOR;
        if (!hasPlus && fields.count() > rest && fields.digits(rest) >= 0) {
            rest++;
        }
        if (fields.count() <= rest || (fields.byteAt(rest, 0) != '[' && fields.byteAt(rest, 0) != '(')) {
            throw new BadLine("the event does not end in \"sector + count [process]\"");
        }
        return hasPlus;
    }

    private long bytes(int field, String name) {
        return Math.min(fields.wholeNumber(field, name), Long.MAX_VALUE / SECTOR_BYTES) * SECTOR_BYTES;
    }
}
