package io.hotblock.hosts.scsi;

/** The commands about the unit's own state. It is a fixed disk that hosts share, so none of them can stop it. */
final class UnitControl {
    private static final int DESC = 0x01;
    private static final int START = 0x01;
    private static final int NO_FLUSH = 0x04;
    private static final int POWER_CONDITION = 0xf0;
    private static final int PREVENT = 0x03;

    private UnitControl() {}

    /** A failed command's sense goes with its status, so only the unit's present state is left to report. */
    static void requestSense(ScsiCommand command) {
        Sense sense = command.unitExists() ? command.nexus().takeAttention() : Sense.NO_SUCH_UNIT;
        if (sense == null) {
            sense = Sense.NONE;
        }
        command.reply(command.cdb().has(1, DESC) ? sense.descriptorFormat() : sense.fixedFormat());
    }

    static void startOrStop(ScsiCommand command) throws ScsiFailure {
        Cdb cdb = command.cdb();
        boolean starts = cdb.has(4, START) && !cdb.has(4, POWER_CONDITION);
        if (!starts) {
            command.requireAccess(AccessKind.CONTROL);
        }
        if (starts || cdb.has(4, NO_FLUSH)) {
            command.finish();
        } else {
            command.flush(ScsiCommand::finish);
        }
    }

    static void preventRemoval(ScsiCommand command) throws ScsiFailure {
        if (command.cdb().has(4, PREVENT)) {
            command.requireAccess(AccessKind.CONTROL);
        }
        command.finish();
    }
}
