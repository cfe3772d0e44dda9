package io.hotblock.hosts.scsi;

/** RESERVE and RELEASE (SPC-2), which give way to persistent reservations (SPC-4, 5.13.3). */
final class ReserveRelease {
    private ReserveRelease() {}

    static void reserve(ScsiCommand command) throws ScsiFailure {
        if (!isSuperseded(command)) {
            // A registration that is being saved came first.
            if (command.unit().isChangingReservations()) {
                throw ScsiFailure.reservationConflict();
            }
            command.unit().reserve(command.nexus());
        }
        command.unit().fence().whenTight(command::finish);
    }

    static void release(ScsiCommand command) throws ScsiFailure {
        if (!isSuperseded(command)) {
            command.unit().release(command.nexus());
        }
        command.finish();
    }

    /** While RESERVE holds, the persistent kind's commands fail even for its holder. */
    static void requireNone(ScsiCommand command) throws ScsiFailure {
        if (command.unit().isReserved()) {
            throw ScsiFailure.reservationConflict();
        }
    }

    /** While any host is registered, these do nothing for those that a reservation lets in, and fail for the rest. */
    private static boolean isSuperseded(ScsiCommand command) throws ScsiFailure {
        Reservations now = command.unit().reservations();
        if (now.keys().isEmpty()) {
            return false;
        }
        if (now.type() == null || !now.admits(command.nexus().path(), false)) {
            throw ScsiFailure.reservationConflict();
        }
        return true;
    }
}
