package io.hotblock.monitoring.health;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Made-up reports of a 500 GB SSD that has run for 1,000 days, each with a fault that real firmware has. */
class FirmwareQuirksTest {
    private static final long DRIVE_BYTES = 500_000_000_000L;
    private static final Instant NOW = Instant.parse("2030-01-01T00:00:00Z");

    /** {@code attributes} are like "241 Name normalised raw", with semicolons between. */
    private static SmartReading sata(Long sectorsWritten, Long percentageUsed, String attributes) {
        var root = (ObjectNode) JsonMapper.shared().readTree(Reports.of("sata-ssd", "4800", "24000"));
        root.putObject("user_capacity").put("bytes", DRIVE_BYTES);
        var table = root.putObject("ata_smart_attributes").putArray("table");
        for (String attribute : attributes.split("; ", -1)) {
            String[] parts = attribute.split(" ", -1);
            table.addObject()
                    .put("id", Integer.parseInt(parts[0]))
                    .put("name", parts[1])
                    .put("value", Integer.parseInt(parts[2]))
                    .putObject("raw")
                    .put("string", parts[3]);
        }
        var pages = root.putObject("ata_device_statistics").putArray("pages");
        pages.addObject()
                .put("number", 1)
                .putArray("table")
                .addObject()
                .put("offset", 24)
                .put("value", sectorsWritten);
        pages.addObject()
                .put("number", 7)
                .putArray("table")
                .addObject()
                .put("offset", 8)
                .put("value", percentageUsed);
        return SmartReport.parse(root.toString(), null).reading();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            wrapped, with the whole count | 1215752192 | 30  | 246 Total_LBAs_Written 100 100000000000                         | 51200000000000 | 30
            wrapped, by an older name     | 1215752192 | 30  | 246 Total_Host_Sector_Write 100 100000000000                    | 51200000000000 | 30
            wrapped, and alone            | 1215752192 | 30  | 9 Power_On_Hours 100 24000                                      |                | 30
            new, and not wrapped          | 1000000    | 0   | 9 Power_On_Hours 100 24000                                      | 512000000      | 0
            255 on a healthy drive        |            | 255 | 233 Media_Wearout_Indicator 97 0; 241 Host_Writes_GiB 100 40000 | 42949672960000 | 3
            255, and alone                |            | 255 | 9 Power_On_Hours 100 24000                                      |                |
            32 MiB called sectors         |            | 20  | 241 Total_LBAs_Written 100 3000000                              |                | 20
            sectors called GiB            | 400000000  | 0   | 241 Total_Writes_GiB 100 400000000                              | 204800000000   | 0
            an indicator that counts up   |            |     | 230 Media_Wearout_Indicator 2 0                                 |                |
            life left that counts up      |            |     | 231 SSD_Life_Left 2 98; 241 Lifetime_Writes_GiB 100 3000        | 3221225472000  |
            """)
    void aHealthySsdRaisesNothing(String quirk, Long sectors, Long used, String attributes, Long written, Long wear) {
        SmartReading ssd = sata(sectors, used, attributes);
        assertThat(Arrays.asList(ssd.writtenBytes(), ssd.wearPercent()))
                .as(quirk)
                .containsExactly(written, wear);
        SmartHistory history = SmartHistory.after(null, NOW, ssd, 70);
        for (SsdRating rating : Arrays.asList(null, new SsdRating(180.0, null, null))) {
            assertThat(HealthThresholds.wear("/ssd", Endurance.of(DRIVE_BYTES, rating, history), true, NOW))
                    .isEmpty();
        }
    }

    @Test
    void aWornSsdIsStillWorn() {
        assertThat(sata(900_000_000_000L, 255L, "177 Wear_Leveling_Count 1 3700")
                        .wearPercent())
                .isEqualTo(255);
        assertThat(sata(1215752192L, 130L, "202 Percent_Lifetime_Remain 0 100").wearPercent())
                .isEqualTo(130);
        assertThat(sata(null, null, "177 Wear_Leveling_Count 1 2900; 241 Total_LBAs_Written 99 900000000000")
                        .wearPercent())
                .isEqualTo(99);
        assertThat(Reports.reading("nvme", "used\": 10", "used\": 255").wearPercent())
                .isEqualTo(255);
        assertThat(Reports.reading("nvme", "used\": 10", "used\": 255", "100000000", "0")
                        .wearPercent())
                .isNull();
    }

    @Test
    void theLeapFromAWrappedCountToTheWholeIsNoPace() {
        SmartHistory wrapped = SmartHistory.after(null, NOW, sata(4_000_000_000L, 5L, "9 Power_On_Hours 100 1"), 70);
        SmartReading whole = sata(4_000_000_000L, 5L, "246 Total_LBAs_Written 100 100000000000");
        assertThat(wrapped.writes()).hasSize(1);
        assertThat(SmartHistory.after(wrapped, NOW.plus(Duration.ofDays(1)), whole, 70)
                        .writtenBytesPerDay())
                .contains(51.2e9);
    }

    /** The results are newest first, and smartctl's status has its bit for a failed test in each case. */
    @ParameterizedTest
    @CsvSource({
        "sas-ssd, 0 7, false",
        "sas-ssd, 15 1 7 0, true",
        "sas-ssd, 3 0 5, false",
        "sata-ssd, 0 121, false",
        "sata-ssd, 249 33 121 0, true",
        "nvme, 0 7, false",
        "nvme, 2 7 0, true"
    })
    void theLatestSelfTestWithAVerdictCounts(String drive, String results, boolean failed) {
        var root = (ObjectNode) JsonMapper.shared().readTree(Reports.of(drive));
        root.withObject("/smartctl").put("exit_status", 128);
        int place = 0;
        for (String result : results.split(" ", -1)) {
            ObjectNode verdict = switch (drive) {
                case "sas-ssd" -> root.withObject("/scsi_self_test_" + place + "/result");
                case "nvme" -> root.withObject("/nvme_self_test_log/table/" + place + "/self_test_result");
                default -> root.withObject("/ata_smart_self_test_log/standard/table/" + place + "/status");
            };
            verdict.put("value", Integer.parseInt(result));
            place++;
        }
        assertThat(SmartReport.parse(root.toString(), null).reading().selfTestFailed())
                .isEqualTo(failed);
    }

    @Test
    void anOlderSmartctlHasTheSasLogAsText() {
        String passed = "\"# 1  Background long   Completed                   -     90    - [-   -    -]\", ";
        String failed = "\"# 2  Background short  Failed in segment -->       3     80   77 [0x3 0x11 0x0]\", ";
        assertThat(Reports.reading("sas-ssd", "status\": 4", "status\": 128", "put\": [", "put\": [" + passed + failed)
                        .selfTestFailed())
                .isFalse();
        assertThat(Reports.reading("sas-ssd", "put\": [", "put\": [" + failed + passed)
                        .selfTestFailed())
                .isTrue();
    }
}
