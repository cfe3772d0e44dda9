package io.hotblock.hosts.scsi;

import static io.hotblock.hosts.iscsi.RawInitiator.FINAL;
import static io.hotblock.hosts.iscsi.RawInitiator.IMMEDIATE;
import static io.hotblock.hosts.iscsi.RawInitiator.NONE;
import static io.hotblock.hosts.iscsi.RawInitiator.NOP_IN;
import static io.hotblock.hosts.iscsi.RawInitiator.NOP_OUT;
import static io.hotblock.hosts.iscsi.RawInitiator.R2T;
import static io.hotblock.hosts.iscsi.RawInitiator.WRITES;
import static io.hotblock.hosts.iscsi.RawInitiator.cdb16;
import static io.hotblock.hosts.nbd.RawClient.EPERM;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hotblock.TestAppliance;
import io.hotblock.engine.EngineLoop;
import io.hotblock.engine.Operation;
import io.hotblock.hosts.export.HostAccess;
import io.hotblock.hosts.export.HostSession;
import io.hotblock.hosts.export.Peer;
import io.hotblock.hosts.iscsi.RawInitiator;
import io.hotblock.hosts.iscsi.RawInitiator.Pdu;
import io.hotblock.hosts.iscsi.RawInitiator.Result;
import io.hotblock.hosts.nbd.RawClient;
import io.hotblock.platform.settings.ServeSettings;
import io.hotblock.storage.virtualdisk.HeldOpening;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.jdbc.core.simple.JdbcClient;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class ReservationsTest extends ScsiFixture {
    private static final int REGISTER = 0;
    private static final int RESERVE = 1;
    private static final int RELEASE = 2;
    private static final int PREEMPT = 4;
    private static final int PREEMPT_AND_ABORT = 5;
    private static final int REGISTER_AND_IGNORE = 6;

    private static final int WRITE_EXCLUSIVE = 1;
    private static final int EXCLUSIVE_ACCESS = 3;
    private static final int REGISTRANTS_ONLY = 5;
    private static final int ALL_REGISTRANTS = 7;

    private static final int CONFLICT = 0x18;
    private static final String READ_KEYS = "5e 00 0000000000 1000";
    private static final String READ_FULL_STATUS = "5e 03 0000000000 1000";
    private static final byte[] BLOCK = noise(512, 1);

    private static Result out(RawInitiator host, int action, int type, long key, long actionKey) throws IOException {
        byte[] list = ByteBuffer.allocate(24).putLong(key).putLong(actionKey).array();
        return host.run(hex("5f %02x %02x 0000 00000018".formatted(action, type)), list, 0);
    }

    private RawInitiator registered(String hostName, long key) throws IOException {
        RawInitiator host = logIn(hostName);
        out(host, REGISTER, 0, 0, key).good();
        return host;
    }

    private String path() {
        return "/virtual-disks/" + name + "/reservations";
    }

    private JsonNode shown() {
        return appliance.get(path()).ok();
    }

    @Test
    void aFencedHostStaysFencedAcrossARestart() throws IOException {
        RawInitiator a = registered("a", 0xa);
        registered("b", -2);
        registered("fenced", 0xf);
        out(a, RESERVE, REGISTRANTS_ONLY, 0xa, 0).good();
        out(a, PREEMPT, REGISTRANTS_ONLY, 0xa, 0xf).good();
        byte[] before = ask(a, READ_FULL_STATUS).good();
        assertThat(new String(before, US_ASCII)).contains("iqn.2000-01.test:b,i,0x800000000001\0");

        restart();

        assertThat(ask(logIn("a"), READ_FULL_STATUS).good()).isEqualTo(before);
        logIn("b").write(0, BLOCK).good();
        RawInitiator fenced = logIn("fenced");
        assertThat(fenced.write(0, new byte[512]).status).isEqualTo(CONFLICT);
        assertThat(fenced.read(0, 512).good()).isEqualTo(BLOCK);
        assertThat(connect(url, "b", 2).ready().write(0, BLOCK).status)
                .as("another session of a registered host")
                .isEqualTo(CONFLICT);
        assertThat(((ObjectNode) shown()).without("etag").toString().replace('"', '\''))
                .isEqualTo("{'reservation':{'type':'write-exclusive-registrants-only',"
                        + "'initiator':'iqn.2000-01.test:a','key':'0x000000000000000a'},'registrations':["
                        + "{'initiator':'iqn.2000-01.test:a','portalGroup':1,'key':'0x000000000000000a'},"
                        + "{'initiator':'iqn.2000-01.test:b','portalGroup':1,'key':'0xfffffffffffffffe'}]}");
    }

    @Test
    void preemptAndAbortDropsAWriteThatWaitsForItsData() throws IOException {
        RawInitiator victim = registered("victim", 1);
        RawInitiator winner = registered("winner", 2);
        RawInitiator bystander = registered("bystander", 3);
        out(victim, RESERVE, REGISTRANTS_ONLY, 1, 0).good();
        Pdu r2t = victim.send(victim.command(WRITES, cdb16(0x8a, 0, 1), 512, NONE))
                .receive();
        assertThat(r2t.opcode()).isEqualTo(R2T);

        out(winner, PREEMPT_AND_ABORT, WRITE_EXCLUSIVE, 2, 1).good();

        victim.supply(r2t, BLOCK);
        assertThat(attentions(victim)).containsExactly(0x2f00, 0x2a05);
        assertThat(attentions(bystander)).containsExactly(0x2a04);
        assertThat(attentions(winner)).isEmpty();
        assertThat(winner.read(0, 512).good()).containsOnly(0);
        assertThat(victim.write(0, BLOCK).status).isEqualTo(CONFLICT);
        assertThat(shown().at("/reservation/initiator").asString()).endsWith(":winner");
    }

    @Test
    void nothingOfThePreemptedHostLandsAfterPreemptAndAbort() throws IOException {
        RawInitiator victim = registered("victim", 1);
        RawInitiator winner = registered("winner", 2);
        for (int i = 0; i < 8; i++) {
            victim.send(victim.command(WRITES, cdb16(0x93, 0, 32 * MIB / 512), 512, noise(512, i)));
        }
        // Once the ping is answered, the commands before it have been taken in.
        victim.send(victim.request(IMMEDIATE | NOP_OUT, FINAL).with(20, -1));
        Pdu reply;
        do {
            reply = victim.receive();
        } while (reply.opcode() != NOP_IN);

        out(winner, PREEMPT_AND_ABORT, WRITE_EXCLUSIVE, 2, 1).good();

        byte[] mine = noise(32 * MIB, 9);
        winner.write(0, mine).good();
        assertThat(Arrays.mismatch(winner.read(0, mine.length).good(), mine)).isEqualTo(-1);
    }

    @Test
    void aReservationFencesNbdHostsAndTheirHalfSentWrites() throws IOException {
        RawInitiator holder = registered("a", 1);
        try (RawClient nbd = attach()) {
            assertThat(nbd.write(0, BLOCK)).isZero();
            nbd.request(RawClient.WRITE, 0, 1, 0, 512).bytes(new byte[256]).send();
            out(holder, RESERVE, WRITE_EXCLUSIVE, 1, 0).good();
            assertThat(nbd.bytes(new byte[256]).errorOf(1)).isEqualTo(EPERM);
            assertThat(nbd.call(RawClient.TRIM, 0, 0, MIB)).isEqualTo(EPERM);
            assertThat(nbd.call(RawClient.WRITE_ZEROES, 0, 0, MIB)).isEqualTo(EPERM);
            assertThat(nbd.call(RawClient.FLUSH, 0, 0, 0)).isZero();
            assertThat(nbd.read(0, 512)).isEqualTo(BLOCK);

            out(holder, PREEMPT, EXCLUSIVE_ACCESS, 1, 1).good();
            assertThat(nbd.call(RawClient.READ, 0, 0, 512)).isEqualTo(EPERM);
            out(holder, REGISTER, 0, 1, 0).good();
            assertThat(nbd.write(0, BLOCK)).isZero();

            ask(holder, "16").good();
            assertThat(nbd.write(0, BLOCK)).isEqualTo(EPERM);
            holder.close();
            Awaitility.await().until(() -> nbd.write(0, BLOCK) == 0);
        }
    }

    @Test
    void aReservationThatBarsReadingBarsSnapshotsToo() throws IOException {
        RawInitiator holder = registered("a", 1);
        appliance
                .post("/virtual-disks/" + name + "/snapshots", Map.of("name", "one"))
                .ok();
        try (RawClient backup = negotiate().go(name + "@one")) {
            out(holder, RESERVE, WRITE_EXCLUSIVE, 1, 0).good();
            assertThat(backup.read(0, 512)).containsOnly(0);
            out(holder, PREEMPT, EXCLUSIVE_ACCESS, 1, 1).good();
            assertThat(backup.call(RawClient.READ, 0, 0, 512)).isEqualTo(EPERM);
        }
    }

    @Test
    void aReservationIsGrantedOnlyOnceTheEngineHasNoNbdChangeLeft() throws Exception {
        RawInitiator host = logIn("a");
        var address = new InetSocketAddress(InetAddress.getLoopbackAddress(), 1);
        HostSession session = appliance.bean(HostAccess.class).admit(name, Peer.nbd(address, address, false));
        EngineLoop loop = session.export().binding().loop();
        NbdFence fence = loop.submit(() -> appliance.bean(LogicalUnits.class).fence(session))
                .get();
        assertThat(loop.submit(() -> fence.tryPass(Operation.WRITE)).get()).isTrue();

        host.send(host.command(0, hex("16"), 0, NONE));
        host.send(host.request(IMMEDIATE | NOP_OUT, FINAL).with(20, -1));
        assertThat(host.receive().opcode()).isEqualTo(NOP_IN);
        assertThat(loop.submit(() -> fence.tryPass(Operation.WRITE)).get()).isFalse();

        loop.execute(() -> {
            fence.ended(Operation.WRITE);
            fence.leave();
            session.end();
        });
        assertThat(RawInitiator.resultOf(host.receive()).status).isZero();
    }

    @Test
    void reservationsAndTagsHoldWhenTheAddressesChangeAndTheDataFolderIsLost(@TempDir Path folder) throws IOException {
        ServeSettings usual = TestAppliance.settings(folder, null);
        String first;
        String backup;
        byte[] identifiers;
        try (var box = TestAppliance.start(bound(usual, "data", "127.0.0.1", "127.0.0.9"))) {
            Path path = box.diskDir().resolve("hdd");
            try (var file = new RandomAccessFile(path.toFile(), "rw")) {
                file.setLength(SIZE_BYTES);
            }
            var disk = box.post("/disks", Map.of("path", path.toString(), "media", "hdd"))
                    .ok();
            box.post("/pools", Map.of("name", "tank", "raid", "raid0", "disks", List.of(disk.get("id"))))
                    .ok();
            box.post("/virtual-disks", Map.of("name", "vd", "pool", "tank", "sizeBytes", MIB))
                    .ok();
            var export = Map.of("protocols", List.of("iscsi"), "allow", List.of("127.0.0.0/8"));
            first = box.put("/virtual-disks/vd/export", export)
                    .ok()
                    .get("iscsiUrl")
                    .asString();
            backup = box.post("/backups").text();
            RawInitiator holder = connect(first, "a", 1).ready();
            out(holder, REGISTER, 0, 0, 1).good();
            out(holder, RESERVE, WRITE_EXCLUSIVE, 1, 0).good();
            identifiers = ask(holder, "12 01 83 0400").good();
        }
        try (var box = TestAppliance.start(bound(usual, "new-data", "127.0.0.8", "127.0.0.1"))) {
            box.post("/restores?wait=true", backup).ok();
            RawInitiator holder = connect(first, "a", 1).ready();
            assertThat(ask(holder, "12 01 83 0400").good()).isEqualTo(identifiers);
            holder.write(0, BLOCK).good();
            RawInitiator otherPath =
                    connect(first.replace("127.0.0.1", "127.0.0.8"), "a", 1).ready();
            assertThat(otherPath.write(0, BLOCK).status).isEqualTo(CONFLICT);
        }
    }

    @Test
    void aReservationOfAllRegistrantsEndsWithTheLastOfThem() throws IOException {
        RawInitiator a = registered("a", 1);
        RawInitiator b = registered("b", 2);
        RawInitiator c = registered("c", 3);
        out(a, RESERVE, ALL_REGISTRANTS, 1, 0).good();
        assertThat(shown().at("/reservation/initiator").isNull()).isTrue();
        assertThat(out(b, RELEASE, WRITE_EXCLUSIVE, 2, 0).sense).isEqualTo(0x052604);
        assertThat(out(b, PREEMPT, ALL_REGISTRANTS, 2, 99).status).isEqualTo(CONFLICT);

        out(a, REGISTER_AND_IGNORE, 0, 77, 0).good();
        assertThat(a.write(0, BLOCK).status).isEqualTo(CONFLICT);
        out(b, PREEMPT, ALL_REGISTRANTS, 2, 0).good();
        assertThat(attentions(c)).containsExactly(0x2a05);
        out(b, REGISTER, 0, 2, 0).good();

        a.write(0, BLOCK).good();
        assertThat(shown().get("reservation").isNull()).isTrue();
    }

    @Test
    void theTwoKindsOfReservationExcludeEachOther() throws IOException {
        RawInitiator a = logIn("a");
        RawInitiator b = logIn("b");
        ask(a, "56").good();
        assertThat(out(a, REGISTER, 0, 0, 1).status).isEqualTo(CONFLICT);
        assertThat(ask(b, READ_KEYS).status).isEqualTo(CONFLICT);
        ask(b, "57").good();
        assertThat(b.read(0, 512).status).isEqualTo(CONFLICT);
        ask(a, "57").good();

        out(a, REGISTER, 0, 0, 1).good();
        assertThat(ask(b, "16").status).isEqualTo(CONFLICT);
    }

    @Test
    void anAdminClearsWhatADeadClusterLeft() throws IOException {
        RawInitiator dead = registered("dead", 1);
        RawInitiator alive = registered("alive", 2);
        out(dead, RESERVE, WRITE_EXCLUSIVE, 1, 0).good();
        dead.close();
        assertThat(alive.write(0, BLOCK).status).isEqualTo(CONFLICT);

        assertThat(appliance.delete(path()).status()).isEqualTo(204);

        assertThat(attentions(alive)).containsExactly(0x2a03);
        alive.write(0, BLOCK).good();
        assertThat(shown().toString()).startsWith("{\"reservation\":null,\"registrations\":[]");
        assertThat(appliance.delete("/virtual-disks/absent/reservations").code())
                .isEqualTo("not-found");
    }

    @Test
    void aChangeThatCannotBeSavedChangesNothing() throws IOException {
        RawInitiator host = registered("a", 1);
        byte[] before = ask(host, READ_KEYS).good();

        var tooLong = new ReservationRules(new HostPath("x".repeat(64 << 10), 0, 1), 0, 1);
        assertThatThrownBy(() -> appliance
                        .bean(ReservationStore.class)
                        .change(diskId(), tooLong::register)
                        .join())
                .cause()
                .isInstanceOfSatisfying(
                        ScsiFailure.class,
                        failure -> assertThat(failure.sense()).isEqualTo(Sense.TOO_MANY_REGISTRATIONS));
        assertThat(ask(host, READ_KEYS).good()).isEqualTo(before);
        assertThat(HeldOpening.during(
                        appliance, name, () -> appliance.delete(path()).code()))
                .isEqualTo("offline");

        assertThat(ask(logIn("a"), READ_KEYS).good()).isEqualTo(before);
    }

    @Test
    void reservationsGoWithTheirVirtualDisk() throws IOException {
        UUID id = diskId();
        registered("a", 1).close();
        Awaitility.await().until(() -> storedCopies(id) == 1 && connections().isEmpty());

        assertThat(appliance.delete("/virtual-disks/" + name).status()).isBetween(200, 299);

        assertThat(storedCopies(id)).isZero();
    }

    @Test
    void registrationsAreLimited() throws ScsiFailure {
        Reservations state = Reservations.NONE;
        for (int isid = 0; isid < ReservationRules.MAX_REGISTRATIONS; isid++) {
            state = new ReservationRules(new HostPath("a", isid, 1), 0, 1)
                    .register(state)
                    .next();
        }
        Reservations full = state;

        assertThatExceptionOfType(ScsiFailure.class)
                .isThrownBy(() -> new ReservationRules(new HostPath("b", 0, 1), 0, 1).register(full))
                .extracting(ScsiFailure::sense)
                .isEqualTo(Sense.TOO_MANY_REGISTRATIONS);
        HostPath first = new HostPath("a", 0, 1);
        assertThat(new ReservationRules(first, 1, 2).register(full).next().keys())
                .containsEntry(first, 2L);
    }

    private static ServeSettings bound(ServeSettings usual, String dataFolder, String... binds) {
        return new ServeSettings(
                usual.dataDir().resolveSibling(dataFolder),
                usual.diskDir(),
                usual.httpBind(),
                Stream.of(binds)
                        .map(NetUtil::createInetAddressFromIpAddressString)
                        .toList(),
                "127.0.0.1",
                usual.httpPort(),
                usual.nbdPort(),
                usual.iscsiPort(),
                null);
    }

    private UUID diskId() {
        return appliance.bean(VirtualDisks.class).require(name).id();
    }

    private int storedCopies(UUID id) {
        return appliance
                .bean(JdbcClient.class)
                .sql("select count(*) from scsi_unit where virtual_disk_id = ?")
                .param(id)
                .query(Integer.class)
                .single();
    }
}
