package io.hotblock.monitoring.health;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;

/** Made-up drives, in smartctl's JSON. */
final class Reports {
    private Reports() {}

    /** {@code changes} are pairs of a text and what replaces it. */
    static String of(String name, String... changes) {
        try (var file = Reports.class.getResourceAsStream("/smart/" + name + ".json")) {
            String json = new String(file.readAllBytes(), StandardCharsets.UTF_8);
            for (int i = 0; i < changes.length; i += 2) {
                assertThat(json).contains(changes[i]);
                json = json.replace(changes[i], changes[i + 1]);
            }
            return json;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static SmartReading reading(String name, String... changes) {
        return SmartReport.parse(of(name, changes), null).reading();
    }

    /** A shell script in smartctl's place. */
    static Path standIn(Path folder, String script) throws IOException {
        Path program = Files.writeString(folder.resolve("smartctl"), "#!/bin/sh\n" + script + "\n");
        return Files.setPosixFilePermissions(program, PosixFilePermissions.fromString("rwx------"));
    }
}
