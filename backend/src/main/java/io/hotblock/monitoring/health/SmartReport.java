package io.hotblock.monitoring.health;

import io.hotblock.monitoring.health.Smartctl.Answer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Makes one reading of smartctl's three dialects. A status other than 0 often comes with a good report. */
final class SmartReport {
    /** It stands for all that is more, and on some drives for nothing at all. */
    static final int MOST_WEAR_PERCENT = 255;

    private static final int NOT_PARSED_OR_NOT_OPENED = 0x03;
    private static final int DISK_FAILING = 0x08;
    private static final int SELF_TEST_ERRORS = 0x80;

    private static final String NVME = "/nvme_smart_health_information_log/";
    private static final long NVME_UNIT_BYTES = 512_000;
    private static final int NVME_TEMPERATURE_WARNING = 0x02;
    private static final Map<Integer, String> NVME_FAILURES = new TreeMap<>(Map.of(
            0x01, "its spare flash is nearly used up",
            0x04, "its reliability is degraded",
            0x08, "it has become read-only",
            0x10, "its protection against power loss has failed",
            0x20, "its persistent memory has become read-only"));

    private static final Pattern NVME_LIMIT =
            Pattern.compile("Warning +Comp\\. Temp\\. Threshold: +(\\d{1,3}) Celsius");
    private static final Pattern SCSI_WRITE_CACHE = Pattern.compile("Writeback Cache is: +(Enabled|Disabled)");

    private final JsonNode root;
    private final AtaTables ata;
    private final int status;

    private SmartReport(JsonNode root) {
        this.root = root;
        this.ata = new AtaTables(root);
        this.status = root.at("/smartctl/exit_status").asInt(0);
    }

    static Answer parse(String json, @Nullable Boolean writeCache) {
        JsonNode root;
        try {
            root = JsonMapper.shared().readTree(json);
        } catch (JacksonException e) {
            root = JsonMapper.shared().missingNode();
        }
        if (!root.has("smartctl")) {
            return new Answer(null, "smartctl gave no report in JSON, which needs smartmontools 7 or later.", json);
        }
        var report = new SmartReport(root);
        return report.whyUnknown()
                .map(reason -> new Answer(null, reason, json))
                .orElseGet(() -> new Answer(report.reading(writeCache), null, json));
    }

    /** A count or a measure. What is negative or beyond 63 bits is a drive's way of not telling. */
    static Optional<Long> number(JsonNode node) {
        return node.isIntegralNumber() && node.canConvertToLong() && node.longValue() >= 0
                ? Optional.of(node.longValue())
                : Optional.empty();
    }

    static Optional<Long> times(long count, long unitBytes) {
        return unitBytes > 0 && count <= Long.MAX_VALUE / unitBytes ? Optional.of(count * unitBytes) : Optional.empty();
    }

    private Optional<String> whyUnknown() {
        if (status == Smartctl.ASLEEP) {
            return Optional.of("The drive is asleep, and is not woken for SMART.");
        }
        if ((status & NOT_PARSED_OR_NOT_OPENED) == 0 && (passed().isPresent() || (status & DISK_FAILING) != 0)) {
            return Optional.empty();
        }
        if (flag("/smart_support/available").equals(Optional.of(false))) {
            return Optional.of("The drive, or the controller that it is behind, offers no SMART.");
        }
        if (flag("/smart_support/enabled").equals(Optional.of(false))) {
            return Optional.of("SMART is switched off in the drive. \"smartctl --smart=on\" switches it on.");
        }
        String messages = root.at("/smartctl/messages")
                .valueStream()
                .map(message -> message.path("string").asString(""))
                .limit(3)
                .collect(Collectors.joining("; "));
        return Optional.of(messages.isBlank() ? "The drive does not report its health." : "smartctl says: " + messages);
    }

    private SmartReading reading(@Nullable Boolean kernelsWriteCache) {
        long nvmeWarnings = at(NVME + "critical_warning").orElse(0L);
        Optional<Long> writtenBytes = at(NVME + "data_units_written")
                .flatMap(units -> times(units, NVME_UNIT_BYTES))
                .or(this::scsiWrittenBytes)
                .or(ata::writtenBytes);
        return new SmartReading(
                text("/device/protocol").orElse("unknown"),
                text("/model_name").or(() -> text("/scsi_model_name")).orElse(null),
                text("/serial_number").orElse(null),
                text("/firmware_version").or(() -> text("/scsi_revision")).orElse(null),
                failures(nvmeWarnings),
                SelfTests.latestFailed(root).orElse((status & SELF_TEST_ERRORS) != 0),
                // A drive without a sensor says 0 or 255.
                at("/temperature/current").filter(c -> c > 0 && c < 200).orElse(null),
                temperatureLimit().orElse(null),
                (nvmeWarnings & NVME_TEMPERATURE_WARNING) != 0,
                at("/power_on_time/hours").orElse(null),
                at("/scsi_grown_defect_list").or(ata::reallocatedSectors).orElse(null),
                at("/scsi_pending_defects/count").or(ata::pendingSectors).orElse(null),
                at(NVME + "media_errors")
                        .or(this::scsiUncorrected)
                        .or(ata::uncorrectableErrors)
                        .orElse(null),
                ata.interfaceErrors().orElse(null),
                at(NVME + "percentage_used")
                        .or(() -> at("/scsi_percentage_used_endurance_indicator"))
                        .filter(percent ->
                                percent < MOST_WEAR_PERCENT || writtenBytes.orElse(0L) >= SmartReading.WRAPPING_BYTES)
                        .or(ata::wearPercent)
                        .orElse(null),
                at(NVME + "available_spare").orElse(null),
                flag("/write_cache/enabled")
                        .or(() -> inText(SCSI_WRITE_CACHE).map("Enabled"::equals))
                        .orElse(kernelsWriteCache),
                writtenBytes.orElse(null),
                writtenBytes.flatMap(ata::writeAmplification).orElse(null));
    }

    private List<String> failures(long nvmeWarnings) {
        List<String> failures = new ArrayList<>(ata.failingAttributes());
        NVME_FAILURES.forEach((bit, phrase) -> {
            if ((nvmeWarnings & bit) != 0) {
                failures.add(phrase);
            }
        });
        boolean failed = (status & DISK_FAILING) != 0 || !passed().orElse(true);
        // smartctl fails an NVMe drive that is merely hot.
        if (failed && failures.isEmpty() && nvmeWarnings != NVME_TEMPERATURE_WARNING) {
            failures.add(text("/smart_status/scsi/ie_string").orElse("its own health check has failed"));
        }
        return List.copyOf(failures);
    }

    private Optional<Long> temperatureLimit() {
        return at("/temperature/op_limit_max")
                .or(() -> at("/temperature/drive_trip"))
                .or(() -> inText(NVME_LIMIT).map(Long::valueOf))
                .filter(celsius -> celsius >= 40 && celsius <= 125);
    }

    private Optional<Long> scsiUncorrected() {
        return Stream.of("read", "write", "verify")
                .flatMap(kind -> at("/scsi_error_counter_log/" + kind + "/total_uncorrected_errors").stream())
                .reduce(Long::sum);
    }

    /** It comes as text, in units of 10^9 bytes. */
    private Optional<Long> scsiWrittenBytes() {
        return text("/scsi_error_counter_log/write/gigabytes_processed")
                .filter(figure -> figure.matches("\\d{1,9}([.,]\\d+)?"))
                .map(figure -> Math.round(Double.parseDouble(figure.replace(',', '.')) * 1e9));
    }

    private Optional<Boolean> passed() {
        return flag("/smart_status/passed");
    }

    private Optional<Long> at(String pointer) {
        return number(root.at(pointer));
    }

    private Optional<Boolean> flag(String pointer) {
        return Optional.of(root.at(pointer)).filter(JsonNode::isBoolean).map(JsonNode::booleanValue);
    }

    private Optional<String> text(String pointer) {
        return Optional.of(root.at(pointer))
                .filter(JsonNode::isString)
                .map(node -> node.asString().strip())
                .filter(text -> !text.isEmpty());
    }

    private Optional<String> inText(Pattern pattern) {
        return root.at("/smartctl/output")
                .valueStream()
                .map(line -> pattern.matcher(line.asString("")))
                .filter(Matcher::find)
                .map(match -> match.group(1))
                .findFirst();
    }
}
