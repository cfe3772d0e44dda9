package io.hotblock.caching.replay;

import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Watches a CSV's rows for signs that its columns do not mean what they were taken for. Sectors taken for bytes, and
 * several devices taken for one, both make data look far smaller than it is, and nearly every read a hit.
 */
final class CsvSanityChecks {
    private static final int SECTOR_BYTES = 512;
    private static final int MOST_WATCHED_COLUMNS = 32;

    /** A column with more values is a measurement. */
    private static final int MOST_NAMES = 10_000;

    private final Columns columns;
    private final List<Values> unexplained;
    private long rows;
    private long tinyLengths;
    private long oddOffsets;

    CsvSanityChecks(Columns columns) {
        this.columns = columns;
        unexplained = columns.unexplained().stream()
                .limit(MOST_WATCHED_COLUMNS)
                .map(Values::new)
                .toList();
    }

    void watch(Fields row, long offsetBytes, long lengthBytes) {
        if (lengthBytes == 0) {
            return;
        }
        rows++;
        tinyLengths += lengthBytes < SECTOR_BYTES ? 1 : 0;
        oddOffsets += offsetBytes % SECTOR_BYTES != 0 && lengthBytes % SECTOR_BYTES == 0 ? 1 : 0;
        for (Values values : unexplained) {
            values.add(row);
        }
    }

    /** The cause and the way out, as a clause. */
    Optional<String> gravest() {
        if (columns.length().assumed() && tinyLengths > rows / 10) {
            return Optional.of(("%d of %d lengths are under 512, so they may count sectors. Give the bytes in a unit: "
                            + "--length-unit 512 for sectors or 1 for bytes, and --offset-unit likewise")
                    .formatted(tinyLengths, rows));
        } else if (columns.offset().assumed() && oddOffsets > rows / 2) {
            return Optional.of(("%d of %d offsets are no multiple of 512, so they may count sectors or blocks. "
                            + "Give the bytes in a unit: --offset-unit 512 for sectors or 1 for bytes")
                    .formatted(oddOffsets, rows));
        }
        return unexplained.stream().filter(Values::mayNameDevices).findFirst().map(Values::doubt);
    }

    private final class Values {
        private final int column;
        private final Set<Integer> hashes = new HashSet<>();
        private int lastHash;
        private long returns;

        Values(int column) {
            this.column = column;
        }

        void add(Fields row) {
            if (hashes.size() <= MOST_NAMES && row.length(column) > 0) {
                int hash = row.hash(column);
                returns += hash != lastHash && !hashes.add(hash) ? 1 : 0;
                lastHash = hash;
            }
        }

        /** What was taken for the time may stand still, but does not keep coming back to a few values. */
        boolean mayNameDevices() {
            boolean isTime = columns.kind() == Columns.Kind.OWN && returns <= 4L * hashes.size();
            return !isTime && hashes.size() > 1 && hashes.size() <= Math.min(MOST_NAMES, rows / 2);
        }

        String doubt() {
            String name =
                    columns.kind() == Columns.Kind.OWN ? "" : columns.names().get(column);
            return ("column %d%s has only %d values, so it may name devices. "
                            + "Give --device-column %d if it does, or else --device-column %s")
                    .formatted(
                            column + 1,
                            name.isEmpty() ? "" : ", " + BadLine.quote(name) + ",",
                            hashes.size(),
                            column + 1,
                            columns.devices().isEmpty() ? "none" : "with the one that does");
        }
    }
}
