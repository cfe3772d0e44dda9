package io.hotblock.e2e;

import static io.hotblock.e2e.Tools.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** No request that schemathesis makes from the OpenAPI description gets a 5xx. schemathesis.toml says what is left out. */
class ApiFuzzTest {
    private static final Path SCHEMATHESIS =
            Path.of(System.getProperty("hotblock.root", "."), ".venv/bin/schemathesis");
    private static final String EXAMPLES = System.getProperty("fuzz.examples", "4");
    private static final String PHASES = System.getProperty("fuzz.phases", "fuzzing");
    private static final String SEED = System.getProperty("fuzz.seed", "1");
    private static final int PATIENCE_MINUTES = 30;

    @Test
    void noRequestIsAnsweredWithAServerError(@TempDir Path folder) throws Exception {
        assertThat(SCHEMATHESIS)
                .as("schemathesis, which `src/set-up test` installs")
                .isExecutable();
        Path noDevices = Files.createDirectory(folder.resolve("sys"));
        String options = "-XX:TieredStopAtLevel=1 -Dhotblock.sysfs=" + noDevices;
        try (var appliance = Appliance.start(folder, Map.of("HOTBLOCK_JAVA_OPTS", options))) {
            furnish(appliance);
            Files.write(
                    folder.resolve("disks.dict"),
                    appliance
                            .api()
                            .get("/disks")
                            .valueStream()
                            .map(disk -> disk.get("id").toString())
                            .toList());

            assertThat(fuzz(appliance, folder)).contains(" generated");
            assertThat(appliance.log())
                    .as("a job or a request failed unexpectedly")
                    .doesNotContain(" ERROR ");
            assertThat(appliance.api().get("/jobs"))
                    .as("some requests got as far as a job")
                    .hasSizeGreaterThan(4);
        }
    }

    private static void furnish(Appliance appliance) throws Exception {
        Api api = appliance.api();
        var members = List.of(appliance.addFileDisk("a", 96 * MIB, "hdd"), appliance.addFileDisk("b", 96 * MIB, "hdd"));
        api.call("POST", "/pools", Map.of("name", "tank", "raid", "raid1", "disks", members));
        for (String name : List.of("cached", "tenant", "plain", "doomed")) {
            api.call("POST", "/virtual-disks", Map.of("name", name, "pool", "tank", "sizeBytes", 16 * MIB));
            api.exportOverIscsiToo(name);
        }
        api.setCache("cached", "database", appliance.addFileDisk("own", 48 * MIB, "ssd"));
        api.call(
                "POST",
                "/shared-caches",
                Map.of("name", "fast", "disks", List.of(appliance.addFileDisk("shared", 96 * MIB, "ssd"))));
        api.setCache("tenant", Map.of("sharedCache", "fast"));
        api.setCache("doomed", Map.of("sharedCache", "fast"));
        for (int number = 0; number < 8; number++) {
            appliance.addFileDisk("unused" + number, 96 * MIB, number % 2 == 0 ? "ssd" : "hdd");
        }
    }

    private static String fuzz(Appliance appliance, Path folder) throws Exception {
        Path config = Files.copy(
                Path.of(ApiFuzzTest.class.getResource("/schemathesis.toml").toURI()),
                folder.resolve("schemathesis.toml"));
        // Left to fetch this itself, it would give a busy machine 10 seconds.
        Path description = Files.writeString(
                folder.resolve("openapi.json"),
                appliance.api().get("/openapi.json").toString());
        Path report = folder.resolve("report");
        var command = new ProcessBuilder(
                        SCHEMATHESIS.toAbsolutePath().toString(),
                        "--config-file=" + config,
                        "--no-color",
                        "run",
                        description.toString(),
                        "--url=" + appliance.baseUrl(),
                        "--seed=" + SEED,
                        "--max-examples=" + EXAMPLES,
                        "--phases=" + PHASES)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(report.toFile());
        String token =
                Files.readString(appliance.dataDir().resolve("admin.token")).strip();
        command.environment().putAll(Map.of("FUZZ_TOKEN", token, "no_proxy", "*"));
        Process process = command.start();
        try {
            boolean passed = process.waitFor(PATIENCE_MINUTES, TimeUnit.MINUTES) && process.exitValue() == 0;
            String printed = Files.readString(report);
            assertThat(passed)
                    .withFailMessage("%s%n%s", printed, appliance.log())
                    .isTrue();
            return printed;
        } finally {
            process.destroyForcibly();
        }
    }
}
