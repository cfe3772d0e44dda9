package io.hotblock.hosts.nbd;

import static io.hotblock.hosts.nbd.RawClient.DF;
import static io.hotblock.hosts.nbd.RawClient.DISC;
import static io.hotblock.hosts.nbd.RawClient.EINVAL;
import static io.hotblock.hosts.nbd.RawClient.ENOSPC;
import static io.hotblock.hosts.nbd.RawClient.ENOTSUP;
import static io.hotblock.hosts.nbd.RawClient.FAST_ZERO;
import static io.hotblock.hosts.nbd.RawClient.FLUSH;
import static io.hotblock.hosts.nbd.RawClient.FUA;
import static io.hotblock.hosts.nbd.RawClient.NO_HOLE;
import static io.hotblock.hosts.nbd.RawClient.OPT_STRUCTURED_REPLY;
import static io.hotblock.hosts.nbd.RawClient.READ;
import static io.hotblock.hosts.nbd.RawClient.TRIM;
import static io.hotblock.hosts.nbd.RawClient.WRITE;
import static io.hotblock.hosts.nbd.RawClient.WRITE_ZEROES;
import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.hosts.export.ExportFixture;
import io.hotblock.hosts.nbd.RawClient.Chunk;
import io.hotblock.hosts.nbd.RawClient.SimpleReply;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TransmissionTest extends ExportFixture {
    @Test
    void whatOneConnectionWritesAnotherReads() throws IOException {
        try (RawClient writer = attach();
                RawClient reader = attach()) {
            for (int lengthBytes : new int[] {512, 4096, 32 * MIB, 4608, 32256, 32768, MIB + 512}) {
                byte[] data = noise(lengthBytes, lengthBytes);
                long offsetBytes = SIZE_BYTES - lengthBytes;
                writer.request(WRITE, FUA, 1, offsetBytes, lengthBytes).bytes(data);
                assertThat(writer.errorOf(1)).isZero();
                assertThat(reader.call(FLUSH, FUA, 0, 0)).isZero();
                assertThat(Arrays.mismatch(reader.read(offsetBytes, lengthBytes), data))
                        .isEqualTo(-1);
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"5, 8", "1000, 200", "2147483647, 600"})
    void pipelinedWritesArriveWholeAndDisconnectWaitsForThem(int pieceBytes, int count) throws IOException {
        Random dice = new Random(count);
        byte[] data = noise((int) SIZE_BYTES / 2, count);
        int endBytes = 0;
        try (RawClient client = attach()) {
            for (int cookie = 0; cookie < count; cookie++) {
                int lengthBytes = 512 * (1 + dice.nextInt(dice.nextInt(5) == 0 ? 400 : 16));
                client.request(WRITE, 0, cookie, endBytes, lengthBytes)
                        .bytes(Arrays.copyOfRange(data, endBytes, endBytes + lengthBytes));
                endBytes += lengthBytes;
            }
            client.request(DISC, 0, 0, 0, 0).sendInPieces(pieceBytes);
            Set<Long> answered = new HashSet<>();
            for (int i = 0; i < count; i++) {
                SimpleReply reply = client.simpleReply();
                assertThat(reply.error()).isZero();
                answered.add(reply.cookie());
            }
            assertThat(answered).hasSize(count);
            assertThat(client.isHungUp()).isTrue();
        }
        try (RawClient client = attach()) {
            assertThat(Arrays.mismatch(client.read(0, endBytes), data)).isEqualTo(endBytes);
        }
    }

    @Test
    void zeroingChangesItsRangeOrSaysThatItWouldBeSlow() throws IOException {
        byte[] expected = noise(MIB, 1);
        try (RawClient client = attach()) {
            assertThat(client.write(0, expected)).isZero();
            assertThat(client.call(WRITE_ZEROES, NO_HOLE | FUA, 512, 8192)).isZero();
            Arrays.fill(expected, 512, 512 + 8192, (byte) 0);
            int fastError = client.call(WRITE_ZEROES, FAST_ZERO, 65536, 65536);
            assertThat(fastError).isIn(0, ENOTSUP);
            if (fastError == 0) {
                Arrays.fill(expected, 65536, 2 * 65536, (byte) 0);
            }
            assertThat(client.read(0, MIB)).isEqualTo(expected);
            assertThat(client.call(TRIM, 0, 0, (int) SIZE_BYTES)).isZero();
            assertThat(client.call(WRITE_ZEROES, 0, 0, (int) SIZE_BYTES)).isZero();
            assertThat(client.read(0, MIB)).isEqualTo(new byte[MIB]);
        }
    }

    @Test
    void aBadRequestGetsAnErrorAndNoData() throws IOException {
        try (RawClient client = attach()) {
            assertThat(client.call(READ, 0, SIZE_BYTES - 512, 1024)).isEqualTo(EINVAL);
            assertThat(client.call(READ, 0, -512, 1024)).isEqualTo(EINVAL);
            assertThat(client.call(READ, 0, 1, 512)).isEqualTo(EINVAL);
            assertThat(client.call(READ, DF, 0, 512)).isEqualTo(EINVAL);
            assertThat(client.call(TRIM, 0, 0, -512)).isEqualTo(EINVAL);
            assertThat(client.call(WRITE_ZEROES, 0, SIZE_BYTES, 512)).isEqualTo(ENOSPC);
            assertThat(client.call(99, 0, 0, 512)).isEqualTo(EINVAL);
            assertThat(client.write(SIZE_BYTES, noise(512, 1))).isEqualTo(ENOSPC);
            assertThat(client.write(0, noise(100, 1))).isEqualTo(EINVAL);
            assertThat(client.request(WRITE, 0x4000, 1, 0, 512)
                            .bytes(noise(512, 1))
                            .errorOf(1))
                    .isEqualTo(EINVAL);
            assertThat(client.write(0, new byte[0])).isZero();
            assertThat(client.read(0, 0)).isEmpty();
            assertThat(client.read(0, 512)).containsOnly(0);
        }
    }

    @Test
    void structuredReadsAreSingleChunks() throws IOException {
        byte[] data = noise(4096, 1);
        try (RawClient client =
                negotiate().option(OPT_STRUCTURED_REPLY).awaitAck().go(name)) {
            assertThat(client.write(512, data)).isZero();
            ByteBuffer content =
                    ByteBuffer.allocate(8 + 4096).putLong(512).put(data).flip();
            assertThat(client.request(READ, DF, 1, 512, 4096).send().chunk()).isEqualTo(new Chunk(1, 1, 1, content));
            ByteBuffer error = ByteBuffer.allocate(6).putInt(0, EINVAL);
            assertThat(client.request(READ, 0, 2, SIZE_BYTES, 4096).send().chunk())
                    .isEqualTo(new Chunk(1, 32769, 2, error));
            assertThat(client.request(READ, NO_HOLE, 3, 0, 4096).send().chunk())
                    .isEqualTo(new Chunk(1, 32769, 3, error));
            assertThat(client.request(READ, 0, 4, 0, 0).send().chunk())
                    .isEqualTo(new Chunk(1, 0, 4, ByteBuffer.allocate(0)));
        }
    }

    @Test
    void aMalformedRequestEndsOnlyItsConnection() throws IOException {
        try (RawClient bystander = attach();
                RawClient wrongMagic = attach().bytes(noise(28, 1));
                RawClient hugeRead = attach().request(READ, 0, 1, 0, 32 * MIB + 512);
                RawClient hugeWrite = attach().request(WRITE, 0, 1, 0, -512)) {
            assertThat(wrongMagic.isHungUp()).isTrue();
            assertThat(hugeRead.isHungUp()).isTrue();
            assertThat(hugeWrite.isHungUp()).isTrue();
            assertThat(bystander.read(0, 512)).containsOnly(0);
            assertThat(connections()).hasSize(1);
        }
    }
}
