package io.hotblock.monitoring.health;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * A SATA drive's device statistics, which are standard and so come first, and its attributes. Makers give an
 * attribute's number different meanings and units, so those go by the names from smartmontools' drive database.
 * Firmware gets either wrong, so a figure for wear or writes that the others contradict counts as unknown.
 */
final class AtaTables {
    private static final long MIB = 1L << 20;
    private static final long GIB = 1L << 30;

    private static final Map<String, Long> HOST_WRITE_UNITS = Map.of(
            "Host_Writes_MiB", MIB,
            "Host_Writes_32MiB", 32 * MIB,
            "Host_Writes_GiB", GIB,
            "Lifetime_Writes_GiB", GIB,
            "Total_Writes_GiB", GIB);
    private static final Map<String, Long> FLASH_WRITE_UNITS = Map.of(
            "NAND_Writes_32MiB", 32 * MIB,
            "Flash_Writes_32MiB", 32 * MIB,
            "NAND_Writes_1GiB", GIB,
            "NAND_Writes_GiB", GIB,
            "Flash_Writes_GiB", GIB,
            "Total_NAND_Writes_GiB", GIB,
            "Lifetime_NAND_Prg_GiB", GIB);

    /** The normalised value of each counts down from 100. */
    private static final Set<String> LIFE_LEFT = Set.of(
            "Wear_Leveling_Count",
            "Media_Wearout_Indicator",
            "SSD_Life_Left",
            "Percent_Lifetime_Remain",
            "Percent_Life_Remaining",
            "Remaining_Lifetime_Perc");

    /** Western Digital's indicator has a name of those, and counts up from 0. */
    private static final int WEAR_COUNTING_UP = 230;

    /** No flash wears out in fewer drive writes, or lasts for more. */
    private static final int LEAST_DRIVE_WRITES = 50;

    private static final int MOST_DRIVE_WRITES = 200_000;

    private static final Pattern LEADING_COUNT = Pattern.compile("(\\d{1,18})(?: .*)?");

    private final JsonNode root;

    AtaTables(JsonNode root) {
        this.root = root;
    }

    /** An old-age attribute past its threshold, such as a temperature, predicts no failure. */
    List<String> failingAttributes() {
        return attributes()
                .filter(attribute -> attribute.at("/flags/prefailure").asBoolean(false)
                        && attribute.path("when_failed").asString("").equals("now"))
                .map(attribute -> name(attribute) + " is past its threshold")
                .toList();
    }

    Optional<Long> reallocatedSectors() {
        return raw("Reallocated_Sector_Ct", "Reallocate_NAND_Blk_Cnt", "Retired_Block_Count")
                .or(() -> statistic(3, 0x20));
    }

    Optional<Long> pendingSectors() {
        return raw("Current_Pending_Sector");
    }

    Optional<Long> uncorrectableErrors() {
        return statistic(4, 0x08)
                .or(() -> raw("Reported_Uncorrect", "Uncorrectable_Error_Cnt", "Offline_Uncorrectable"));
    }

    Optional<Long> interfaceErrors() {
        return statistic(6, 0x18).or(() -> raw("UDMA_CRC_Error_Count", "CRC_Error_Count"));
    }

    /** Healthy SandForce drives have the statistic at its maximum, so that needs an attribute at its minimum. */
    Optional<Long> wearPercent() {
        Optional<Long> byAttributes = wearByAttributes();
        return statistic(7, 0x08)
                .filter(percent -> percent < SmartReport.MOST_WEAR_PERCENT || byAttributes.orElse(0L) >= 99)
                .or(() -> byAttributes.filter(percent -> countedWrites()
                        .filter(bytes -> !mayHaveWrapped(bytes) && areTooFewFor(percent, bytes))
                        .isEmpty()));
    }

    /** Many drives keep only 32 bits of the statistic, and the whole count in an attribute. */
    Optional<Long> writtenBytes() {
        return countedWrites()
                .filter(bytes ->
                        !mayHaveWrapped(bytes) || !areTooFewFor(wearPercent().orElse(0L), bytes));
    }

    private Optional<Long> wearByAttributes() {
        return attributes()
                .filter(attribute -> isKnownDrive()
                        && LIFE_LEFT.contains(name(attribute))
                        && attribute.path("id").asInt(0) != WEAR_COUNTING_UP)
                .flatMap(attribute -> SmartReport.number(attribute.path("value")).stream())
                .filter(left -> left <= 100)
                .min(Long::compare)
                .map(left -> 100 - left);
    }

    private Optional<Long> countedWrites() {
        Optional<Long> statistic = statistic(1, 0x18).flatMap(this::sectorsInBytes);
        // Some count 32 MiB or 1 GiB under this name. Taken as sectors, that is never as much as the drive holds.
        Optional<Long> sectors = raw("Total_LBAs_Written", "Total_Host_Sector_Write")
                .filter(count -> isKnownDrive())
                .flatMap(this::sectorsInBytes)
                .filter(bytes -> bytes >= capacityBytes());
        return statistic
                .filter(bytes -> bytes >= SmartReading.WRAPPING_BYTES)
                .or(() -> Stream.of(statistic, bytes(HOST_WRITE_UNITS), sectors)
                        .flatMap(Optional::stream)
                        .filter(bytes -> bytes / MOST_DRIVE_WRITES <= capacityBytes())
                        .max(Long::compare));
    }

    private boolean mayHaveWrapped(long writtenBytes) {
        return writtenBytes < SmartReading.WRAPPING_BYTES
                && statistic(1, 0x18).flatMap(this::sectorsInBytes).equals(Optional.of(writtenBytes))
                && bytes(HOST_WRITE_UNITS).isEmpty();
    }

    private boolean areTooFewFor(long wearPercent, long writtenBytes) {
        return wearPercent >= Endurance.LEAST_TELLING_WEAR
                && writtenBytes < wearPercent / 100.0 * LEAST_DRIVE_WRITES * capacityBytes();
    }

    private Optional<Long> sectorsInBytes(long sectors) {
        return SmartReport.times(
                sectors, SmartReport.number(root.path("logical_block_size")).orElse(512L));
    }

    /** A small drive's, if it does not tell. */
    private long capacityBytes() {
        return SmartReport.number(root.at("/user_capacity/bytes")).orElse(64 * GIB);
    }

    Optional<Double> writeAmplification(long writtenBytes) {
        // Crucial and Micron count the pages that hosts asked for apart from those that the drive added.
        return raw("Host_Program_Page_Count")
                .filter(host -> host > 0)
                .flatMap(host -> raw("FTL_Program_Page_Count", "Bckgnd_Program_Page_Cnt")
                        .map(own -> (host + own) / (double) host))
                .or(() -> bytes(FLASH_WRITE_UNITS)
                        .filter(flash -> flash > 0 && writtenBytes > 0)
                        .map(flash -> flash / (double) writtenBytes));
    }

    /** For any other, the names are smartctl's guesses. */
    private boolean isKnownDrive() {
        return root.path("in_smartctl_database").asBoolean(false);
    }

    private Optional<Long> bytes(Map<String, Long> units) {
        // Some drives have a name twice: for a timed workload, and for their whole life.
        return attributes()
                .filter(attribute -> units.containsKey(name(attribute)))
                .flatMap(attribute ->
                        count(attribute)
                                .flatMap(count -> SmartReport.times(count, units.get(name(attribute))))
                                .stream())
                .max(Long::compare);
    }

    private Optional<Long> raw(String... names) {
        return Stream.of(names)
                .flatMap(wanted ->
                        attributes().filter(attribute -> name(attribute).equals(wanted)))
                .flatMap(attribute -> count(attribute).stream())
                .findFirst();
    }

    /** The raw number may pack several counters; the text has them apart, the main one first. */
    private static Optional<Long> count(JsonNode attribute) {
        Matcher match = LEADING_COUNT.matcher(attribute.at("/raw/string").asString(""));
        return match.matches() ? Optional.of(Long.valueOf(match.group(1))) : Optional.empty();
    }

    private Optional<Long> statistic(int page, int offset) {
        return root.at("/ata_device_statistics/pages")
                .valueStream()
                .filter(candidate -> candidate.path("number").asInt(-1) == page)
                .flatMap(found -> found.path("table").valueStream())
                .filter(entry -> entry.path("offset").asInt(-1) == offset)
                .flatMap(entry -> SmartReport.number(entry.path("value")).stream())
                .findFirst();
    }

    private Stream<JsonNode> attributes() {
        return root.at("/ata_smart_attributes/table").valueStream();
    }

    private static String name(JsonNode attribute) {
        return attribute.path("name").asString("");
    }
}
