package io.hotblock.monitoring.health;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * A drive's log of self-tests, which smartctl lists newest first. Its exit status tells of a failure for as long as
 * that is in the log, which may be for twenty more tests.
 */
final class SelfTests {
    private static final int SCSI_ENTRIES = 20;
    private static final int ATA_DATA_COLLECTION = 0;

    /** Older releases of smartctl have a SAS drive's log only as text. */
    private static final Pattern SCSI_LINE = Pattern.compile(
            "# ?\\d+ +(?:Default|(?:Back|Fore)ground \\w+) +(?:(Completed, segment failed|Failed in )|Completed  )");

    private SelfTests() {}

    /** Of the tests that came to a verdict: one that was aborted, or is running, says nothing. Empty without any. */
    static Optional<Boolean> latestFailed(JsonNode root) {
        Stream<Boolean> ata = root.at("/ata_smart_self_test_log/standard/table")
                .valueStream()
                .flatMap(test -> failed(test.at("/status/value").asInt(-1) >> 4, 3, 8)
                        .filter(failed -> failed || test.at("/type/value").asInt(-1) != ATA_DATA_COLLECTION));
        Stream<Boolean> nvme = root.at("/nvme_self_test_log/table")
                .valueStream()
                .flatMap(test -> failed(test.at("/self_test_result/value").asInt(-1), 5, 7));
        Stream<Boolean> scsi = IntStream.range(0, SCSI_ENTRIES)
                .mapToObj(place -> root.path("scsi_self_test_" + place))
                .flatMap(test -> failed(test.at("/result/value").asInt(-1), 4, 7));
        Stream<Boolean> scsiText = root.at("/smartctl/output")
                .valueStream()
                .map(line -> SCSI_LINE.matcher(line.asString("")))
                .filter(Matcher::lookingAt)
                .map(line -> line.group(1) != null);
        return Stream.of(ata, nvme, scsi, scsiText).flatMap(log -> log).findFirst();
    }

    private static Stream<Boolean> failed(int result, int firstFailure, int lastFailure) {
        boolean failed = result >= firstFailure && result <= lastFailure;
        return failed || result == 0 ? Stream.of(failed) : Stream.empty();
    }
}
