package io.hotblock.export.scsi;

/** RESERVE and RELEASE (SPC-2), which give way to persistent reservations (SPC-4, 5.13.3). */
final class Reserve {
    private Reserve() {}

    static void reserve(ScsiCommand command) throws Failure {
        if (!isSuperseded(command)) {
            // A registration that is being saved came first.
            if (command.unit().isChangingReservations()) {
                throw Failure.reservationConflict();
            }
            command.unit().reserve(command.nexus());
        }
        command.unit().fence().whenTight(command::finish);
    }

    static void release(ScsiCommand command) throws Failure {
        if (!isSuperseded(command)) {
            command.unit().release(command.nexus());
        }
        command.finish();
    }

    /** While RESERVE holds, the persistent kind's commands fail even for its holder. */
    static void requireNone(ScsiCommand command) throws Failure {
        if (command.unit().isReserved()) {
            throw Failure.reservationConflict();
        }
    }

    /** While any host is registered, these do nothing for those that a reservation lets in, and fail for the rest. */
    private static boolean isSuperseded(ScsiCommand command) throws Failure {
        Reservations now = command.unit().reservations();
        if (now.keys().isEmpty()) {
            return false;
        }
        if (now.type() == null || !now.admits(command.nexus().path(), false)) {
            throw Failure.reservationConflict();
        }
        return true;
    }
}
