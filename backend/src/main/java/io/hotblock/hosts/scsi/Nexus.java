package io.hotblock.hosts.scsi;

import io.hotblock.hosts.export.HostSession;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One session's standing with a logical unit. It is used on the virtual disk's loop only. */
public final class Nexus {
    private final LogicalUnit unit;
    private final HostSession session;
    private final Ports ports;
    private final HostPath path;
    private final Tasks tasks;

    /** Nothing is remembered for a host that is away, so each new session learns that anything may have changed. */
    private final Set<UnitAttention> attentions = EnumSet.of(UnitAttention.POWER_ON_OR_RESET);

    private boolean lost;
    private boolean onReplica;

    /** The commands of one nexus, which its transport keeps. */
    public interface Tasks {
        /**
         * Aborts every command but {@code spared}; they get no status. Runs {@code whenQuiet}, perhaps at once, when none
         * of them can change data any more.
         */
        void abortAll(@Nullable ScsiCommand spared, Runnable whenQuiet);

        void hangUpForReset();
    }

    /** The two ends of a session, as iSCSI names them. The ISID has 48 bits. */
    public record Ports(String initiatorName, long isid, String targetName, int portalGroup) {}

    Nexus(LogicalUnit unit, HostSession session, Ports ports, Tasks tasks) {
        this.unit = unit;
        this.session = session;
        this.ports = ports;
        this.path = new HostPath(ports.initiatorName().toLowerCase(Locale.ROOT), ports.isid(), ports.portalGroup());
        this.tasks = tasks;
        onReplica = session.isOnReplica();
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
        unit.reset(UnitAttention.LOGICAL_UNIT_RESET, done);
    }

    /** Warm and cold alike. */
    public void resetTarget(Runnable done) {
        unit.reset(UnitAttention.POWER_ON_OR_RESET, done);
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

    HostSession session() {
        return session;
    }

    void tell(UnitAttention attention) {
        attentions.add(attention);
    }

    @Nullable
    Sense takeAttention() {
        if (onReplica != session.isOnReplica()) {
            // The write protection is among the mode parameters.
            onReplica = !onReplica;
            tell(UnitAttention.MODE_PARAMETERS_CHANGED);
        }
        if (attentions.isEmpty()) {
            return null;
        }
        UnitAttention first = attentions.iterator().next();
        attentions.remove(first);
        return first.sense();
    }
}
