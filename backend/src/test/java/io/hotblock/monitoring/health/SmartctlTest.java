package io.hotblock.monitoring.health;

import static io.hotblock.monitoring.health.Reports.reading;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SmartctlTest {
    @TempDir
    private Path folder;

    @Test
    void readsASataSsdByItsAttributesNames() {
        SmartReading ssd = reading("sata-ssd");
        assertThat(ssd.failures()).isEmpty();
        assertThat(ssd.reallocatedSectors()).isEqualTo(4);
        assertThat(ssd.interfaceErrors()).isEqualTo(7);
        assertThat(ssd.wearPercent()).isEqualTo(12);
        assertThat(ssd.writtenBytes()).isEqualTo(20_000L << 30);
        assertThat(ssd.writeAmplification()).isEqualTo(2.5);
        assertThat(ssd.writeCache()).isFalse();
        assertThat(ssd.temperatureCelsius()).isEqualTo(41);
    }

    @Test
    void readsAFailingDiskAndBelievesNoGuessedName() {
        SmartReading disk = reading("sata-failing");
        assertThat(disk.failures()).containsExactly("Reallocated_Sector_Ct is past its threshold");
        assertThat(disk.selfTestFailed()).isTrue();
        assertThat(disk.pendingSectors()).isEqualTo(16);
        assertThat(disk.uncorrectableErrors()).isEqualTo(21);
        assertThat(disk.writtenBytes()).isEqualTo(4_096_000_000L);
        assertThat(disk.temperatureLimitCelsius()).isEqualTo(55);
        assertThat(disk.wearPercent()).isNull();
        assertThat(disk.interfaceErrors()).isNull();
    }

    @Test
    void readsSas() {
        SmartReading ssd = reading("sas-ssd");
        assertThat(ssd.model()).isEqualTo("EXAMPLE SAS800");
        assertThat(ssd.writtenBytes()).isEqualTo(1_234_567_000_000L);
        assertThat(ssd.uncorrectableErrors()).isEqualTo(3);
        assertThat(ssd.reallocatedSectors()).isEqualTo(3);
        assertThat(ssd.wearPercent()).isEqualTo(2);
        assertThat(ssd.writeCache()).isTrue();
        assertThat(ssd.temperatureLimitCelsius()).isEqualTo(65);
        assertThat(reading("sas-ssd", "\"passed\": true", "\"passed\": false").failures())
                .hasSize(1);
    }

    @Test
    void readsNvmeAndTellsHeatFromFailure() {
        SmartReading ssd = SmartReport.parse(Reports.of("nvme"), true).reading();
        assertThat(ssd.writtenBytes()).isEqualTo(51_200_000_000_000L);
        assertThat(ssd.temperatureLimitCelsius()).isEqualTo(77);
        assertThat(ssd.writeCache()).isTrue();
        assertThat(ssd.writeAmplification()).isNull();

        SmartReading hot =
                reading("nvme", "warning\": 0", "warning\": 2", "true", "false", "status\": 0", "status\": 8");
        assertThat(hot.overheated()).isTrue();
        assertThat(hot.failures()).isEmpty();
        assertThat(reading("nvme", "warning\": 0", "warning\": 9").failures()).hasSize(2);
        assertThat(reading("nvme", "100000000", "9".repeat(30)).writtenBytes()).isNull();
    }

    @Test
    void saysWhySmartIsUnknown() {
        assertThat(why("{\"smartctl\": {\"exit_status\": 3}}")).contains("asleep");
        assertThat(why("{\"smartctl\": {\"exit_status\": 2, \"messages\": [{\"string\": \"Permission denied\"}]}}"))
                .contains("Permission denied");
        assertThat(why("{\"smartctl\": {\"exit_status\": 4}, \"smart_support\": {\"available\": false}}"))
                .contains("offers no SMART");
        assertThat(why("{\"smartctl\": {}, \"smart_support\": {\"available\": true, \"enabled\": false}}"))
                .contains("switched off");
        assertThat(why("UNRECOGNIZED OPTION: json")).contains("smartmontools 7");
        assertThat(why("")).contains("smartmontools 7");
        assertThat(new Smartctl(folder + "/none", Duration.ofMinutes(1))
                        .read("/x")
                        .reason())
                .contains("not installed");
    }

    @Test
    void theRealSmartctlAcceptsItsOptions() throws IOException {
        // It looks at the device only after it has parsed them all.
        Path file = Files.createFile(folder.resolve("not a drive"));
        assertThat(new Smartctl().read(file.toString()).reason()).contains(file + ": Unable to detect device type");
    }

    @Test
    void givesUpOnASilentDrive() throws IOException {
        var smartctl = new Smartctl(Reports.standIn(folder, "exec sleep 600").toString(), Duration.ofMillis(50));
        assertThat(smartctl.read("/x").reason()).contains("did not answer");
    }

    private static String why(String output) {
        Smartctl.Answer answer = SmartReport.parse(output, null);
        assertThat(answer.reading()).isNull();
        return answer.reason();
    }
}
