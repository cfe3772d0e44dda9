package io.hotblock.hosts.scsi;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Function;

/**
 * The pages that INQUIRY gives with EVPD. Hosts find their file systems and join their paths by the identifiers here,
 * so the way that those derive from the virtual disk's UUID must never change.
 */
final class VitalProductData {
    private static final int HEADER_BYTES = 4;
    private static final int BLOCK_PAGE_BYTES = 64;

    /** Each is made whole, with room for its header, so that offsets are those of the standards. */
    private static final SortedMap<Integer, Function<Nexus, byte[]>> PAGES = new TreeMap<>(Map.of(
            0x00, nexus -> supportedPages(),
            0x80, nexus -> withHeaderRoom(FieldText.of(serialNumber(nexus.unit().id()))),
            0x83, VitalProductData::identification,
            0xb0, nexus -> blockLimits(nexus.unit()),
            // Neither a rotation rate nor a form factor describes a cached pool, and zeros say "not reported".
            0xb1, nexus -> new byte[BLOCK_PAGE_BYTES],
            0xb2, nexus -> provisioning(nexus.unit())));

    // A designator's first two bytes: protocol and code set, then what it names and its type.
    private static final int UNIT_NAA = 0x0103;
    private static final int UNIT_VENDOR_ID = 0x0201;
    private static final int RELATIVE_PORT = 0x5194;
    private static final int PORT_NAME = 0x5398;
    private static final int TARGET_NAME = 0x53a8;

    /** The one NAA format that needs no company number from the IEEE. */
    private static final long LOCALLY_ASSIGNED = 3L << 60;

    private static final byte WSNZ = 0x01;
    private static final int UGAVALID = 1 << 31;
    private static final int OPTIMAL_TRANSFER_BLOCKS = (1 << 20) / BlockLimits.BLOCK_BYTES;
    private static final int POOL_CHUNK_BLOCKS = (256 << 10) / BlockLimits.BLOCK_BYTES;

    private static final int LBPU_LBPWS_LBPWS10 = 0xe0;
    private static final int LBPRZ = 0x04;
    private static final byte THIN = 2;

    private VitalProductData() {}

    static byte[] page(int code, Nexus nexus) throws ScsiFailure {
        if (!PAGES.containsKey(code)) {
            throw ScsiFailure.invalidField(2);
        }
        byte[] page = PAGES.get(code).apply(nexus);
        ByteBuffer.wrap(page).put(1, (byte) code).putShort(2, (short) (page.length - HEADER_BYTES));
        return page;
    }

    private static byte[] supportedPages() {
        var codes = new ByteArrayOutputStream();
        PAGES.keySet().forEach(codes::write);
        return withHeaderRoom(codes.toByteArray());
    }

    private static String serialNumber(UUID id) {
        return id.toString().replace("-", "");
    }

    private static byte[] identification(Nexus nexus) {
        UUID id = nexus.unit().id();
        Nexus.Ports ports = nexus.ports();
        // Both halves, so that the UUID's fixed bits cost none of the 60.
        long naa = LOCALLY_ASSIGNED | (id.getMostSignificantBits() ^ id.getLeastSignificantBits()) >>> 4;
        String portName = "%s,t,0x%04x".formatted(ports.targetName(), ports.portalGroup());
        ByteBuffer page = ByteBuffer.allocate(1024).position(HEADER_BYTES);
        designate(page, UNIT_NAA, ByteBuffer.allocate(8).putLong(naa).array());
        designate(page, UNIT_VENDOR_ID, FieldText.of(Inquiry.VENDOR + serialNumber(id)));
        designate(
                page,
                RELATIVE_PORT,
                ByteBuffer.allocate(4).putInt(ports.portalGroup()).array());
        designate(page, PORT_NAME, FieldText.zeroPadded(portName));
        designate(page, TARGET_NAME, FieldText.zeroPadded(ports.targetName()));
        return Arrays.copyOf(page.array(), page.position());
    }

    private static void designate(ByteBuffer page, int kind, byte[] designator) {
        page.putShort((short) kind).putShort((short) designator.length).put(designator);
    }

    private static byte[] blockLimits(LogicalUnit unit) {
        return ByteBuffer.allocate(BLOCK_PAGE_BYTES)
                .put(4, WSNZ)
                .put(5, (byte) BlockLimits.COMPARE_AND_WRITE_BLOCKS)
                .putShort(6, (short) BlockLimits.PREFERRED_BLOCKS)
                .putInt(8, BlockLimits.TRANSFER_BLOCKS)
                .putInt(12, OPTIMAL_TRANSFER_BLOCKS)
                .putInt(20, BlockLimits.UNMAP_BLOCKS)
                .putInt(24, BlockLimits.UNMAP_DESCRIPTORS)
                .putInt(28, unit.isPooled() ? POOL_CHUNK_BLOCKS : BlockLimits.PREFERRED_BLOCKS)
                .putInt(32, UGAVALID)
                .putLong(36, BlockLimits.WRITE_SAME_BLOCKS)
                .array();
    }

    private static byte[] provisioning(LogicalUnit unit) {
        return ByteBuffer.allocate(8)
                .put(5, (byte) (LBPU_LBPWS_LBPWS10 | (unit.isPooled() ? LBPRZ : 0)))
                .put(6, THIN)
                .array();
    }

    private static byte[] withHeaderRoom(byte[] content) {
        return ByteBuffer.allocate(HEADER_BYTES + content.length)
                .put(HEADER_BYTES, content)
                .array();
    }
}
