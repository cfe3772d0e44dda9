package io.hotblock.hosts.scsi;

import static io.hotblock.hosts.scsi.AccessKind.CONTROL;
import static io.hotblock.hosts.scsi.AccessKind.DISCOVERY;
import static io.hotblock.hosts.scsi.AccessKind.FREE;
import static io.hotblock.hosts.scsi.AccessKind.READ;
import static io.hotblock.hosts.scsi.AccessKind.STATUS;
import static io.hotblock.hosts.scsi.AccessKind.WRITE;

import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;

/** A command that is supported. One table both dispatches commands and reports them to hosts. */
final class Opcode {
    /** Bits of the control byte: NACA, and the obsolete LINK. */
    private static final int UNSUPPORTED_CONTROL = 0x05;

    /** RDPROTECT, WRPROTECT or VRPROTECT: there is no protection information. */
    private static final int PROTECT = 0xe0;

    static final List<Opcode> ALL = table();

    private static final List<List<Opcode>> BY_CODE = IntStream.range(0, 256)
            .mapToObj(code -> ALL.stream().filter(row -> row.code() == code).toList())
            .toList();

    private final byte[] usage;
    private final boolean hasServiceAction;
    private final int refusedFlags;
    private final AccessKind access;
    private final Step decode;
    private final Step execute;

    /** A part of a command's work. Unless it only decodes, it finishes the command, fails it or starts what will. */
    @FunctionalInterface
    interface Step {
        void run(ScsiCommand command) throws ScsiFailure;
    }

    /**
     * @param usage the opcode, any service action, and a one for each other bit of the CDB that is heeded
     * @param refusedFlags bits of byte 1 that ask for something that is not offered
     */
    private Opcode(
            String usage, boolean hasServiceAction, int refusedFlags, AccessKind access, Step decode, Step execute) {
        this.usage = HexFormat.of().parseHex(usage.replace(" ", ""));
        this.hasServiceAction = hasServiceAction;
        this.refusedFlags = refusedFlags;
        this.access = access;
        this.decode = decode;
        this.execute = execute;
    }

    private static List<Opcode> table() {
        Step noData = command -> {};
        List<Opcode> rows = new ArrayList<>();
        add(rows, 0, STATUS, noData, ScsiCommand::finish, "00 00 000000 00");
        add(rows, 0, DISCOVERY, replyOf(4, 1), UnitControl::requestSense, "03 01 0000 ff 00");
        add(rows, 0x02, DISCOVERY, replyOf(3, 2), Inquiry::execute, "12 01 ff ffff 00");
        add(rows, 0, DISCOVERY, replyOf(6, 4), Inquiry::reportLuns, "a0 00 ff 000000 ffffffff 00 00");
        add(rows, 0, STATUS, noData, UnitControl::startOrStop, "1b 01 00 00 f5 00");
        add(rows, 0, FREE, noData, UnitControl::preventRemoval, "1e 00 0000 03 00");
        add(rows, 0, READ, replyOf(4, 1), ModePages::sense, "1a 08 ff ff ff 00");
        add(rows, 0, READ, replyOf(7, 2), ModePages::sense, "5a 18 ff ff 000000 ffff 00");
        add(rows, 0x01, CONTROL, listOf(4, 1), ModePages::select, "15 10 0000 ff 00");
        add(rows, 0x01, CONTROL, listOf(7, 2), ModePages::select, "55 10 0000000000 ffff 00");
        add(rows, 0, FREE, command -> command.expectReply(8), Inquiry::readCapacity10, "25 00 00000000 0000 00 00");
        action(rows, FREE, replyOf(10, 4), Inquiry::readCapacity16, "9e 10 0000000000000000 ffffffff 00 00");
        action(rows, READ, LbaStatus::decode, LbaStatus::execute, "9e 12 ffffffffffffffff ffffffff 00 00");
        action(rows, READ, replyOf(6, 4), SupportedOpcodes::report, "a3 0c 87 ff ffff ffffffff 00 00");

        ranged(rows, PROTECT, READ, ReadWrite::decodeRead, ReadWrite::read, "08 1f", "28 18", "a8 18", "88 18");
        ranged(rows, PROTECT, WRITE, ReadWrite::decodeWrite, ReadWrite::write, "0a 1f", "2a 18", "aa 18", "8a 18");
        ranged(rows, PROTECT | 0x04, READ, Verify::decode, Verify::execute, "2f 12", "af 12", "8f 12");
        ranged(rows, PROTECT | 0x04, WRITE, ReadWrite::decodeWrite, Verify::writeFirst, "2e 12", "ae 12", "8e 12");
        ranged(rows, 0, CONTROL, noData, ReadWrite::synchronizeCache, "35 00", "91 00");
        ranged(rows, PROTECT | 0x17, WRITE, WriteSame::decode, WriteSame::execute, "41 08");
        ranged(rows, PROTECT | 0x16, WRITE, WriteSame::decode, WriteSame::execute, "93 09");
        add(rows, 0x01, WRITE, listOf(7, 2), Unmap::execute, "42 00 00000000 00 ffff 00");
        add(
                rows,
                PROTECT,
                WRITE,
                CompareAndWrite::decode,
                CompareAndWrite::execute,
                "89 18 ffffffffffffffff 000000 ff 00 00");

        // The refused flags ask for extents, or for a reservation on behalf of a third party.
        add(rows, 0x13, STATUS, noData, ReserveRelease::reserve, "16 00 000000 00", "56 00 00000000000000 00");
        add(rows, 0x13, FREE, noData, ReserveRelease::release, "17 00 000000 00", "57 00 00000000000000 00");
        String in = " 0000000000 ffff 00";
        action(rows, STATUS, replyOf(7, 2), PersistentReserveIn::readKeys, "5e 00" + in);
        action(rows, STATUS, replyOf(7, 2), PersistentReserveIn::readReservation, "5e 01" + in);
        action(rows, STATUS, replyOf(7, 2), PersistentReserveIn::reportCapabilities, "5e 02" + in);
        action(rows, STATUS, replyOf(7, 2), PersistentReserveIn::readFullStatus, "5e 03" + in);
        String typed = " ff 0000 ffffffff 00";
        String untyped = " 00 0000 ffffffff 00";
        Step out = PersistentReserveOut::decode;
        action(rows, STATUS, out, PersistentReserveOut::register, "5f 00" + untyped);
        action(rows, STATUS, out, PersistentReserveOut::reserve, "5f 01" + typed);
        action(rows, STATUS, out, PersistentReserveOut::release, "5f 02" + typed);
        action(rows, STATUS, out, PersistentReserveOut::clear, "5f 03" + untyped);
        action(rows, STATUS, out, PersistentReserveOut::preempt, "5f 04" + typed);
        action(rows, STATUS, out, PersistentReserveOut::preemptAndAbort, "5f 05" + typed);
        action(rows, STATUS, out, PersistentReserveOut::registerIgnoringKey, "5f 06" + untyped);
        return List.copyOf(rows);
    }

    private static void add(
            List<Opcode> rows, int refusedFlags, AccessKind access, Step decode, Step execute, String... usages) {
        for (String usage : usages) {
            rows.add(new Opcode(usage, false, refusedFlags, access, decode, execute));
        }
    }

    /** For commands with a range of blocks. Each usage is the first two bytes, as the CDB's length gives the rest. */
    private static void ranged(
            List<Opcode> rows, int refusedFlags, AccessKind access, Step decode, Step execute, String... usages) {
        for (String usage : usages) {
            String range = switch (Cdb.lengthBytes(HexFormat.fromHexDigits(usage, 0, 2))) {
                case 6 -> "ffff ff 00";
                case 10 -> "ffffffff 00 ffff 00";
                case 12 -> "ffffffff ffffffff 00 00";
                default -> "ffffffffffffffff ffffffff 00 00";
            };
            add(rows, refusedFlags, access, decode, execute, usage + range);
        }
    }

    private static void action(List<Opcode> rows, AccessKind access, Step decode, Step execute, String usage) {
        rows.add(new Opcode(usage, true, 0, access, decode, execute));
    }

    /** Decodes a command with an allocation length at that place. */
    private static Step replyOf(int at, int widthBytes) {
        return command -> command.expectReply(field(command.cdb(), at, widthBytes));
    }

    /** Decodes a command with a parameter list length at that place. */
    private static Step listOf(int at, int widthBytes) {
        return command -> command.expectData((int) field(command.cdb(), at, widthBytes));
    }

    private static long field(Cdb cdb, int at, int widthBytes) {
        return switch (widthBytes) {
            case 1 -> cdb.u8(at);
            case 2 -> cdb.u16(at);
            default -> cdb.u32(at);
        };
    }

    /** The rows of one opcode: none, one, or one for each service action. */
    static List<Opcode> withCode(int code) {
        return BY_CODE.get(code);
    }

    static Opcode of(Cdb cdb) throws ScsiFailure {
        List<Opcode> rows = withCode(cdb.u8(0));
        // By index, as an iterator would be garbage on every read and write.
        for (int i = 0; i < rows.size(); i++) {
            Opcode row = rows.get(i);
            if (!row.hasServiceAction || row.serviceAction() == cdb.serviceAction()) {
                return row;
            }
        }
        throw rows.isEmpty() ? new ScsiFailure(Sense.INVALID_OPCODE) : ScsiFailure.invalidField(1);
    }

    void decode(ScsiCommand command) throws ScsiFailure {
        if (command.cdb().has(1, refusedFlags)) {
            throw ScsiFailure.invalidField(1);
        }
        if (command.cdb().has(usage.length - 1, UNSUPPORTED_CONTROL)) {
            throw ScsiFailure.invalidField(usage.length - 1);
        }
        decode.run(command);
    }

    void execute(ScsiCommand command) throws ScsiFailure {
        execute.run(command);
    }

    int code() {
        return Byte.toUnsignedInt(usage[0]);
    }

    boolean hasServiceAction() {
        return hasServiceAction;
    }

    int serviceAction() {
        return hasServiceAction ? usage[1] : 0;
    }

    byte[] usage() {
        return usage.clone();
    }

    AccessKind access() {
        return access;
    }
}
