package io.hotblock.storage.snapshot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hotblock.TestAppliance.Reply;
import io.hotblock.hosts.nbd.RawClient;
import io.hotblock.storage.virtualdisk.ReplicaDisks;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class SnapshotsTest extends SnapshotFixture {
    @Test
    void theyKeepWhatWasWrittenThroughClonesRollbacksAndDeletions() throws IOException {
        virtualDisk("vd");
        hostIo("vd", "write -P 1 0 4M");
        JsonNode one = take("one").ok();
        assertThat(text(one, "kind")).isEqualTo("manual");
        assertThat(one.path("locked").asBoolean()).isFalse();
        hostIo("vd", "write -P 2 0 4k", "write -P 2 1M 8k", "write -P 2 3M 4k");
        take("two").ok();
        assertThat(get(DISK).path("snapshots").asInt()).isEqualTo(2);

        changesComeInPages();
        badRequestsChangeNothing();
        rollbackWaitsForHostsToLeave();
        clonesOutliveTheirOrigin();
    }

    private void changesComeInPages() {
        List<String> ranges = new ArrayList<>();
        for (String page = SNAPSHOTS + "/two/changes?since=one&limit=2"; page != null; ) {
            Reply reply = box.get(page);
            assertThat(reply.ok().size()).isLessThanOrEqualTo(2);
            reply.json().forEach(range -> ranges.add(text(range, "offsetBytes") + "+" + text(range, "lengthBytes")));
            page = reply.headers()
                    .firstValue("Link")
                    .map(link -> link.replaceAll("^</api/v1|>.*", ""))
                    .orElse(null);
        }
        assertThat(ranges).containsExactly("0+4096", MIB + "+8192", 3 * MIB + "+4096");
        assertThat(get(SNAPSHOTS + "/two/changes?since=two")).isEmpty();
        assertThat(get(SNAPSHOTS + "/two/changes?since=one&from=" + Long.MAX_VALUE))
                .isEmpty();
        refused(box.get(SNAPSHOTS + "/two/changes?since=none"), "not-found");
        refused(box.get(SNAPSHOTS + "/two/changes?limit=0"), "invalid-request");
    }

    private void badRequestsChangeNothing() {
        refused(take("one"), "already-exists");
        for (String name : List.of("a@b", "..", "a/b", "x".repeat(64))) {
            refused(take(name), "invalid-request");
        }
        refused(box.delete(SNAPSHOTS + "/none"), "not-found");
        refused(
                box.send(box.request(SNAPSHOTS + "/one")
                        .header("If-Match", "\"other\"")
                        .DELETE()),
                "precondition-failed");
        refused(makeClone("copy", "vd", "none"), "not-found");
        refused(makeClone("copy", "none", "one"), "not-found");
        refused(makeClone("vd", "vd", "one"), "already-exists");
        var source = Map.of("virtualDisk", "vd", "snapshot", "one");
        refused(
                box.post("/virtual-disks", Map.of("name", "copy", "cloneOf", source, "sizeBytes", MIB)),
                "invalid-request");
        refused(
                box.post("/virtual-disks", Map.of("name", "copy", "cloneOf", source, "pool", "other")),
                "invalid-request");

        adopt("own", hdd("own")).ok();
        refused(box.post("/virtual-disks/own/snapshots"), "not-supported");
        assertThat(get("/virtual-disks/own/snapshots")).isEmpty();
        refused(box.post("/snapshots", Map.of("virtualDisks", List.of("vd", "own"))), "not-supported");
        refused(box.post("/snapshots", Map.of("virtualDisks", List.of("vd", "vd"))), "invalid-request");
        refused(box.post("/snapshots", Map.of("virtualDisks", List.of())), "invalid-request");
        assertThat(names()).containsExactly("one", "two");
    }

    private void rollbackWaitsForHostsToLeave() throws IOException {
        String rollback = SNAPSHOTS + "/one/rollback?wait=true";
        try (RawClient host = attach("vd")) {
            refused(box.post(rollback), "hosts-connected");
            assertThat(host.write(2 * MIB, "\3".repeat(4096).getBytes(StandardCharsets.US_ASCII)))
                    .isZero();
        }
        await().until(() -> get(DISK + "/connections").isEmpty());
        String kept;
        try (RawClient reader = attach("vd@two")) {
            kept = text(succeeded(box.post(rollback)), "keptAs");
            assertThat(reader.read(0, 4096)).containsOnly(2);
        }
        assertThat(names()).containsExactly("one", "two", kept);
        hostIo("vd", "read -P 1 0 4M");
        succeeded(box.post(SNAPSHOTS + "/" + kept + "/rollback?wait=true"));
        hostIo("vd", "read -P 2 0 4k", "read -P 3 2M 4k");
    }

    private void clonesOutliveTheirOrigin() {
        JsonNode made = box.post(
                        "/exported-virtual-disks",
                        Map.of(
                                "virtualDisk",
                                Map.of("name", "copy", "cloneOf", Map.of("virtualDisk", "vd", "snapshot", "one")),
                                "export",
                                Map.of("protocols", List.of("nbd"), "allow", List.of("127.0.0.1"))))
                .ok();
        assertThat(made.path("thin").asBoolean()).isTrue();
        assertThat(made.path("sizeBytes").asLong()).isEqualTo(64 * MIB);
        assertThat(text(made.path("cloneOf"), "snapshot")).isEqualTo("one");
        assertThat(texts(get(SNAPSHOTS + "/one").path("clones"))).containsExactly("copy");
        assertThat(texts(get(DISK).path("clones"))).containsExactly("copy");
        hostIo("copy", "write -P 4 0 4k");
        box.delete(SNAPSHOTS + "/one").ok();
        hostIo("vd", "read -P 2 0 4k");
        box.delete(DISK).ok();

        box.restart();
        hostIo("copy", "read -P 4 0 4k", "read -P 1 4k 4092k");
        assertThat(get("/virtual-disks/copy").at("/cloneOf/deleted").asBoolean())
                .isTrue();
        assertThat(get("/pools/vd-pool").path("retiredBytes").asLong()).isGreaterThanOrEqualTo(4 * MIB);
        box.delete("/virtual-disks/copy").ok();
        await().until(() -> get("/pools/vd-pool").path("retiredBytes").asLong() == 0);
        box.delete("/pools/vd-pool").ok();
    }

    @Test
    void severalDisksShareOneAndAReplicaIsLeftToItsSource() {
        virtualDisk("vd");
        virtualDisk("log");
        JsonNode joint = box.post("/snapshots", Map.of("virtualDisks", List.of("vd", "log")))
                .ok();
        assertThat(each(joint, "virtualDisk")).containsExactly("vd", "log");
        assertThat(Set.copyOf(each(joint, "id"))).hasSize(1);
        assertThat(text(joint.get(0), "name")).matches("manual-\\d{8}-\\d{6}");
        assertThat(atOnce(4, unused -> box.post(SNAPSHOTS))).allSatisfy(Reply::ok);
        assertThat(names()).hasSize(5);
        take("half").ok();
        refused(box.post("/snapshots", Map.of("name", "half", "virtualDisks", List.of("log", "vd"))), "already-exists");
        assertThat(get("/virtual-disks/log/snapshots")).hasSize(1);

        VirtualDisk disk = box.bean(VirtualDisks.class).require("vd");
        box.bean(ReplicaDisks.class).setText(disk, "of another");
        box.restart();
        assertThat(get(DISK).path("readOnly").asBoolean()).isTrue();
        refused(take("more"), "read-only");
        refused(box.post(SNAPSHOTS + "/half/rollback"), "read-only");
        refused(box.delete(SNAPSHOTS + "/half"), "read-only");
        refused(box.patch(DISK, Map.of("sizeBytes", 65 * MIB)), "read-only");
        refused(
                box.put(DISK + "/snapshot-schedule", Map.of("everyMinutes", 1, "keep", Map.of("last", 1))),
                "read-only");
        assertThat(makeClone("copy", "vd", "half").ok().path("readOnly").asBoolean())
                .isFalse();
        box.bean(ReplicaDisks.class).setText(disk, "");
        take("more").ok();
    }

    @Test
    void aLossOfDirtyDataNamesTheSnapshotsAndClonesThatItTouches() throws IOException {
        virtualDisk("vd");
        hostIo("vd", "write -P 1 0 4M");
        take("safe").ok();
        makeClone("unharmed", "vd", "safe").ok();
        succeeded(setCache("vd", writeBack(ssd("ssd", 128 * MIB))));
        writeDirty(2);
        assertThat(take("early").ok().path("pending").asBoolean()).isTrue();
        makeClone("child", "vd", "early").ok();
        box.stop();
        pull("ssd");
        box.start();

        JsonNode loss = get(CACHE + "/loss");
        assertThat(texts(loss.path("snapshots"))).containsExactly("early");
        assertThat(texts(loss.path("clones"))).containsExactly("child");
        assertThat(succeeded(box.post(CACHE + "/loss/acceptance?wait=true", Map.of("confirm", "vd"))))
                .isEqualTo(loss);
        assertThat(each(get(SNAPSHOTS), "hasLoss")).containsExactly("false", "true");
        assertThat(get("/virtual-disks/child").at("/cloneOf/hasLoss").asBoolean())
                .isTrue();
        hostIo("unharmed", "read -P 1 0 4M");
    }

    @Test
    void aRollbackToADamagedSnapshotIsStuckUntilAnotherTakesItsPlace() throws IOException {
        pool("p", register(file("hdd", 64 * MIB), "hdd")).ok();
        thin("vd", "p", 8 * MIB).ok();
        hostIo("vd", "write -P 65 0 2M");
        take("one").ok();
        hostIo("vd", "write -P 66 0 2M");
        take("two").ok();
        box.stop();
        rot("hdd", 'A');
        box.start();

        JsonNode job = box.post(SNAPSHOTS + "/one/rollback?wait=true").ok();
        assertThat(text(job.path("error"), "detail")).as(job.toString()).contains("held up");
        awaitAlert("rollback-stuck", true);
        assertThat(each(get("/alerts"), "kind")).doesNotContain("virtual-disk-offline");
        assertThat(text(get(DISK), "state")).isEqualTo("offline");
        await().until(() -> each(get("/pools/p").path("damage"), "snapshot").contains("one"));

        assertThat(succeeded(box.post(SNAPSHOTS + "/two/rollback?wait=true"))
                        .path("keptAs")
                        .isNull())
                .isTrue();
        hostIo("vd", "read -P 66 0 2M");
        awaitAlert("rollback-stuck", false);
    }
}
