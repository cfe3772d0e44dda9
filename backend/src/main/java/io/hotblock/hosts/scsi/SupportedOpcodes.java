package io.hotblock.hosts.scsi;

import java.nio.ByteBuffer;
import java.util.List;

/** REPORT SUPPORTED OPERATION CODES. */
final class SupportedOpcodes {
    private static final int RCTD = 0x80;
    private static final int ALL = 0;
    private static final int BY_OPCODE = 1;
    private static final int BY_SERVICE_ACTION = 2;
    private static final int BY_EITHER = 3;

    private static final int DESCRIPTOR_BYTES = 8;
    private static final int LIST_CTDP = 0x02;
    private static final int SERVACTV = 0x01;
    private static final int ONE_CTDP = 0x80;
    private static final byte UNSUPPORTED = 1;
    private static final int SUPPORTED = 3;

    private SupportedOpcodes() {}

    static void report(ScsiCommand command) throws ScsiFailure {
        Cdb cdb = command.cdb();
        // A timeouts descriptor that names no times: they depend on the disks and the load.
        byte[] timeouts =
                cdb.has(2, RCTD) ? ByteBuffer.allocate(12).putShort((short) 10).array() : new byte[0];
        int option = cdb.u8(2) & 0x07;
        command.reply(option == ALL ? all(timeouts) : one(cdb, option, timeouts));
    }

    private static byte[] all(byte[] timeouts) {
        int listBytes = Opcode.ALL.size() * (DESCRIPTOR_BYTES + timeouts.length);
        ByteBuffer data = ByteBuffer.allocate(Integer.BYTES + listBytes).putInt(listBytes);
        for (Opcode row : Opcode.ALL) {
            data.put((byte) row.code())
                    .put((byte) 0)
                    .putShort((short) row.serviceAction())
                    .putShort((short) ((timeouts.length > 0 ? LIST_CTDP : 0) | (row.hasServiceAction() ? SERVACTV : 0)))
                    .putShort((short) row.usage().length)
                    .put(timeouts);
        }
        return data.array();
    }

    private static byte[] one(Cdb cdb, int option, byte[] timeouts) throws ScsiFailure {
        List<Opcode> rows = Opcode.withCode(cdb.u8(3));
        int unfitOption = rows.stream().anyMatch(Opcode::hasServiceAction) ? BY_OPCODE : BY_SERVICE_ACTION;
        if (option > BY_EITHER || (option == unfitOption && !rows.isEmpty())) {
            throw ScsiFailure.invalidField(2);
        }
        return rows.stream()
                .filter(row -> option == BY_OPCODE || row.serviceAction() == cdb.u16(4))
                .findFirst()
                .map(row -> ByteBuffer.allocate(4 + row.usage().length + timeouts.length)
                        .putShort((short) (SUPPORTED | (timeouts.length > 0 ? ONE_CTDP : 0)))
                        .putShort((short) row.usage().length)
                        .put(row.usage())
                        .put(timeouts)
                        .array())
                .orElseGet(() -> new byte[] {0, UNSUPPORTED, 0, 0});
    }
}
