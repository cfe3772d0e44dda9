package io.hotblock.hosts.scsi;

import io.hotblock.hosts.scsi.ReservationRules.Transition;
import java.nio.ByteBuffer;
import java.util.function.Consumer;

/**
 * PERSISTENT RESERVE OUT. Every change lasts across restarts whatever APTPL says: hosts carry on across a restart of
 * the appliance, and one that was fenced must not come back with it.
 */
final class PersistentReserveOut {
    private static final int LIST_BYTES = 24;

    /** Longer lists name further initiators, and are read only to say that SPEC_I_PT is not offered. */
    private static final int MAX_LIST_BYTES = 1 << 16;

    private static final int FLAGS_AT = 20;
    private static final int SPEC_I_PT = 0x08;
    private static final int ALL_TG_PT = 0x04;

    private PersistentReserveOut() {}

    static void decode(ScsiCommand command) throws ScsiFailure {
        long listBytes = command.cdb().u32(5);
        if (listBytes < LIST_BYTES || listBytes > MAX_LIST_BYTES) {
            throw new ScsiFailure(Sense.PARAMETER_LIST_LENGTH);
        }
        command.expectData((int) listBytes);
    }

    static void register(ScsiCommand command) throws ScsiFailure {
        change(command, rules(command, ALL_TG_PT)::register);
    }

    static void registerIgnoringKey(ScsiCommand command) throws ScsiFailure {
        change(command, rules(command, ALL_TG_PT)::registerIgnoringKey);
    }

    static void reserve(ScsiCommand command) throws ScsiFailure {
        ReservationRules rules = rules(command, 0);
        ReservationType type = ReservationType.of(command.cdb().u8(2));
        change(command, old -> rules.reserve(old, type));
    }

    static void release(ScsiCommand command) throws ScsiFailure {
        ReservationRules rules = rules(command, 0);
        int scopeAndType = command.cdb().u8(2);
        change(command, old -> rules.release(old, scopeAndType));
    }

    static void clear(ScsiCommand command) throws ScsiFailure {
        change(command, rules(command, 0)::clear);
    }

    static void preempt(ScsiCommand command) throws ScsiFailure {
        change(command, preemption(command));
    }

    /** Its status promises that no write of the preempted hosts can still land. */
    static void preemptAndAbort(ScsiCommand command) throws ScsiFailure {
        change(
                command,
                preemption(command),
                transition -> command.unit()
                        .abort(
                                nexus -> transition.preempted().contains(nexus.path()),
                                command.nexus(),
                                command,
                                command::finish));
    }

    private static ReservationStore.Change preemption(ScsiCommand command) throws ScsiFailure {
        ReservationRules rules = rules(command, 0);
        int scopeAndType = command.cdb().u8(2);
        return old -> rules.preempt(old, scopeAndType);
    }

    private static ReservationRules rules(ScsiCommand command, int refusedFlags) throws ScsiFailure {
        ReserveRelease.requireNone(command);
        ByteBuffer list = command.parameters();
        if ((list.get(FLAGS_AT) & (SPEC_I_PT | refusedFlags)) != 0) {
            throw ScsiFailure.invalidParameter(FLAGS_AT);
        }
        if (list.capacity() != LIST_BYTES) {
            throw new ScsiFailure(Sense.PARAMETER_LIST_LENGTH);
        }
        return new ReservationRules(command.nexus().path(), list.getLong(0), list.getLong(8));
    }

    private static void change(ScsiCommand command, ReservationStore.Change change) {
        change(command, change, transition -> command.finish());
    }

    private static void change(ScsiCommand command, ReservationStore.Change change, Consumer<Transition> whenSaved) {
        command.unit().changeReservations(change, whenSaved, command::finish);
    }
}
