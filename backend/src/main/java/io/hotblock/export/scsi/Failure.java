package io.hotblock.export.scsi;

import org.jspecify.annotations.Nullable;

/** Ends a command with a status other than GOOD. Hosts cause these at will, so it has no stack trace. */
final class Failure extends Exception {
    private final transient @Nullable Sense sense;

    Failure(@Nullable Sense sense) {
        super(null, null, false, false);
        this.sense = sense;
    }

    static Failure reservationConflict() {
        return new Failure(null);
    }

    static Failure invalidField(int cdbByte) {
        return new Failure(Sense.invalidField(cdbByte));
    }

    static Failure invalidParameter(int listByte) {
        return new Failure(Sense.invalidParameter(listByte));
    }

    /** Null for a reservation conflict, which is a status of its own. */
    @Nullable
    Sense sense() {
        return sense;
    }
}
