package io.hotblock.hosts.nbd;

import static io.hotblock.hosts.nbd.RawClient.ERR_POLICY;
import static io.hotblock.hosts.nbd.RawClient.OPT_GO;
import static io.hotblock.hosts.nbd.RawClient.READ;
import static io.hotblock.hosts.nbd.RawClient.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.hotblock.hosts.export.ExportFixture;
import io.hotblock.hosts.export.HostAccess;
import io.hotblock.hosts.iscsi.RawInitiator;
import io.hotblock.hosts.nbd.RawClient.SimpleReply;
import io.hotblock.hosts.transport.ConnectionSlots;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LimitsTest extends ExportFixture {
    private final List<RawClient> clients = new ArrayList<>();

    @AfterEach
    void closeClients() throws IOException {
        for (RawClient client : clients) {
            client.close();
        }
        clients.clear();
        await().until(() -> appliance.bean(ConnectionSlots.class).taken() == 0);
    }

    /** The first case meets the limit on bytes, the second that on requests. */
    @ParameterizedTest
    @CsvSource({"1048576, 256", "65536, 2000"})
    void aHostThatDoesNotReadIsSlowedAndLosesNothing(int lengthBytes, int count) throws IOException {
        byte[] data = noise(lengthBytes + 512 * count, 1);
        RawClient deaf = keep(attach());
        assertThat(deaf.write(0, data)).isZero();
        for (int cookie = 0; cookie < count; cookie++) {
            deaf.request(READ, 0, cookie, 512L * cookie, lengthBytes);
        }
        deaf.send();

        assertThat(keep(attach()).read(0, 32 * MIB)).startsWith(data);
        long servedBytes = appliance
                .get("/virtual-disks/" + name + "/stats")
                .ok()
                .get("readBytes")
                .asLong();
        assertThat(servedBytes - 32 * MIB).isLessThan((long) lengthBytes * count / 2);

        Set<Long> answered = new HashSet<>();
        for (int i = 0; i < count; i++) {
            SimpleReply reply = deaf.simpleReply();
            assertThat(reply.error()).isZero();
            answered.add(reply.cookie());
            int from = 512 * (int) reply.cookie();
            assertThat(Arrays.mismatch(deaf.receive(lengthBytes), 0, lengthBytes, data, from, from + lengthBytes))
                    .isEqualTo(-1);
        }
        assertThat(answered).hasSize(count);
    }

    @Test
    void aBusyLoopsSenderKeepsRepliesWholeWhileHostsVanish() throws IOException {
        assumeTrue(Runtime.getRuntime().availableProcessors() > 1, "a sender needs a second core");
        byte[] data = noise(MIB, 2);
        RawClient steady = keep(attach());
        assertThat(steady.write(0, data)).isZero();
        int roundsWithSender = 0;
        for (int round = 0; roundsWithSender < 40; round++) {
            assertThat(round).as("rounds until the loop is busy").isLessThan(5000);
            int lengthBytes = 4096 << round % 6;
            RawClient leaving = attach();
            for (int cookie = 0; cookie < 200; cookie++) {
                steady.request(READ, 0, cookie, 512L * cookie, lengthBytes);
                leaving.request(READ, 0, cookie, 0, lengthBytes);
            }
            steady.send();
            leaving.send().vanish();
            for (int i = 0; i < 200; i++) {
                int from = 512 * (int) steady.simpleReply().cookie();
                assertThat(Arrays.mismatch(steady.receive(lengthBytes), 0, lengthBytes, data, from, from + lengthBytes))
                        .isEqualTo(-1);
            }
            roundsWithSender += Thread.getAllStackTraces().keySet().stream()
                            .anyMatch(thread -> thread.getName().endsWith("-sender"))
                    ? 1
                    : 0;
        }
    }

    @Test
    void memoryThatOneHostHoldsDelaysOnlyItsOwnLargeRequests() throws IOException {
        export(false, "127.0.0.0/8");
        List<RawClient> holders = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            RawClient holder = keep(attach());
            assertThat(holder.call(READ, 0, 0, 32 * MIB)).isZero();
            holders.add(holder);
        }
        RawClient waiting = keep(attach()).request(READ, 0, 1, 0, 32 * MIB).send();
        assertThat(keep(attach()).read(0, MIB)).hasSize(MIB);
        assertThat(keep(connectFrom("127.0.0.2")).greet().go(name).read(0, 32 * MIB))
                .hasSize(32 * MIB);

        holders.get(0).vanish();
        assertThat(waiting.errorOf(1)).isZero();
    }

    @Test
    void aHostHasOneQuotaOverItsVirtualDisksAndProtocols() throws IOException {
        var body = Map.of("protocols", List.of("nbd", "iscsi"), "allow", List.of("127.0.0.0/8"));
        for (int disk = 0; disk < 3; disk++) {
            name = createVirtualDisk();
            appliance.put(exportPath(), body).ok();
            leaveWriteHalfSent("127.0.0.1");
            leaveWriteHalfSent("127.0.0.1");
        }
        await().until(() -> heldBytes() == 6L * 32 * MIB);
        String url = appliance.get(exportPath()).ok().get("iscsiUrl").asString();
        try (var sameHost = new RawInitiator(url, "iqn.2000-01.test:a", 1).ready()) {
            assertThat(sameHost.read(0, 32 * MIB).status).as("BUSY").isEqualTo(0x08);
            sameHost.read(0, MIB).good();
        }
        assertThat(keep(connectFrom("127.0.0.2")).greet().go(name).read(0, 32 * MIB))
                .hasSize(32 * MIB);

        keep(attach()).request(READ, 0, 1, 0, 32 * MIB).send();
        watchMemory(20);
        await().until(() -> connections().valueStream().anyMatch(row -> row.hasNonNull("waitingSince")));
        assertThat(connections().valueStream().filter(row -> row.hasNonNull("stalledSince")))
                .as("a host that harms nobody else stays")
                .hasSize(2);
        assertThat(exportAlerts()).containsExactly("host-stalled");
    }

    @Test
    void severalStalledHostsGiveWayToOneThatNeedsTheirMemory() throws IOException {
        export(false, "127.0.0.0/8");
        for (int i = 0; i < 7; i++) {
            leaveWriteHalfSent("127.0.0." + (2 + i % 2));
        }
        RawClient deaf = keep(connectFrom("127.0.0.3")).greet().go(name);
        assertThat(deaf.call(READ, 0, 0, 32 * MIB)).isZero();
        await().until(() -> heldBytes() == 8L * 32 * MIB);

        RawClient waiting = keep(attach()).request(READ, 0, 1, 0, 32 * MIB).send();
        await().until(() -> {
            watchMemory(20);
            return !connections().findValuesAsString("address").contains("127.0.0.2");
        });

        assertThat(waiting.errorOf(1)).isZero();
        assertThat(waiting.receive(32 * MIB)).hasSize(32 * MIB);
        assertThat(connections()
                        .valueStream()
                        .filter(row -> row.get("port").asInt() == waiting.tcp().getLocalPort()))
                .singleElement()
                .satisfies(row -> assertThat(row.get("readBytes").asInt()).isEqualTo(32 * MIB));
        assertThat(appliance.get("/host-sessions").text()).contains("127.0.0.1 needed the memory");
    }

    @Test
    void hostsThatVanishLeaveNothingBehind() throws IOException {
        // It keeps the host's quota alive, so that memory which leaked would stay missing.
        RawClient staying = keep(attach());
        for (int round = 0; round < HostAccess.MAX_SESSIONS_PER_VIRTUAL_DISK + 20; round++) {
            RawClient client = attach();
            for (int cookie = 0; cookie < 8; cookie++) {
                client.request(READ, 0, cookie, MIB, MIB / 4);
            }
            client.request(WRITE, 0, 9, 0, 2 * MIB).bytes(noise(4096, round)).send();
            if (round % 2 == 0) {
                client.simpleReply();
            }
            client.vanish();
        }
        await().until(() -> connections().size() == 1);
        assertThat(Arrays.mismatch(staying.read(0, 32 * MIB), new byte[32 * MIB]))
                .isEqualTo(-1);
    }

    @Test
    void connectionsToAVirtualDiskAreLimitedAndKeepNoOtherHostOut() throws IOException {
        export(false, "127.0.0.0/8");
        for (int i = 0; i < HostAccess.MAX_SESSIONS_PER_VIRTUAL_DISK; i++) {
            keep(attach());
        }
        RawClient late = keep(negotiate());
        assertThat(late.info(OPT_GO, name).optionReply().type()).isEqualTo(ERR_POLICY);
        keep(connectFrom("127.0.0.2")).greet().go(name).disconnect();
        clients.get(0).disconnect();
        await().untilAsserted(() -> late.go(name));
    }

    @Test
    void twoAddressesCannotTakeEveryConnection() throws IOException {
        for (int i = 0; i < ConnectionSlots.MAX_PER_ADDRESS; i++) {
            keep(connectFrom("127.0.0.3")).greet();
            keep(connectFrom("127.0.0.4")).greet();
        }
        assertThat(keep(connectFrom("127.0.0.3")).isHungUp()).isTrue();
        assertThat(keep(attach()).read(0, 512)).containsOnly(0);
        closeClients();
        await().until(() -> !keep(connectFrom("127.0.0.3")).isHungUp());
    }

    private void leaveWriteHalfSent(String from) throws IOException {
        RawClient client = keep(connectFrom(from)).greet().go(name);
        client.request(WRITE, 0, 1, 0, 32 * MIB).bytes(new byte[512]).send();
    }

    private long heldBytes() {
        return appliance
                .get("/connections")
                .ok()
                .valueStream()
                .mapToLong(row -> row.get("bufferBytes").asLong())
                .sum();
    }

    private RawClient keep(RawClient client) {
        clients.add(client);
        return client;
    }
}
