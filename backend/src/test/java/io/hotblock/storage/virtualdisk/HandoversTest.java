package io.hotblock.storage.virtualdisk;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.hotblock.engine.Engine;
import io.hotblock.engine.EngineLoop;
import io.hotblock.engine.LoopLoads;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.hosts.export.ExportFixture;
import io.hotblock.hosts.export.Leaks;
import io.hotblock.hosts.iscsi.RawInitiator;
import io.hotblock.hosts.nbd.RawClient;
import io.hotblock.hosts.nbd.Trust;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.job.Jobs;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class HandoversTest extends ExportFixture {
    private static final int PAGE = 4096;
    private static final int DEPTH = 16;

    private List<EngineLoop> loops;

    private interface Round {
        void run(int number) throws Exception;
    }

    @BeforeEach
    void takesTwoLoops() {
        loops = appliance.bean(Engine.class).loops();
        assumeTrue(loops.size() > 1, "NOT TESTED: it takes two cores");
    }

    @Test
    void hostsOfEveryKindOnlyWaitAndTheStatisticsGoOn() throws Exception {
        appliance.patch(path(name), Map.of("thin", true)).ok();
        cache(name);
        var export = Map.of("protocols", List.of("nbd", "iscsi"), "allow", List.of("127.0.0.1"));
        String target = appliance.put(exportPath(), export).ok().get("iscsiUrl").asString();
        var writtenBytes = new AtomicInteger();
        try (var leaks = new Leaks(appliance);
                RawClient plain = attach();
                RawClient secure =
                        negotiate().startTls(Trust.in(appliance), "TLSv1.3").go(name);
                RawInitiator scsi = new RawInitiator(target, "iqn.2000-01.test:host", 1).ready()) {
            handOverDuring(
                    round -> writtenBytes.addAndGet(writeAndRead(plain, 0, round)),
                    round -> writtenBytes.addAndGet(writeAndRead(secure, MIB, round)),
                    round -> {
                        byte[] data = noise(512 << 10, round);
                        scsi.write(2 * MIB / 512, data).good();
                        writtenBytes.addAndGet(data.length);
                        assertThat(scsi.read(2 * MIB / 512, data.length).good()).isEqualTo(data);
                    },
                    round -> {
                        try (RawClient passing = attach()) {
                            assertThat(passing.read(8 * MIB, PAGE)).containsOnly(0);
                        }
                    },
                    round -> {
                        assertThat(appliance.get(path(name)).ok().get("state").asString())
                                .isEqualTo("online");
                        appliance.get(path(name) + "/stats").ok();
                    });
        }
        JsonNode statistics = appliance.get(path(name) + "/stats").ok();
        assertThat(statistics.get("writeBytes").asInt()).isEqualTo(writtenBytes.get());
        assertThat(statistics.get("failedRequests").asInt()).isZero();
    }

    @Test
    void halfARequestAndUnreadRepliesGoAlong() throws IOException {
        byte[] data = noise(MIB, 1);
        try (var leaks = new Leaks(appliance);
                RawClient writer = attach();
                RawClient reader = attach()) {
            writer.request(RawClient.WRITE, 0, 7, 32 * MIB, MIB)
                    .bytes(Arrays.copyOf(data, 1000))
                    .send();
            // It is more than a connection may hold, so the last is held back.
            for (int cookie = 0; cookie < 5; cookie++) {
                reader.request(RawClient.READ, 0, cookie, 0, 16 * MIB);
            }
            reader.send();
            await().until(() -> leaks.held("borrowed.bytes") >= 48 * MIB);
            handOver();
            writer.bytes(Arrays.copyOfRange(data, 1000, MIB)).send();
            assertThat(writer.errorOf(7)).isZero();
            for (int reply = 0; reply < 5; reply++) {
                assertThat(reader.simpleReply().error()).isZero();
                assertThat(Arrays.mismatch(reader.receive(16 * MIB), new byte[16 * MIB]))
                        .isEqualTo(-1);
            }
            assertThat(reader.read(32 * MIB, MIB)).isEqualTo(data);
        }
    }

    @Test
    void aHostThatReadsASnapshotKeepsTheVirtualDiskWhereItIs() throws IOException {
        appliance.post(path(name) + "/snapshots", Map.of("name", "one")).ok();
        try (RawClient backup = negotiate().go(name + "@one");
                RawClient host = attach()) {
            assertThat(tryHandOver(name)).isFalse();
            assertThat(host.write(0, noise(PAGE, 1))).isZero();
            assertThat(backup.read(0, PAGE)).containsOnly(0);
        }
        handOver();
        appliance.delete(exportPath()).ok();
        appliance.delete(path(name)).ok();
    }

    @Test
    void cachedVirtualDisksAreSpreadAlsoAfterARestartAndTheLoopsAreShown() throws IOException {
        String other = neighbour();
        List.of(name, other).forEach(this::cache);
        appliance.restart();
        loops = appliance.bean(Engine.class).loops();
        int[] counts = new int[loops.size()];
        for (JsonNode disk : appliance.get("/virtual-disks").ok()) {
            counts[disk.get("loop").asInt()] += disk.hasNonNull("cache") ? 1 : 0;
        }
        assertThat(Arrays.stream(counts).max().orElseThrow())
                .isLessThan(Arrays.stream(counts).sum());

        int loop = loopOf(name);
        try (RawClient host = attach()) {
            writeAndRead(host, 0, 1);
        }
        JsonNode shown = appliance.get("/system").ok().get("loops").get(loop);
        assertThat(shown.get("requests").asInt()).isEqualTo(DEPTH + 1);
        MeterRegistry meters = appliance.bean(MeterRegistry.class);
        assertThat(meters.get("hotblock.loop.busy.seconds")
                        .tag("loop", String.valueOf(loop))
                        .functionCounter()
                        .count())
                .isPositive();
    }

    @Test
    void aLastingOverloadHandsOverOneVirtualDiskThatHasNoJob() throws Exception {
        String other = neighbour();
        int home = loopOf(name);
        List<Double> overload =
                loops.stream().map(loop -> loop.index() == home ? 1.0 : 0.0).toList();
        List<Double> calm = loops.stream().map(loop -> 0.5).toList();
        LoopBalancer balancer = newBalancer();
        var jobMayEnd = new CountDownLatch(1);
        appliance.bean(Jobs.class).submitAlone("wait", name, job -> {
            jobMayEnd.await();
            return null;
        });
        try (RawClient first = attach();
                RawClient second = negotiate().go(other)) {
            for (List<Double> shares : List.of(overload, overload, calm, overload, overload, overload)) {
                assertThat(List.of(loopOf(name), loopOf(other))).containsOnly(home);
                writeAndRead(first, 0, 1);
                writeAndRead(second, 0, 1);
                balancer.balance(shares);
            }
            assertThat(loopOf(name)).isEqualTo(home);
            assertThat(loopOf(other)).isNotEqualTo(home);
            writeAndRead(second, 0, 2);
        } finally {
            jobMayEnd.countDown();
        }
    }

    /** The supervisor does not drive it. */
    private LoopBalancer newBalancer() {
        return new LoopBalancer(
                appliance.bean(Engine.class),
                appliance.bean(LoopLoads.class),
                appliance.bean(LoopPlacement.class),
                appliance.bean(VirtualDisks.class),
                appliance.bean(VirtualDiskLoops.class),
                appliance.bean(VirtualDiskReconciler.class),
                appliance.bean(Jobs.class),
                appliance.bean(ObjectLocks.class),
                appliance.bean(BackgroundTasks.class));
    }

    private void handOverDuring(Round... hosts) throws Exception {
        ExecutorService threads = Executors.newCachedThreadPool();
        var isOver = new AtomicBoolean();
        try {
            List<Future<Integer>> running = Stream.of(hosts)
                    .map(host -> threads.submit(() -> {
                        int round = 0;
                        do {
                            host.run(round++);
                        } while (!isOver.get());
                        return round;
                    }))
                    .toList();
            for (int count = 0; count < 12; count++) {
                handOver();
            }
            isOver.set(true);
            for (Future<Integer> rounds : running) {
                assertThat(rounds.get()).isGreaterThan(1);
            }
        } finally {
            isOver.set(true);
            threads.shutdown();
        }
    }

    /** Returns the bytes written. */
    private static int writeAndRead(RawClient host, long offsetBytes, int seed) throws IOException {
        byte[] data = noise(DEPTH * PAGE, seed);
        for (int page = 0; page < DEPTH; page++) {
            host.request(RawClient.WRITE, 0, page, offsetBytes + (long) page * PAGE, PAGE)
                    .bytes(Arrays.copyOfRange(data, page * PAGE, (page + 1) * PAGE));
        }
        host.send();
        for (int page = 0; page < DEPTH; page++) {
            assertThat(host.simpleReply().error()).isZero();
        }
        assertThat(host.read(offsetBytes, data.length)).isEqualTo(data);
        return data.length;
    }

    /** A command that is under way makes an attempt fail. */
    private void handOver() {
        await().until(() -> tryHandOver(name));
    }

    private boolean tryHandOver(String disk) {
        return appliance
                .bean(VirtualDiskReconciler.class)
                .handOver(
                        appliance.bean(VirtualDisks.class).require(disk), loops.get((loopOf(disk) + 1) % loops.size()));
    }

    private int loopOf(String disk) {
        return appliance.get(path(disk)).ok().get("loop").asInt();
    }

    /** An exported one in the same pool. */
    private String neighbour() {
        String other = name + "-neighbour";
        JsonNode pool = appliance.get(path(name)).ok().get("pool");
        appliance
                .post("/virtual-disks", Map.of("name", other, "pool", pool, "sizeBytes", SIZE_BYTES))
                .ok();
        appliance
                .put(path(other) + "/export", Map.of("protocols", List.of("nbd"), "allow", List.of("127.0.0.1")))
                .ok();
        return other;
    }

    private void cache(String disk) {
        if (appliance.get("/shared-caches").ok().isEmpty()) {
            appliance.post("/license/evaluation").ok();
            var request = Map.of("name", "fast", "disks", List.of(ssd("ssd0"), ssd("ssd1")), "mirror", true);
            appliance.post("/shared-caches?wait=true", request).ok();
        }
        JsonNode job = appliance
                .put(path(disk) + "/ssd-cache?wait=true", Map.of("sharedCache", "fast", "mode", "write-back"))
                .ok();
        assertThat(job.get("state").asString()).as(job.toString()).isEqualTo("succeeded");
    }

    private JsonNode ssd(String file) {
        Path path = appliance.diskDir().resolve(file);
        try (var made = new RandomAccessFile(path.toFile(), "rw")) {
            made.setLength(512L * MIB);
        } catch (IOException e) {
            throw new AssertionError(e);
        }
        return appliance
                .post("/disks", Map.of("path", path.toString(), "media", "ssd"))
                .ok()
                .get("id");
    }

    private static String path(String disk) {
        return "/virtual-disks/" + disk;
    }
}
