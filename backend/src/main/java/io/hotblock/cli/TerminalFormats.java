package io.hotblock.cli;

import io.hotblock.platform.text.Wording;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/** Puts the API's values into words, going by the names of their fields. */
final class TerminalFormats {
    static final String NOTHING = "-";

    private static final List<String> UNITS = List.of("KiB", "MiB", "GiB", "TiB", "PiB", "EiB");
    private static final Set<String> DISK_FIELDS = Set.of("disks", "spares", "groups", "failedDisks", "adoptDisk");
    private static final Set<String> ACRONYMS =
            Set.of("id", "io", "nbd", "nbds", "url", "ssd", "tls", "chap", "raid", "rbd");

    /** The system's limit on caches is a decimal figure, and so is what counts towards it. */
    private static final Set<String> DECIMAL_SIZES = Set.of("systemLimitBytes", "systemUsedBytes", "countedBytes");

    private final UnaryOperator<String> diskPaths;

    TerminalFormats(UnaryOperator<String> diskPaths) {
        this.diskPaths = diskPaths;
    }

    /** "ssdWriteBytes" is "SSD write". A unit is left out, since the value has its own. */
    static String label(String field) {
        String words = Arrays.stream(
                        field.replaceFirst("(Bytes|Micros|Seconds)$", "").split("(?=[A-Z])"))
                .map(word -> word.toLowerCase(Locale.ROOT))
                .map(word -> ACRONYMS.contains(word) ? word.toUpperCase(Locale.ROOT) : word)
                .collect(Collectors.joining(" "));
        String label = words.isEmpty() ? words : Character.toUpperCase(words.charAt(0)) + words.substring(1);
        return label.replace("Iscsi", "iSCSI").replace("ssds", "SSDs");
    }

    static String size(long bytes) {
        if (bytes < 1024) {
            return bytes + " bytes";
        }
        int power = (Long.SIZE - 1 - Long.numberOfLeadingZeros(bytes)) / 10;
        return String.format(Locale.ROOT, "%.1f %s", (double) bytes / (1L << (10 * power)), UNITS.get(power - 1));
    }

    static String size(JsonNode object, String field) {
        return size(object.path(field).asLong());
    }

    static String duration(long seconds) {
        if (seconds < 120) {
            return seconds + " s";
        }
        return seconds < 7200 ? seconds / 60 + " min" : "%d h %d min".formatted(seconds / 3600, seconds / 60 % 60);
    }

    String value(String field, JsonNode value) {
        if (value.isNull() && field.equals("dirtyBytes")) {
            return "unknown";
        } else if (value.isNull() || value.isMissingNode() || (value.isContainer() && value.isEmpty())) {
            return NOTHING;
        } else if (value.isArray()) {
            return value.valueStream()
                    .map(item -> value(field, item))
                    .collect(Collectors.joining(value.get(0).isArray() ? "; " : ", "));
        } else if (value.isBoolean()) {
            return value.asBoolean() ? "yes" : "no";
        } else if (value.isNumber()) {
            return number(field, value);
        } else if (!value.isString()) {
            return value.toString();
        }
        String text = value.asString();
        return DISK_FIELDS.contains(field)
                ? diskPaths.apply(text)
                : text.replaceFirst("^(\\d{4}-\\d\\d-\\d\\dT[\\d:]{8})\\.\\d+Z$", "$1Z");
    }

    private static String number(String field, JsonNode value) {
        if (DECIMAL_SIZES.contains(field)) {
            return Wording.size(value.asLong());
        } else if (field.endsWith("Bytes")) {
            return size(value.asLong());
        } else if (field.matches("(b|.*B)ytesPerSecond")) {
            return size(value.asLong()) + "/s";
        } else if (field.endsWith("Micros")) {
            return value.asLong() + " us";
        } else if (field.endsWith("Seconds") || field.equals("secondsLeft")) {
            return duration((long) value.asDouble());
        } else if (field.matches(".*([Pp]rogress|Ratio|Coverage)")) {
            return (int) (value.asDouble() * 100) + "%";
        }
        return value.asString();
    }
}
