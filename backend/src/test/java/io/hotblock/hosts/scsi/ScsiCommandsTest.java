package io.hotblock.hosts.scsi;

import static io.hotblock.hosts.iscsi.RawInitiator.NONE;
import static io.hotblock.hosts.iscsi.RawInitiator.READS;
import static io.hotblock.hosts.iscsi.RawInitiator.WRITES;
import static io.hotblock.hosts.iscsi.RawInitiator.cdb16;
import static io.hotblock.hosts.iscsi.RawInitiator.resultOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.TestAppliance;
import io.hotblock.hosts.iscsi.RawInitiator;
import io.hotblock.hosts.iscsi.RawInitiator.Pdu;
import io.hotblock.hosts.iscsi.RawInitiator.Result;
import io.hotblock.hosts.nbd.RawClient;
import io.hotblock.storage.virtualdisk.ReplicaDisks;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What libiscsi's suite, which the end-to-end tests run, does not try. */
class ScsiCommandsTest extends ScsiFixture {
    private static final String INQUIRY = "12 00 00 00ff";
    private static final String SERIAL_NUMBER = "12 01 80 00ff";
    private static final String IDENTIFICATION = "12 01 83 0400";
    private static final String REQUEST_SENSE = "03 00 0000 ff";
    private static final String READ_CAPACITY = "9e 10 0000000000000000 00000020";
    private static final long BLOCKS = SIZE_BYTES / 512;

    @Test
    void everyHostHearsOnceThatTheDiskHasGrown() throws IOException {
        RawInitiator a = connect(url, "a", 1);
        assertThat(attentions(a)).containsExactly(0x2900);
        RawInitiator b = logIn("b");
        assertThat(a.read(BLOCKS, 512).sense).isEqualTo(0x052100);

        appliance
                .patch("/virtual-disks/" + name, Map.of("sizeBytes", SIZE_BYTES + MIB))
                .ok();

        ask(a, INQUIRY).good();
        assertThat(a.write(0, noise(512, 1)).sense).isEqualTo(0x062a09);
        assertThat(a.read(0, 512).good()).containsOnly(0);
        assertThat(answer(b, REQUEST_SENSE).getShort(12)).isEqualTo((short) 0x2a09);
        assertThat(answer(b, READ_CAPACITY).getLong(0)).isEqualTo(BLOCKS + MIB / 512 - 1);
        b.write(BLOCKS, noise(512, 2)).good();
        assertThat(a.read(BLOCKS, 512).good()).isEqualTo(noise(512, 2));
    }

    @Test
    void identifiersLastAndDifferFromThoseOfANamesakeElsewhere(@TempDir Path folder) throws IOException {
        byte[] serial = ask(logIn("a"), SERIAL_NUMBER).good();
        byte[] identifiers = ask(logIn("b"), IDENTIFICATION).good();

        restart();

        RawInitiator host = logIn("a");
        assertThat(ask(host, SERIAL_NUMBER).good()).isEqualTo(serial);
        assertThat(ask(host, IDENTIFICATION).good()).isEqualTo(identifiers);
        try (TestAppliance other = TestAppliance.start(folder)) {
            Path path = other.diskDir().resolve("hdd");
            try (var file = new RandomAccessFile(path.toFile(), "rw")) {
                file.setLength(SIZE_BYTES);
            }
            var disk = other.post("/disks", Map.of("path", path.toString(), "media", "hdd"))
                    .ok();
            other.post("/virtual-disks", Map.of("name", name, "adoptDisk", disk.get("id")))
                    .ok();
            RawInitiator there =
                    connect(exportOverIscsi(other, name, false), "a", 1).ready();
            assertThat(ask(there, SERIAL_NUMBER).good()).isNotEqualTo(serial);
            assertThat(answer(there, IDENTIFICATION).getLong(8))
                    .as("NAA")
                    .isNotEqualTo(ByteBuffer.wrap(identifiers).getLong(8));
            assertThat(answer(there, READ_CAPACITY).get(14) & 0x40)
                    .as("an adopted disk promises no zeros")
                    .isZero();
        }
    }

    @Test
    void aReadOnlyExportRefusesEveryChangeAtOnce() throws IOException {
        RawInitiator host = logIn("a");
        exportOverIscsi(appliance, name, true);

        for (int opcode : new int[] {0x8a, 0x8e, 0x93}) {
            assertThat(host.run(cdb16(opcode, 0, 1), noise(512, 1), 0).sense).isEqualTo(0x072700);
        }
        assertThat(host.run(cdb16(0x89, 0, 1), new byte[1024], 0).sense).isEqualTo(0x072700);
        assertThat(host.run(hex("42 00 00000000 00 0008"), new byte[8], 0).sense)
                .isEqualTo(0x072700);
        assertThat(answer(host, "1a 08 3f 00 ff").get(2) & 0x80).as("WP").isNotZero();
        ask(host, "35").good();
        assertThat(host.read(0, 512).good()).containsOnly(0);
    }

    @Test
    void aReplicaIsWriteProtectedAndHostsLearnOfItsPromotion() throws IOException {
        VirtualDisk disk = appliance.bean(VirtualDisks.class).require(name);
        ReplicaDisks replicas = appliance.bean(ReplicaDisks.class);
        appliance
                .post("/virtual-disks/" + name + "/snapshots", Map.of("name", "one"))
                .ok();
        replicas.setText(disk, "{}");
        RawInitiator host = logIn("a");
        try (RawClient nbd = negotiate()) {
            assertThat(nbd.info(RawClient.OPT_GO, name).optionReply().data().getShort(10) & 2)
                    .as("READ_ONLY")
                    .isNotZero();
            assertThat(nbd.awaitAck().write(0, noise(512, 1))).isEqualTo(RawClient.EPERM);
            assertThat(host.run(cdb16(0x8a, 0, 1), noise(512, 1), 0).sense).isEqualTo(0x072700);
            assertThat(answer(host, "1a 08 3f 00 ff").get(2) & 0x80).as("WP").isNotZero();

            replicas.setText(disk, "");
            assertThat(nbd.isHungUp()).isTrue();
        }
        assertThat(attentions(host)).containsExactly(0x2a01);
        assertThat(answer(host, "1a 08 3f 00 ff").get(2) & 0x80).as("WP").isZero();
        host.run(cdb16(0x8a, 0, 1), noise(512, 1), 0).good();
        try (RawClient nbd = attach()) {
            assertThat(nbd.write(0, noise(512, 2))).isZero();
        }
    }

    @Test
    void otherLunsAreAbsent() throws IOException {
        RawInitiator host = logIn("a");
        int lun1 = 1 << 16;

        assertThat(host.send(host.command(READS, hex(INQUIRY), 255, NONE).with(8, lun1))
                        .receive()
                        .data[0])
                .isEqualTo((byte) 0x7f);
        Pdu write = host.command(WRITES, cdb16(0x8a, 0, 1), 512, noise(512, 1)).with(8, lun1);
        assertThat(resultOf(host.send(write).receive()).sense).isEqualTo(0x052500);
        assertThat(host.read(0, 512).good()).containsOnly(0);
        assertThat(ask(host, "a0 00 00 000000 00000100").good()).isEqualTo(hex("00000008 00000000 0000000000000000"));
    }

    @Test
    void modeSelectAcceptsOnlyWhatIsInForce() throws IOException {
        RawInitiator host = logIn("a");
        byte[] caching = ask(host, "5a 10 08 00 000000 00ff").good();
        assertThat(caching[26] & 0x04).as("WCE").isNotZero();
        byte[] select = hex("55 10 0000000000 %04x".formatted(caching.length));
        caching[1] = 0;

        host.run(select, caching, 0).good();
        caching[26] = 0;
        assertThat(host.run(select, caching, 0).sense).isEqualTo(0x052600);
    }

    @Test
    void aLongVerifyNamesTheFirstByteThatDiffers() throws IOException {
        RawInitiator host = logIn("a");
        byte[] data = noise(3 * MIB + 512, 1);
        byte[] cdb = cdb16(0x8e, 3, data.length / 512);
        cdb[1] = 0x02;
        host.run(cdb, data, 0).good();
        cdb[0] = (byte) 0x8f;
        host.run(cdb, data, 0).good();

        for (int at : new int[] {0, 40_000, data.length - 1}) {
            byte[] other = data.clone();
            other[at]++;
            Pdu reply = host.send(host.command(WRITES, cdb, other.length, NONE)).receive();
            while (reply.opcode() == RawInitiator.R2T) {
                host.supply(reply, other);
                reply = host.receive();
            }
            assertThat(resultOf(reply).sense).isEqualTo(0x0e1d00);
            assertThat(ByteBuffer.wrap(reply.data).getInt(5)).isEqualTo(at);
        }
    }

    @Test
    void theStatusOfBlocksFollowsWriteSameAndUnmap() throws IOException {
        RawInitiator host = logIn("a");
        byte[] block = noise(512, 1);
        host.run(cdb16(0x93, 512, 5120), block, 0).good();
        assertThat(host.read(512 + 5119, 1024).good()).isEqualTo(Arrays.copyOf(block, 1024));
        String unmap = "0026 0020 00000000 0000000000000400 00000200 00000000 %016x 00000001 00000000";
        byte[] cdb = hex("42 00 00000000 00 0028");

        assertThat(host.run(cdb, hex(unmap.formatted(BLOCKS)), 0).sense).isEqualTo(0x052100);
        assertThat(host.read(1024, 512).good())
                .as("a list that is refused changes nothing")
                .isEqualTo(block);
        host.run(cdb, hex(unmap.formatted(0)), 0).good();

        assertThat(host.read(1024, 512).good()).containsOnly(0);
        assertThat(ask(host, "9e 12 0000000000000003 00000048").good())
                .isEqualTo(hex("00000044 00000000"
                        + "0000000000000003 000001fd 01000000 0000000000000200 00000200 00000000"
                        + "0000000000000400 00000200 01000000 0000000000000600 00001000 00000000"));
    }

    @Test
    void randomCommandsGetAnAnswerAndNeverAnotherDisksData() throws IOException {
        RawInitiator host = logIn("fuzz");
        // Pools alternate, so the second is on this disk's loop, and shares its buffers.
        createVirtualDisk();
        RawInitiator neighbour = connect(exportOverIscsi(appliance, createVirtualDisk(), false), "b", 1)
                .ready();
        String secret = "SECRET!!";
        Random random = new Random(7);
        Set<Integer> succeeded = new HashSet<>();
        for (int round = 0; round < 4000; round++) {
            int secretBytes = round % 8 == 0 ? 4096 << random.nextInt(6) : 4096;
            neighbour
                    .write(0, secret.repeat(secretBytes / 8).getBytes(StandardCharsets.US_ASCII))
                    .good();
            byte[] cdb = randomCdb(random);
            byte[] out = sparseNoise(
                    random, List.of(0, 0, 0, 8, 24, 24, 255, 512, 1024).get(random.nextInt(9)));

            Result result = host.run(cdb, out, 1 << 17);

            String what = "round " + round;
            assertThat(result.status).as(what).isIn(0, 2, 0x18);
            assertThat(result.sense >> 16).as(what).isIn(0, 5, 6, 0xe);
            assertThat(new String(result.data, StandardCharsets.ISO_8859_1).contains(secret))
                    .as(what)
                    .isFalse();
            if (result.status == 0) {
                succeeded.add(cdb[0] & 0xff);
            }
        }
        assertThat(succeeded).as("opcodes that got past their checks").hasSizeGreaterThan(25);
        host.ready();
    }

    /** Mostly a supported command with few bits set, since noise would fail the first check every time. */
    private static byte[] randomCdb(Random random) {
        byte[] cdb = sparseNoise(random, 16);
        if (random.nextInt(10) == 0) {
            random.nextBytes(cdb);
            return cdb;
        }
        Opcode row = Opcode.ALL.get(random.nextInt(Opcode.ALL.size()));
        cdb[0] = (byte) row.code();
        cdb[1] = row.hasServiceAction() ? (byte) row.serviceAction() : (byte) (cdb[1] & row.usage()[1]);
        if (row.code() == 0x5f && random.nextBoolean()) {
            ByteBuffer.wrap(cdb).putInt(5, 24);
        }
        return cdb;
    }

    private static byte[] sparseNoise(Random random, int lengthBytes) {
        byte[] common = {1, 1, 2, 8, 16, 24, 0x3f, -1};
        byte[] bytes = new byte[lengthBytes];
        for (int i = 0; i < lengthBytes; i++) {
            if (random.nextInt(5) == 0) {
                bytes[i] = random.nextInt(4) == 0 ? (byte) random.nextInt() : common[random.nextInt(common.length)];
            }
        }
        return bytes;
    }
}
