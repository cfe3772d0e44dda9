package io.hotblock.hosts.scsi;

import org.jspecify.annotations.Nullable;

/** Ends a command with a status other than GOOD. Hosts cause these at will, so it has no stack trace. */
final class ScsiFailure extends Exception {
    private final transient @Nullable Sense sense;

    ScsiFailure(@Nullable Sense sense) {
        super(null, null, false, false);
        this.sense = sense;
    }

    static ScsiFailure reservationConflict() {
        return new ScsiFailure(null);
    }

    static ScsiFailure invalidField(int cdbByte) {
        return new ScsiFailure(Sense.invalidField(cdbByte));
    }

    static ScsiFailure invalidParameter(int listByte) {
        return new ScsiFailure(Sense.invalidParameter(listByte));
    }

    /** Null for a reservation conflict, which is a status of its own. */
    @Nullable
    Sense sense() {
        return sense;
    }
}
