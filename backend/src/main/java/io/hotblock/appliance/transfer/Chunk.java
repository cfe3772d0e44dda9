package io.hotblock.appliance.transfer;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdException;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.web.credentials.Secrets;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What has changed in one stretch of a snapshot. The chunks of a transfer cover it from its first byte to its last, and
 * each one's digest covers all before it. So the last digest proves the whole transfer, and its order.
 *
 * <p>On the wire it is its digest and one zstd frame of its <em>payload</em>: the stretch, the number of pieces, each
 * piece's offset, length and whether it has data, and then that data. Numbers are big-endian.
 *
 * @param pieces in order, apart, and within the stretch
 */
public record Chunk(long fromBytes, long toBytes, List<Piece> pieces) {
    /** With its header it fits the API's largest body, even if it does not compress. */
    public static final int MAX_DATA_BYTES = 960 << 10;
    /** A replica that is not thin has to write them. */
    public static final long MAX_ZERO_BYTES = 256 << 20;

    public static final int MAX_PIECES = 1024;

    public static final int SECTOR_BYTES = 512;

    private static final int DIGEST_BYTES = 32;
    private static final int HEADER_BYTES = 2 * Long.BYTES + Integer.BYTES;
    private static final int PIECE_BYTES = 2 * Long.BYTES + 1;
    private static final int MAX_PAYLOAD_BYTES = HEADER_BYTES + MAX_PIECES * PIECE_BYTES + MAX_DATA_BYTES;
    private static final int ZSTD_LEVEL = 1;

    /** Without {@code data} it is zeros. */
    @SuppressWarnings("ArrayRecordComponent")
    public record Piece(long offsetBytes, long lengthBytes, byte @Nullable [] data) {
        public long endBytes() {
            return offsetBytes + lengthBytes;
        }
    }

    /** A chunk as it travels, and where the transfer stands after it. */
    @SuppressWarnings("ArrayRecordComponent")
    public record Sealed(byte[] body, Inbound.Position after) {}

    /** A chunk that has been checked, and where the transfer stands after it. */
    public record Opened(Chunk chunk, Inbound.Position after) {}

    /** Where a transfer begins. Its digest binds the chunks to this snapshot and this base. */
    public static Inbound.Position start(Inbound.Step step, long sizeBytes) {
        return new Inbound.Position(0, Secrets.sha256Hex(step.snapshot() + " " + step.base() + " " + sizeBytes));
    }

    /** Whether a transfer of this step could stand there. */
    public static boolean canFollow(Inbound.@Nullable Position position, Inbound.Step step, long sizeBytes) {
        if (position == null || position.offsetBytes() <= 0) {
            return start(step, sizeBytes).equals(position);
        }
        return position.offsetBytes() <= sizeBytes
                && position.offsetBytes() % SECTOR_BYTES == 0
                && String.valueOf(position.digest()).matches(Secrets.SHA256_PATTERN);
    }

    public long changedBytes() {
        return pieces.stream().mapToLong(Piece::lengthBytes).sum();
    }

    public Sealed seal(Inbound.Position before) {
        List<byte[]> data =
                pieces.stream().map(Piece::data).filter(Objects::nonNull).toList();
        var payload = ByteBuffer.allocate(HEADER_BYTES
                + pieces.size() * PIECE_BYTES
                + data.stream().mapToInt(bytes -> bytes.length).sum());
        payload.putLong(fromBytes).putLong(toBytes).putInt(pieces.size());
        for (Piece piece : pieces) {
            payload.putLong(piece.offsetBytes()).putLong(piece.lengthBytes()).put((byte)
                    (piece.data() == null ? 0 : 1));
        }
        data.forEach(payload::put);
        byte[] digest = digest(before, payload.array(), payload.capacity());
        byte[] frame = Zstd.compress(payload.array(), ZSTD_LEVEL);
        return new Sealed(
                ByteBuffer.allocate(DIGEST_BYTES + frame.length)
                        .put(digest)
                        .put(frame)
                        .array(),
                new Inbound.Position(toBytes, HexFormat.of().formatHex(digest)));
    }

    /** Refuses whatever is not the very chunk that follows {@code before}, in a snapshot of this size. */
    public static Opened open(byte[] body, Inbound.Position before, long sizeBytes) {
        require(body.length > DIGEST_BYTES, "it is cut short");
        byte[] payload = new byte[MAX_PAYLOAD_BYTES];
        int length;
        try {
            length = (int) Zstd.decompressByteArray(
                    payload, 0, payload.length, body, DIGEST_BYTES, body.length - DIGEST_BYTES);
        } catch (ZstdException e) {
            throw bad("it does not decompress, or is too large");
        }
        require(length >= HEADER_BYTES, "it is cut short");
        require(ByteBuffer.wrap(payload).getLong() == before.offsetBytes(), "it is out of order");
        byte[] digest = digest(before, payload, length);
        require(Arrays.equals(digest, 0, DIGEST_BYTES, body, 0, DIGEST_BYTES), "its checksum is wrong");
        Chunk chunk = parse(ByteBuffer.wrap(payload, 0, length), sizeBytes);
        return new Opened(
                chunk, new Inbound.Position(chunk.toBytes, HexFormat.of().formatHex(digest)));
    }

    private static Chunk parse(ByteBuffer payload, long sizeBytes) {
        long fromBytes = payload.getLong();
        long toBytes = payload.getLong();
        int count = payload.getInt();
        require(fromBytes < toBytes && toBytes <= sizeBytes && toBytes % SECTOR_BYTES == 0, "its range is impossible");
        require(
                count >= 0 && count <= MAX_PIECES && count * PIECE_BYTES <= payload.remaining(),
                "it has too many pieces");
        ByteBuffer data = payload.duplicate().position(HEADER_BYTES + count * PIECE_BYTES);
        List<Piece> pieces = new ArrayList<>();
        long endBytes = fromBytes;
        long zeroBytes = 0;
        while (pieces.size() < count) {
            long offsetBytes = payload.getLong();
            long lengthBytes = payload.getLong();
            require(
                    offsetBytes >= endBytes
                            && lengthBytes > 0
                            && lengthBytes <= toBytes - offsetBytes
                            && (offsetBytes | lengthBytes) % SECTOR_BYTES == 0,
                    "a piece lies where it cannot");
            byte[] bytes = null;
            if (payload.get() == 0) {
                zeroBytes += lengthBytes;
            } else {
                require(lengthBytes <= data.remaining(), "it lacks data");
                bytes = new byte[(int) lengthBytes];
                data.get(bytes);
            }
            pieces.add(new Piece(offsetBytes, lengthBytes, bytes));
            endBytes = offsetBytes + lengthBytes;
        }
        require(!data.hasRemaining(), "it has data to spare");
        require(zeroBytes <= MAX_ZERO_BYTES, "it has too many zeros");
        return new Chunk(fromBytes, toBytes, pieces);
    }

    private static byte[] digest(Inbound.Position before, byte[] payload, int length) {
        MessageDigest sha256 = Secrets.sha256();
        sha256.update(HexFormat.of().parseHex(before.digest()));
        sha256.update(payload, 0, length);
        return sha256.digest();
    }

    private static void require(boolean holds, String otherwise) {
        if (!holds) {
            throw bad(otherwise);
        }
    }

    private static Refusal bad(String why) {
        return Refusal.conflict(Inbound.BAD_CHUNK, "A chunk of the transfer was refused: %s.".formatted(why));
    }
}
