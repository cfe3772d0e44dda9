package io.hotblock.caching.replay;

import io.hotblock.engine.Operation;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** What fio's write_iolog writes: {@code /dev/sdb read 1048576 4096}, and in version 3 a time in front. */
final class FioFormat implements TraceFormat {
    private static final Pattern HEADER = Pattern.compile("\\s*fio version (\\d+) iolog\\s*");
    private static final List<String> ON_FILES = List.of("add", "open", "close");
    private static final List<String> WITHOUT_DATA = List.of("wait", "sync", "datasync", "sync_file_range", "trim");

    private final Lines lines;
    private final Fields fields;
    private int version;

    FioFormat(Lines lines, Fields fields) {
        this.lines = lines;
        this.fields = fields;
    }

    boolean recognizesLine() {
        return HEADER.matcher(lines.text()).matches();
    }

    @Override
    public String description() {
        return "fio iolog, version " + version;
    }

    /** From the end of the line, since a file's name may have spaces. */
    @Override
    public void read(TraceRequests requests) {
        fields.split(Fields.SPACES);
        int name = version == 3 ? 1 : 0;
        int action = fields.count() - 3;
        boolean isRead = action > name && fields.is(action, "read");
        if (isRead || (action > name && fields.is(action, "write"))) {
            long offset = fields.wholeNumber(action + 1, "offset");
            long length = fields.wholeNumber(action + 2, "length");
            if (requests.devices().select(fields, IntStream.range(name, action).toArray())) {
                requests.add(isRead ? Operation.READ : Operation.WRITE, offset, length);
            }
        } else if (!isAny(action, WITHOUT_DATA) && !isAny(fields.count() - 1, ON_FILES)) {
            readHeader();
        }
    }

    private boolean isAny(int field, List<String> actions) {
        return field > 0 && actions.stream().anyMatch(action -> fields.is(field, action));
    }

    /** fio appends to a log that exists, header and all. */
    private void readHeader() {
        Matcher header = HEADER.matcher(lines.text());
        if (!header.matches()) {
            throw new BadLine(BadLine.quote(lines.text().strip()) + " is no action of an fio iolog");
        } else if (!header.group(1).matches("[23]")) {
            throw new BadLine("only versions 2 and 3 of fio's iolog can be read");
        }
        version = Integer.parseInt(header.group(1));
    }
}
