package io.hotblock.monitoring.health;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.hotblock.TestAppliance.Reply;
import io.hotblock.engine.RawDisk;
import io.hotblock.storage.disk.DiskClaims;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import tools.jackson.databind.JsonNode;

/** With real fio. */
class QualificationTest extends HealthFixture {
    private Path withData(Path path) throws IOException {
        try (var file = new RandomAccessFile(path.toFile(), "rw")) {
            file.writeBytes("precious".repeat(512));
        }
        return path;
    }

    private Reply qualify(String id, Path confirm, boolean wipe, double roundSeconds) {
        var request = Map.of("confirm", confirm.toString(), "wipe", wipe, "roundSeconds", roundSeconds, "maxRounds", 5);
        return box.post("/disks/" + id + "/qualifications", request);
    }

    private JsonNode outcome(Reply started) {
        return get("/jobs/" + started.ok().path("id").asString() + "?wait=true");
    }

    private static ProcessHandle awaitFio() {
        return await().until(
                        () -> ProcessHandle.current()
                                .children()
                                .filter(child ->
                                        child.info().command().orElse("").endsWith("/fio"))
                                .findAny(),
                        Optional::isPresent)
                .orElseThrow();
    }

    private void assertFreeAndBlank(String id) {
        JsonNode disk = box.post("/disks/" + id + "/probe").ok();
        assertThat(disk.path("usedBy").isNull()).isTrue();
        assertThat(disk.path("state").asString()).isEqualTo("online");
        assertThat(disk.at("/content/kind").asString()).isEqualTo("blank");
    }

    @Test
    void measuresTheNamedDiskAloneAndLeavesItBlank() throws IOException {
        Path bystander = withData(file("ssd", 24 * MIB));
        byte[] before = Files.readAllBytes(bystander);
        Path path = withData(file("ssd:${HOME} \\:$pagesize", 24 * MIB + 512));
        String id = register(path, "ssd");

        JsonNode job = outcome(qualify(id, path, true, 0.02));
        assertThat(job.path("state").asString()).as(job.toString()).isEqualTo("succeeded");
        assertThat(job.at("/result/grade").asString()).isIn("good", "fair", "poor");
        JsonNode run = get("/disks/" + id + "/tests").path("qualification");
        Map.of("fill", 2, "rounds", 5, "blockSizes", 6, "queueDepths", 6, "patterns", 4)
                .forEach((part, points) -> assertThat(run.path(part)).as(part).hasSize(points));
        assertThat(run.path("fill").findValues("iops")).allMatch(iops -> iops.asDouble() > 0);
        assertFreeAndBlank(id);
        assertThat(Files.mismatch(path, file("zeros", 24 * MIB + 512))).isEqualTo(-1);
        assertThat(Files.mismatch(bystander, Files.write(folder.resolve("before"), before)))
                .isEqualTo(-1);
    }

    @Test
    void refusesWhatWasNotGivenUp() throws IOException {
        Path path = withData(file("kept", 32 * MIB));
        String id = register(path, "ssd");
        assertThat(qualify(id, path.resolveSibling("other"), true, 1).code()).isEqualTo("invalid-request");
        assertThat(qualify(id, path, false, 1).code()).isEqualTo("disk-not-blank");
        assertThat(qualify(id, path, true, 0).code()).isEqualTo("invalid-request");
        try (var holder = RawDisk.exclusive(path)) {
            assertThat(holder.handle()).exists();
            assertThat(qualify(id, path, true, 1).code()).isEqualTo("disk-in-use");
        }
        assertThat(Files.readString(path)).startsWith("precious");

        Path member = file("member", 32 * MIB);
        String memberId = register(member, "ssd");
        pool("used", memberId).ok();
        assertThat(qualify(memberId, member, true, 1).code()).isEqualTo("disk-in-use");
        Path labelled = Files.copy(member, folder.resolve("copy"));
        box.delete("/pools/used");
        Files.move(labelled, member, StandardCopyOption.REPLACE_EXISTING);
        assertThat(qualify(memberId, member, false, 1).detail()).contains("part of the Hotblock pool");
    }

    @Test
    void aDiskThatChangesAfterTheConsentIsNotOpened() throws Throwable {
        Path exchanged = file("exchanged", 32 * MIB);
        assertNotSeized(
                exchanged, () -> Files.move(file("new", 32 * MIB), exchanged, StandardCopyOption.REPLACE_EXISTING));
        Path filled = file("filled", 32 * MIB);
        assertNotSeized(filled, () -> withData(filled));
    }

    private void assertNotSeized(Path path, Executable change) throws Throwable {
        Qualifications qualifications = box.bean(Qualifications.class);
        UUID id = UUID.fromString(register(path, "ssd"));
        // As when a job is submitted, or the claim would be taken for an abandoned one.
        synchronized (box.bean(DiskTestLock.class)) {
            var consent = qualifications.claim(id, path.toString(), true);
            qualifications.seize(consent).close();
            change.execute();
            assertThatThrownBy(() -> qualifications.seize(consent)).hasMessageContaining("has changed");
            box.bean(DiskClaims.class).drop(consent.disk());
        }
    }

    @Test
    void holdsABlockDeviceUntilCancelled() throws Exception {
        Path path = device("made-up");
        String id = register(path, "ssd");
        pool("earlier", id).ok();
        box.delete("/pools/earlier");
        Reply started = qualify(id, path, false, 600);
        ProcessHandle fio = awaitFio();

        assertThat(box.post("/disks/" + id + "/probe").ok().path("state").asString())
                .isEqualTo("online");
        assertThat(List.of(
                        pool("p", id),
                        box.post("/virtual-disks", Map.of("name", "v", "adoptDisk", id)),
                        box.delete("/disks/" + id)))
                .allMatch(reply -> reply.detail().contains("is in a qualification run"));
        assertThatThrownBy(() -> RawDisk.exclusive(path)).hasMessageContaining("busy");

        box.post("/jobs/" + started.json().path("id").asString() + "/cancellation")
                .ok();
        assertThat(outcome(started).path("state").asString()).isEqualTo("cancelled");
        assertThat(fio.isAlive()).isFalse();
        pool("later", id).ok();
    }

    @Test
    void aStopEndsFio() throws IOException {
        Path path = withData(file("stopped", 24 * MIB));
        String id = register(path, "ssd");
        Reply started = qualify(id, path, true, 600);
        ProcessHandle fio = awaitFio();
        box.restart();
        assertThat(fio.isAlive()).isFalse();
        assertThat(outcome(started).at("/error/code").asString()).isEqualTo("interrupted");
        assertFreeAndBlank(id);
    }
}
