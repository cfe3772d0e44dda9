package io.hotblock.caching.license;

import static java.net.http.HttpRequest.BodyPublishers.ofByteArray;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.TestAppliance;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LicensesTest {
    private final LocalDate today = LocalDate.now(ZoneOffset.UTC);

    @TempDir
    Path folder;

    @BeforeEach
    void makeKeys() {
        for (var vendor : List.of("vendor", "stranger")) {
            LicenseKeys.generate(folder.resolve(vendor + ".key"), folder.resolve(vendor + ".pub"));
        }
    }

    private TestAppliance trusting(String vendor) {
        return TestAppliance.start(TestAppliance.settings(folder, folder.resolve(vendor + ".pub")));
    }

    private String issue(String vendor, String serial, @Nullable LocalDate expires) {
        return LicenseFile.issue(LicenseKeys.readPrivate(folder.resolve(vendor + ".key")), serial, "Müller AG", expires)
                .text();
    }

    private static String field(TestAppliance box, String name) {
        return box.get("/license").ok().get(name).asString("");
    }

    private static void assertState(TestAppliance box, String state, boolean permitsCaching) {
        assertThat(field(box, "state")).isEqualTo(state);
        assertThat(box.bean(Licenses.class).permitsCaching()).isEqualTo(permitsCaching);
    }

    @Test
    void theEvaluationLastsNinetyDaysAndComesOnce() {
        try (var box = TestAppliance.start(folder)) {
            assertState(box, "none", false);
            assertThat(box.put("/license", issue("vendor", field(box, "serial"), null))
                            .code())
                    .isEqualTo("no-license-key");
            var started = box.post("/license/evaluation").ok();
            assertThat(started.get("warning").isNull()).isTrue();

            box.advanceClock(Duration.ofDays(89));
            box.restart();
            assertState(box, "evaluation", true);
            var again = box.post("/license/evaluation").ok();
            assertThat(again.get("expires")).isEqualTo(started.get("expires"));
            assertThat(again.get("serial")).isEqualTo(started.get("serial"));
            assertThat(field(box, "warning")).contains("expires");

            box.advanceClock(Duration.ofDays(1));
            assertState(box, "expired", false);
            assertThat(box.post("/license/evaluation").code()).isEqualTo("evaluation-used");
        }
    }

    @Test
    void onlyTheVendorsUnchangedLicenceForThisApplianceInstalls() {
        try (var box = trusting("vendor")) {
            var serial = field(box, "serial");
            var lastDay = today.plusDays(100);
            var good = issue("vendor", serial, lastDay);
            box.put("/license", good).ok();

            for (var bad : List.of(
                    issue("stranger", serial, null),
                    good.replace(lastDay.toString(), "2999-01-01"),
                    good.replace(" AG", " SA"),
                    good.replace("ssd-cache", "other"),
                    good.replace("==", "!"),
                    good.replace("\"format\" : 1", "\"format\" : 2"))) {
                assertThat(box.put("/license", bad).code()).as(bad).isEqualTo("license-invalid");
            }
            assertThat(box.put("/license", issue("vendor", Serials.random(), null))
                            .code())
                    .isEqualTo("license-wrong-serial");
            assertThat(box.put("/license", issue("vendor", serial, today.minusDays(1)))
                            .code())
                    .isEqualTo("license-expired");
            assertThat(box.post("/license/evaluation").code()).isEqualTo("already-licensed");

            var backup = box.post("/backups").text();
            assertThat(box.post("/restores?wait=true", backup.replace(serial, Serials.random()))
                            .text())
                    .contains("has a licence for its own serial");
            try (var successor = TestAppliance.start(
                    TestAppliance.settings(folder.resolve("successor"), folder.resolve("vendor.pub")))) {
                successor.post("/restores?wait=true", backup).ok();
                assertState(successor, "licensed", true);
                assertThat(field(successor, "serial")).isEqualTo(serial);
            }

            box.restart();
            box.advanceClock(Duration.ofDays(99));
            assertState(box, "licensed", true);
            assertThat(field(box, "licensee")).isEqualTo("Müller AG");
            assertThat(field(box, "expires")).isEqualTo(lastDay.plusDays(1) + "T00:00:00Z");
            box.advanceClock(Duration.ofDays(2));
            assertState(box, "expired", false);
        }
        try (var box = trusting("stranger")) {
            assertState(box, "none", false);
            assertThat(field(box, "warning")).contains("--license-key");
        }
    }

    @Test
    void filesAreReadAsEditorsSaveThem() throws IOException {
        var key = folder.resolve("vendor.pub");
        Files.writeString(key, asOnWindows("Our key:\n" + Files.readString(key)), UTF_16LE);
        try (var box = trusting("vendor")) {
            var typedSerial = " " + field(box, "serial").replace('-', ' ').replace("HB", "hb");
            var saved = asOnWindows(issue("vendor", typedSerial, null));
            for (var encoding : List.of(UTF_8, UTF_16LE)) {
                var reply = box.send(box.request("/license").PUT(ofByteArray(saved.getBytes(encoding))));
                assertThat(reply.ok().get("state").asString()).isEqualTo("licensed");
            }
        }
    }

    private static String asOnWindows(String text) {
        return "\uFEFF" + text.replace("\n", " \r\n");
    }
}
