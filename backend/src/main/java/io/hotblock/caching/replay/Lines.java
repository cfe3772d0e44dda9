package io.hotblock.caching.replay;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.regex.Pattern;

/** A cursor over lines that end in LF, CRLF or CR. It passes over blank lines, and allocates nothing. */
final class Lines {
    static final int LONGEST_BYTES = 1 << 16;

    /** What DOS left at the end of a text file. */
    private static final byte END_OF_FILE_MARK = 0x1a;

    /** A row may begin with a spreadsheet's #N/A, #REF! or #####, and is still a row. */
    private static final Pattern ERROR_CELL = Pattern.compile("#[A-Z#][A-Z0/!?#]*[,;\\t|]");

    /** The current line is from {@link #start} to {@link #end}. */
    final byte[] bytes = new byte[LONGEST_BYTES + ReadAheadStream.CHUNK_BYTES];

    int start;
    int end;

    private final ReadAheadStream stream;
    private int position;
    private int filled;
    private boolean exhausted;
    private boolean afterCarriageReturn;
    private long number;

    Lines(ReadAheadStream stream) {
        this.stream = stream;
    }

    boolean next() throws IOException {
        while (advance()) {
            int first = start;
            while (first < end && (bytes[first] == ' ' || bytes[first] == '\t' || bytes[first] == END_OF_FILE_MARK)) {
                first++;
            }
            if (first < end) {
                return true;
            }
        }
        return false;
    }

    boolean isComment() {
        return bytes[start] == '#' && !ERROR_CELL.matcher(text()).lookingAt();
    }

    long number() {
        return number;
    }

    String text() {
        return new String(bytes, start, end - start, StandardCharsets.UTF_8);
    }

    private boolean advance() throws IOException {
        while (true) {
            if (afterCarriageReturn && position < filled) {
                afterCarriageReturn = false;
                position += bytes[position] == '\n' ? 1 : 0;
            }
            int stop = position;
            while (stop < filled && bytes[stop] != '\n' && bytes[stop] != '\r') {
                stop++;
            }
            if (stop - position > LONGEST_BYTES) {
                number++;
                throw new BadLine("it is longer than 64 KiB");
            }
            if (stop < filled || (exhausted && stop > position)) {
                start = position;
                end = stop;
                afterCarriageReturn = stop < filled && bytes[stop] == '\r';
                position = Math.min(stop + 1, filled);
                number++;
                return true;
            }
            if (exhausted) {
                return false;
            }
            refill();
        }
    }

    private void refill() throws IOException {
        filled -= position;
        System.arraycopy(bytes, position, bytes, 0, filled);
        position = 0;
        int length = stream.next(bytes, filled);
        filled += length;
        exhausted = length < ReadAheadStream.CHUNK_BYTES;
    }
}
