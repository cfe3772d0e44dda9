package io.hotblock.export.scsi;

import io.hotblock.export.Session;
import io.hotblock.export.Traffic;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One session's standing with a logical unit. It is used on the virtual disk's loop only. */
public final class Nexus {
    private final LogicalUnit unit;
    private final Session session;
    private final Ports ports;
    private final HostPath path;
    private final Tasks tasks;

    /** Nothing is remembered for a host that is away, so each new session learns that anything may have changed. */
    private final Set<Attention> attentions = EnumSet.of(Attention.POWER_ON_OR_RESET);

    private boolean lost;

    Nexus(LogicalUnit unit, Session session, Ports ports, Tasks tasks) {
        this.unit = unit;
        this.session = session;
        this.ports = ports;
        this.path = HostPath.of(ports);
        this.tasks = tasks;
    }

    /** The connection is gone. Its running commands still complete, and can be aborted until {@link #end}. */
    public void lost() {
        lost = true;
        unit.release(this);
    }

    /** After {@link #lost}, once no command of it runs. */
    public void end() {
        unit.remove(this);
    }

    public void clearTaskSet(Runnable done) {
        unit.abort(nexus -> true, this, null, done);
    }

    public void resetLogicalUnit(Runnable done) {
        unit.reset(Attention.LOGICAL_UNIT_RESET, done);
    }

    /** Warm and cold alike. */
    public void resetTarget(Runnable done) {
        unit.reset(Attention.POWER_ON_OR_RESET, done);
    }

    /** After a cold reset's response has left. */
    public void hangUpAll() {
        for (Nexus nexus : unit.nexuses()) {
            if (!nexus.lost) {
                nexus.tasks.hangUpForReset();
            }
        }
    }

    LogicalUnit unit() {
        return unit;
    }

    Ports ports() {
        return ports;
    }

    HostPath path() {
        return path;
    }

    Tasks tasks() {
        return tasks;
    }

    boolean readOnly() {
        return session.readOnly();
    }

    boolean writesDurably() {
        return session.writesDurably();
    }

    Traffic traffic() {
        return session.traffic();
    }

    void tell(Attention attention) {
        attentions.add(attention);
    }

    @Nullable
    Sense takeAttention() {
        if (attentions.isEmpty()) {
            return null;
        }
        Attention first = attentions.iterator().next();
        attentions.remove(first);
        return first.sense();
    }
}
