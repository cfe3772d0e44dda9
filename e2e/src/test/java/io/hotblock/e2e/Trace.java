package io.hotblock.e2e;

import static io.hotblock.e2e.Ledger.SECTOR_BYTES;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.tukaani.xz.XZInputStream;

/** A block trace: CSV with the columns {@code time_us,op,offset,length}, plain or {@code .xz}. Times are not used. */
record Trace(List<Request> requests) {
    static final int MAX_REQUEST_BYTES = 16 * Tools.MIB;

    private static final String HEADER = "time_us,op,offset,length";
    private static final Pattern ROW =
            Pattern.compile("[^,]*,([RW]),([0-9]{1,18}),([0-9]{1,9})", Pattern.CASE_INSENSITIVE);
    private static final Pattern SPACE_OR_BOM = Pattern.compile("[\\s\\x{feff}]");

    record Range(long startBytes, long endBytes) {
        long lengthBytes() {
            return endBytes - startBytes;
        }

        boolean overlaps(Range other) {
            return startBytes < other.endBytes && other.startBytes < endBytes;
        }
    }

    /** Its range is widened to whole sectors. */
    record Request(boolean write, Range range) {}

    static Trace read(Path path) throws IOException {
        List<Request> requests = new ArrayList<>();
        try (InputStream file = new BufferedInputStream(Files.newInputStream(path));
                var lines = new BufferedReader(new InputStreamReader(
                        path.toString().endsWith(".xz") ? new XZInputStream(file) : file, UTF_8))) {
            int number = 1;
            for (String line = lines.readLine(); line != null; line = lines.readLine(), number++) {
                String row = SPACE_OR_BOM.matcher(line).replaceAll("");
                if (!row.isEmpty() && !row.equalsIgnoreCase(HEADER)) {
                    requests.add(parse(row, path + ", line " + number));
                }
            }
        }
        if (requests.stream().allMatch(Request::write)) {
            throw new IllegalArgumentException(path + " has no reads.");
        }
        return new Trace(requests);
    }

    /** What the chosen requests touch, as separate ranges in order. */
    List<Range> footprint(Predicate<Request> chosen) {
        List<Range> merged = new ArrayList<>();
        requests.stream()
                .filter(chosen)
                .map(Request::range)
                .sorted(Comparator.comparingLong(Range::startBytes))
                .forEachOrdered(range -> {
                    Range last = merged.isEmpty() ? null : merged.get(merged.size() - 1);
                    if (last == null || last.endBytes() < range.startBytes()) {
                        merged.add(range);
                    } else if (last.endBytes() < range.endBytes()) {
                        merged.set(merged.size() - 1, new Range(last.startBytes(), range.endBytes()));
                    }
                });
        return merged;
    }

    private static Request parse(String row, String where) {
        Matcher fields = ROW.matcher(row);
        if (!fields.matches()) {
            throw new IllegalArgumentException(where + ": expected " + HEADER + ", with R or W, and bytes.");
        }
        long offsetBytes = Long.parseLong(fields.group(2));
        long endBytes = offsetBytes + Long.parseLong(fields.group(3));
        Range range = new Range(offsetBytes & -SECTOR_BYTES, (endBytes + SECTOR_BYTES - 1) & -SECTOR_BYTES);
        if (range.lengthBytes() > MAX_REQUEST_BYTES) {
            throw new IllegalArgumentException(where + ": a request has at most " + MAX_REQUEST_BYTES + " bytes.");
        }
        return new Request(fields.group(1).equalsIgnoreCase("W"), range);
    }
}
