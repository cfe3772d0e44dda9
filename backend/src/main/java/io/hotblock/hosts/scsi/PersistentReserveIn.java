package io.hotblock.hosts.scsi;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;

/** PERSISTENT RESERVE IN. */
final class PersistentReserveIn {
    /** RESERVE and RELEASE give way as SPC-4 says (CRH), and reservations can outlast a power cut (PTPL_C). */
    private static final byte CAPABILITIES = 0x11;

    /** The type mask is valid, commands that only read pass a Write Exclusive reservation, and PTPL is active. */
    private static final byte STATE = (byte) 0xb1;

    private static final short ALL_SIX_TYPES = (short) 0xea01;
    private static final byte R_HOLDER = 0x01;

    /** A TransportID that names an iSCSI initiator port. */
    private static final short ISCSI_PORT = 0x4500;

    private PersistentReserveIn() {}

    static void readKeys(ScsiCommand command) throws ScsiFailure {
        Reservations now = current(command);
        ByteBuffer keys = ByteBuffer.allocate(now.keys().size() * Long.BYTES);
        now.keys().values().forEach(keys::putLong);
        reply(command, now, keys.array());
    }

    static void readReservation(ScsiCommand command) throws ScsiFailure {
        Reservations now = current(command);
        ByteBuffer reservation = now.type() == null
                ? ByteBuffer.allocate(0)
                : ByteBuffer.allocate(16)
                        .putLong(now.holderKey())
                        .put(13, now.type().code());
        reply(command, now, reservation.array());
    }

    static void reportCapabilities(ScsiCommand command) throws ScsiFailure {
        ReserveRelease.requireNone(command);
        command.reply(ByteBuffer.allocate(8)
                .putShort((short) 8)
                .put(CAPABILITIES)
                .put(STATE)
                .putShort(ALL_SIX_TYPES)
                .array());
    }

    static void readFullStatus(ScsiCommand command) throws ScsiFailure {
        Reservations now = current(command);
        var descriptors = new ByteArrayOutputStream();
        now.keys().keySet().forEach(path -> descriptors.writeBytes(describe(now, path)));
        reply(command, now, descriptors.toByteArray());
    }

    private static byte[] describe(Reservations now, HostPath path) {
        byte[] name = FieldText.zeroPadded(path.initiatorPortName());
        ByteBuffer descriptor = ByteBuffer.allocate(28 + name.length)
                .putLong(now.keys().get(path))
                .putShort(18, (short) path.portalGroup())
                .putInt(20, 4 + name.length)
                .putShort(24, ISCSI_PORT)
                .putShort(26, (short) name.length)
                .put(28, name);
        if (now.isHeldBy(path)) {
            descriptor.put(12, R_HOLDER).put(13, now.type().code());
        }
        return descriptor.array();
    }

    private static Reservations current(ScsiCommand command) throws ScsiFailure {
        ReserveRelease.requireNone(command);
        return command.unit().reservations();
    }

    private static void reply(ScsiCommand command, Reservations now, byte[] content) {
        command.reply(ByteBuffer.allocate(8 + content.length)
                .putInt(now.generation())
                .putInt(content.length)
                .put(content)
                .array());
    }
}
