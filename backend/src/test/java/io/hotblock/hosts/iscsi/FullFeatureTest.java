package io.hotblock.hosts.iscsi;

import static io.hotblock.hosts.iscsi.RawInitiator.COMMAND;
import static io.hotblock.hosts.iscsi.RawInitiator.DATA_IN;
import static io.hotblock.hosts.iscsi.RawInitiator.DATA_OUT;
import static io.hotblock.hosts.iscsi.RawInitiator.FINAL;
import static io.hotblock.hosts.iscsi.RawInitiator.IMMEDIATE;
import static io.hotblock.hosts.iscsi.RawInitiator.LOGOUT;
import static io.hotblock.hosts.iscsi.RawInitiator.NONE;
import static io.hotblock.hosts.iscsi.RawInitiator.NOP_IN;
import static io.hotblock.hosts.iscsi.RawInitiator.NOP_OUT;
import static io.hotblock.hosts.iscsi.RawInitiator.R2T;
import static io.hotblock.hosts.iscsi.RawInitiator.READS;
import static io.hotblock.hosts.iscsi.RawInitiator.REJECT;
import static io.hotblock.hosts.iscsi.RawInitiator.TASK_MANAGEMENT;
import static io.hotblock.hosts.iscsi.RawInitiator.TEXT;
import static io.hotblock.hosts.iscsi.RawInitiator.WRITES;
import static io.hotblock.hosts.iscsi.RawInitiator.cdb16;
import static io.hotblock.hosts.iscsi.RawInitiator.dataOut;
import static io.hotblock.hosts.iscsi.RawInitiator.resultOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.hosts.export.ExportFixture;
import io.hotblock.hosts.export.Leaks;
import io.hotblock.hosts.iscsi.RawInitiator.Pdu;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class FullFeatureTest extends ExportFixture {
    private static final String[] DIGESTS = {"HeaderDigest=CRC32C", "DataDigest=CRC32C"};
    private static final int READ = 0x88;
    private static final int WRITE = 0x8a;
    private static final int ORDERED = 2;

    private String url;
    private int sessions;

    @BeforeEach
    void exportOverIscsi() {
        url = appliance
                .put(exportPath(), Map.of("protocols", List.of("nbd", "iscsi"), "allow", List.of("127.0.0.1")))
                .ok()
                .get("iscsiUrl")
                .asString();
    }

    private RawInitiator logIn(String... keys) throws IOException {
        return new RawInitiator(url, "iqn.2000-01.test:host", ++sessions, keys).ready();
    }

    /** Starts a write, and returns the R2T for its data. */
    private static Pdu beginWrite(RawInitiator host, long lba, int lengthBytes) throws IOException {
        Pdu r2t = host.send(host.command(WRITES, cdb16(WRITE, lba, lengthBytes / 512), lengthBytes, NONE))
                .receive();
        assertThat(r2t.opcode()).isEqualTo(R2T);
        return r2t;
    }

    private static int manage(RawInitiator host, int function, int tag, int cmdSn) throws IOException {
        Pdu request = host.request(IMMEDIATE | TASK_MANAGEMENT, FINAL | function);
        Pdu reply = host.send(request.with(20, tag).with(32, cmdSn)).receive();
        assertThat(reply.tag()).isEqualTo(request.tag());
        return reply.header.get(2);
    }

    @Test
    void movesDataHoweverTheLoginCutsIt() throws IOException {
        // RFC 7143, A.4: 32 bytes of zeros.
        assertThat(RawInitiator.digestOf(new byte[32])).containsExactly(0xaa, 0x36, 0x91, 0x8a);
        List<String[]> logins = List.of(
                new String[] {"MaxRecvDataSegmentLength=262144", "MaxBurstLength=16776192", "FirstBurstLength=262144"},
                new String[] {"ImmediateData=No", "MaxBurstLength=4096", "FirstBurstLength=512"},
                new String[] {DIGESTS[0], DIGESTS[1], "MaxRecvDataSegmentLength=1001", "MaxBurstLength=70001"},
                DIGESTS);
        for (String[] keys : logins) {
            try (RawInitiator host = logIn(keys)) {
                for (int lengthBytes : new int[] {512, 40_960, MIB + 512, keys == DIGESTS ? 32 * MIB : 4096}) {
                    byte[] data = noise(lengthBytes, sessions);
                    host.write(3, data).good();
                    assertThat(Arrays.mismatch(host.read(3, lengthBytes).good(), data))
                            .isEqualTo(-1);
                }
            }
        }
    }

    @Test
    void endsEachBurstOfDataWithTheFinalBit() throws IOException {
        try (RawInitiator host =
                logIn("MaxRecvDataSegmentLength=1024", "MaxBurstLength=1536", "FirstBurstLength=512")) {
            host.send(host.command(READS, cdb16(READ, 0, 5), 4096, NONE));
            List<List<Integer>> seen = new ArrayList<>();
            for (int i = 0; i < 3; i++) {
                Pdu pdu = host.receive();
                seen.add(List.of(pdu.word(36), pdu.data.length, pdu.flags(), pdu.word(44)));
            }
            assertThat(seen)
                    .containsExactly(List.of(0, 1024, 0, 0), List.of(1, 512, FINAL, 0), List.of(2, 1024, 0x83, 1536));
        }
    }

    @Test
    void writesNothingOfDataThatArrivedDamaged() throws IOException {
        try (RawInitiator host = logIn(DIGESTS)) {
            byte[] damaged = host.encode(dataOut(beginWrite(host, 0, 4096), 0, 0, noise(4096, 1), true));
            damaged[100] ^= 1;
            assertThat(host.send(damaged).receive().opcode()).isEqualTo(REJECT);
            assertThat(resultOf(host.receive()).sense).isEqualTo(0x0b4705);

            host.send(dataOut(beginWrite(host, 0, 4096), 0, 512, noise(4096, 1), true));
            assertThat(resultOf(host.receive()).sense).isEqualTo(0x0b0c0d);

            damaged = host.encode(host.command(WRITES, cdb16(WRITE, 0, 8), 4096, noise(4096, 1)));
            damaged[100] ^= 1;
            assertThat(host.send(damaged).receive().opcode()).isEqualTo(REJECT);
            assertThat(host.awaitEnd()).isZero();
        }
        try (RawInitiator host = logIn(DIGESTS)) {
            byte[] damaged = host.encode(host.command(WRITES, cdb16(WRITE, 1, 8), 4096, noise(4096, 1)));
            damaged[41] ^= 1;
            assertThat(host.send(damaged).awaitEnd()).isZero();
        }
        try (RawInitiator host = logIn()) {
            assertThat(host.read(0, 8192).good()).containsOnly(0);
        }
    }

    @Test
    void keepsTheWindowAndAnswersPingsWhileItIsShut() throws IOException {
        try (RawInitiator host = logIn()) {
            List<Pdu> waiting = new ArrayList<>();
            while (host.maxCmdSn - host.cmdSn >= 0) {
                waiting.add(beginWrite(host, waiting.size(), 512));
            }
            assertThat(waiting).hasSize(128);
            host.send(host.command(READS, cdb16(READ, 0, 1), 512, NONE));
            host.cmdSn--;
            Pdu ping = host.request(IMMEDIATE | NOP_OUT, FINAL).with(20, -1);
            ping.data = noise(5, 1);
            Pdu echo = host.send(ping).receive();
            assertThat(List.of(echo.opcode(), echo.tag())).containsExactly(NOP_IN, ping.tag());
            assertThat(echo.data).isEqualTo(ping.data);

            // Another host's reset opens the window with no reply to say so.
            try (RawInitiator other = logIn()) {
                assertThat(manage(other, 5, -1, 0)).isZero();
            }
            assertThat(host.receive().opcode()).isEqualTo(NOP_IN);
            assertThat(host.maxCmdSn - host.cmdSn).isEqualTo(127);
            host.supply(waiting.get(0), noise(512, 1));
            assertThat(host.ready().read(0, 512).good()).containsOnly(0);
        }
    }

    @Test
    void abortsAWriteInTheMiddleOfItsData() throws IOException {
        try (RawInitiator host = logIn()) {
            Pdu r2t = beginWrite(host, 0, 8192);
            host.send(dataOut(r2t, 0, 0, noise(4096, 1), false));
            assertThat(manage(host, 1, r2t.tag(), host.cmdSn - 1)).isZero();
            host.send(dataOut(r2t, 1, 4096, noise(4096, 1), true));
            assertThat(manage(host, 1, r2t.tag(), host.cmdSn - 1)).isEqualTo(1);

            Pdu overtaken = host.command(WRITES, cdb16(WRITE, 0, 1), 512, noise(512, 1));
            assertThat(manage(host, 1, overtaken.tag(), overtaken.word(24))).isZero();
            assertThat(host.send(overtaken).read(0, 8192).good()).containsOnly(0);
        }
    }

    @Test
    void holdsAnOrderedCommandAndThoseBehindIt() throws IOException {
        try (RawInitiator host = logIn()) {
            Pdu r2t = beginWrite(host, 0, 512);
            host.send(host.command(READS | ORDERED, cdb16(READ, 0, 1), 512, NONE));
            host.send(host.command(WRITES, cdb16(WRITE, 0, 1), 512, noise(512, 2)));
            assertThat(host.send(host.request(NOP_OUT, FINAL).with(20, -1))
                            .receive()
                            .opcode())
                    .isEqualTo(NOP_IN);
            host.supply(r2t, noise(512, 1));
            resultOf(host.receive()).good();
            assertThat(host.receive().data).isEqualTo(noise(512, 1));
            resultOf(host.receive()).good();
            assertThat(host.read(0, 512).good()).isEqualTo(noise(512, 2));
        }
    }

    @Test
    void servesAWindowOfCommandsLargerThanItsMemory() throws Exception {
        byte[] data = noise(2 * MIB, 1);
        ExecutorService sender = Executors.newSingleThreadExecutor();
        try (RawInitiator host =
                logIn("MaxRecvDataSegmentLength=262144", "MaxBurstLength=1048576", "FirstBurstLength=262144")) {
            host.write(0, data).good();
            var burst = new ByteArrayOutputStream();
            for (int i = 0; i < 64; i++) {
                byte[] write = cdb16(WRITE, i % 32 * 4096L, 4096);
                burst.writeBytes(host.encode(host.command(WRITES, write, 2 * MIB, Arrays.copyOf(data, MIB / 4))));
                burst.writeBytes(host.encode(host.command(READS, cdb16(READ, 0, 4096), 2 * MIB, NONE)));
            }
            List<Future<?>> sent = new ArrayList<>(List.of(sender.submit(() -> host.send(burst.toByteArray()))));
            for (int answered = 0; answered < 128; ) {
                Pdu pdu = host.receive();
                if (pdu.opcode() == R2T) {
                    sent.add(sender.submit(() -> {
                        host.supply(pdu, data);
                        return null;
                    }));
                } else if (pdu.opcode() != DATA_IN || (pdu.flags() & 1) != 0) {
                    resultOf(pdu).good();
                    answered++;
                }
            }
            for (Future<?> sending : sent) {
                sending.get();
            }
            assertThat(Arrays.mismatch(host.read(31 * 4096, 2 * MIB).good(), data))
                    .isEqualTo(-1);
        } finally {
            sender.shutdownNow();
        }
    }

    @Test
    void answersTextAndLogsOut() throws IOException {
        try (RawInitiator host = logIn()) {
            Pdu text = host.request(TEXT, FINAL).with(20, -1);
            text.data = "SendTargets=\0".getBytes(UTF_8);
            assertThat(new String(host.send(text).receive().data, UTF_8)).startsWith("TargetName=iqn.");
            assertThat(host.send(host.request(IMMEDIATE | 0x1c, FINAL))
                            .receive()
                            .opcode())
                    .isEqualTo(REJECT);
            beginWrite(host, 0, 512);
            assertThat(host.send(host.request(LOGOUT, FINAL)).receive().header.getInt(0))
                    .isEqualTo(0x2680_0000);
            assertThat(host.awaitEnd()).isZero();
        }
    }

    @Test
    void aNewLoginOfTheSameSessionEndsTheOldOne() throws IOException {
        try (RawInitiator old = logIn()) {
            beginWrite(old, 0, 512);
            try (RawInitiator anew = new RawInitiator(url, "iqn.2000-01.test:host", sessions)) {
                assertThat(old.awaitEnd()).isZero();
                anew.ready().write(0, noise(512, 1)).good();
            }
        }
    }

    @Test
    void outlivesMangledStreamsWhileAnotherHostCarriesOn() throws Exception {
        Random random = new Random(7143);
        String mangled = url;
        name = createVirtualDisk();
        exportOverIscsi();
        try (Leaks unused = new Leaks(appliance);
                RawInitiator bystander = logIn()) {
            for (int round = 0; round < 300; round++) {
                String[] keys = round % 5 == 0 ? DIGESTS : new String[0];
                try (RawInitiator host = new RawInitiator(mangled, "iqn.2000-01.test:other", round, keys)) {
                    host.send(mangledStream(host, random));
                    if (random.nextBoolean()) {
                        host.stopSending().awaitEnd();
                    }
                } catch (SocketException dropped) {
                    // The appliance need not hear it out.
                }
                bystander.write(round, noise(4096, round)).good();
                assertThat(bystander.read(round, 4096).good()).isEqualTo(noise(4096, round));
            }
        }
    }

    private static byte[] mangledStream(RawInitiator host, Random random) throws IOException {
        Pdu r2t = host.send(host.command(WRITES, cdb16(WRITE, 0, 128), 65_536, NONE))
                .receive();
        var stream = new ByteArrayOutputStream();
        for (int i = 0, dataSn = 0; i < 24; i++) {
            int bytes = 512 << random.nextInt(8);
            Pdu pdu = switch (random.nextInt(8)) {
                case 0, 1 -> host.command(READS | random.nextInt(4), cdb16(READ, i, bytes / 16), 32 * bytes, NONE);
                case 2, 3 -> host.command(WRITES, cdb16(WRITE, i, bytes / 512), bytes, new byte[bytes >> (i % 2)]);
                case 4 -> dataOut(r2t, dataSn, 32_768 * dataSn++, new byte[32_768], dataSn == 2);
                case 5 ->
                    host.request(IMMEDIATE | TASK_MANAGEMENT, FINAL | random.nextInt(7))
                            .with(20, r2t.tag() + random.nextInt(i + 1))
                            .with(32, host.cmdSn - random.nextInt(3));
                case 6 -> host.request(random.nextBoolean() ? NOP_OUT : TEXT, FINAL);
                default -> host.request(IMMEDIATE | random.nextInt(64), random.nextInt(256));
            };
            if (pdu.opcode() != COMMAND && pdu.opcode() != DATA_OUT) {
                pdu.data = noise(random.nextInt(100), i);
            }
            byte[] encoded = host.encode(pdu);
            if (random.nextInt(6) == 0) {
                encoded[random.nextInt(48)] ^= (byte) (1 << random.nextInt(8));
            }
            stream.writeBytes(encoded);
        }
        return Arrays.copyOf(stream.toByteArray(), stream.size() - random.nextInt(2) * random.nextInt(stream.size()));
    }
}
