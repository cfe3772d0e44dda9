package io.hotblock.hosts.scsi;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;

/**
 * MODE SENSE and MODE SELECT. No field can be changed: the pages describe an appliance that hosts share, and its admin
 * sets it up. So MODE SELECT accepts exactly what is in force.
 */
final class ModePages {
    private static final List<byte[]> PAGES = List.of(
            // Read-write error recovery: bad blocks are reallocated without the host (AWRE, ARRE).
            page(0x01, 12, "c0"),
            // Caching: hosts must flush (WCE), since an export can stop making every write durable at any time.
            page(0x08, 20, "04"),
            // Control: no saved logs (GLTSD), commands may be reordered, and BUSY has no time limit.
            page(0x0a, 12, "021000000000ffff"),
            // Informational exceptions: none are reported (DEXCPT).
            page(0x1c, 12, "08"));

    private static final int ALL_PAGES = 0x3f;
    private static final int ALL_SUBPAGES = 0xff;
    private static final int CHANGEABLE = 1;
    private static final int SAVED = 3;

    private static final int DBD = 0x08;
    private static final int LLBAA = 0x10;
    private static final int PF = 0x10;
    private static final int PS = 0x80;
    private static final int WP = 0x80;
    private static final int DPOFUA = 0x10;
    private static final int LONGLBA = 0x01;

    private static final int SHORT_DESCRIPTOR_BYTES = 8;
    private static final int LONG_DESCRIPTOR_BYTES = 16;

    private ModePages() {}

    private static byte[] page(int code, int lengthBytes, String firstFields) {
        return ByteBuffer.allocate(lengthBytes)
                .put((byte) code)
                .put((byte) (lengthBytes - 2))
                .put(HexFormat.of().parseHex(firstFields))
                .array();
    }

    static void sense(ScsiCommand command) throws ScsiFailure {
        Cdb cdb = command.cdb();
        int values = cdb.u8(2) >> 6;
        int code = cdb.u8(2) & ALL_PAGES;
        List<byte[]> pages = PAGES.stream()
                .filter(page -> code == ALL_PAGES || page[0] == code)
                .toList();
        if (values == SAVED) {
            throw new ScsiFailure(Sense.SAVING_UNSUPPORTED);
        }
        if (pages.isEmpty()) {
            throw ScsiFailure.invalidField(2);
        }
        if (cdb.u8(3) != 0 && cdb.u8(3) != ALL_SUBPAGES) {
            throw ScsiFailure.invalidField(3);
        }
        boolean six = cdb.lengthBytes() == 6;
        byte[] descriptor = cdb.has(1, DBD) ? new byte[0] : blockDescriptor(command, !six && cdb.has(1, LLBAA));
        ByteBuffer data = ByteBuffer.allocate(256).position(headerBytes(cdb)).put(descriptor);
        pages.forEach(page -> data.put(values == CHANGEABLE ? page(page[0], page.length, "") : page));
        byte device = (byte) (DPOFUA | (command.nexus().session().readOnly() ? WP : 0));
        if (six) {
            data.put(0, (byte) (data.position() - 1)).put(2, device).put(3, (byte) descriptor.length);
        } else {
            data.putShort(0, (short) (data.position() - 2))
                    .put(3, device)
                    .put(4, (byte) (descriptor.length == LONG_DESCRIPTOR_BYTES ? LONGLBA : 0))
                    .putShort(6, (short) descriptor.length);
        }
        command.reply(Arrays.copyOf(data.array(), data.position()));
    }

    static void select(ScsiCommand command) throws ScsiFailure {
        ByteBuffer list = command.parameters();
        int at = list.capacity() == 0 ? 0 : checkHeader(command, list);
        if (at < list.capacity() && !command.cdb().has(1, PF)) {
            throw ScsiFailure.invalidField(1);
        }
        while (at < list.capacity()) {
            at += checkPage(list, at);
        }
        command.finish();
    }

    /** Returns where the pages begin. */
    private static int checkHeader(ScsiCommand command, ByteBuffer list) throws ScsiFailure {
        boolean six = command.cdb().lengthBytes() == 6;
        int at = headerBytes(command.cdb());
        requireBytes(list, at);
        int descriptorBytes = six ? Byte.toUnsignedInt(list.get(3)) : Short.toUnsignedInt(list.getShort(6));
        if (descriptorBytes == 0) {
            return at;
        }
        byte[] current = blockDescriptor(command, !six && (list.get(4) & LONGLBA) != 0);
        if (descriptorBytes != current.length) {
            throw ScsiFailure.invalidParameter(six ? 3 : 6);
        }
        requireBytes(list, at + descriptorBytes);
        // A count of zero blocks means "as it is".
        byte[] uncounted = current.clone();
        Arrays.fill(uncounted, 0, descriptorBytes / 2, (byte) 0);
        ByteBuffer sent = list.slice(at, descriptorBytes);
        if (!sent.equals(ByteBuffer.wrap(current)) && !sent.equals(ByteBuffer.wrap(uncounted))) {
            throw ScsiFailure.invalidParameter(at);
        }
        return at + descriptorBytes;
    }

    /** Returns its length. */
    private static int checkPage(ByteBuffer list, int at) throws ScsiFailure {
        int code = list.get(at) & 0xff & ~PS;
        byte[] current = PAGES.stream()
                .filter(page -> page[0] == code)
                .findFirst()
                .orElseThrow(() -> ScsiFailure.invalidParameter(at));
        for (int i = 1; i < current.length; i++) {
            requireBytes(list, at + i + 1);
            if (list.get(at + i) != current[i]) {
                throw ScsiFailure.invalidParameter(at + i);
            }
        }
        return current.length;
    }

    private static byte[] blockDescriptor(ScsiCommand command, boolean isLong) throws ScsiFailure {
        long blocks = command.capacityBlocks();
        return isLong
                ? ByteBuffer.allocate(LONG_DESCRIPTOR_BYTES)
                        .putLong(blocks)
                        .putInt(12, BlockLimits.BLOCK_BYTES)
                        .array()
                : ByteBuffer.allocate(SHORT_DESCRIPTOR_BYTES)
                        .putInt((int) Math.min(blocks, Inquiry.TOO_LARGE))
                        .putInt(BlockLimits.BLOCK_BYTES)
                        .array();
    }

    private static int headerBytes(Cdb cdb) {
        return cdb.lengthBytes() == 6 ? 4 : 8;
    }

    private static void requireBytes(ByteBuffer list, int bytes) throws ScsiFailure {
        if (list.capacity() < bytes) {
            throw new ScsiFailure(Sense.PARAMETER_LIST_LENGTH);
        }
    }
}
