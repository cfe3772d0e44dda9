package io.hotblock.export.scsi;

import java.util.Map;
import java.util.Set;

/**
 * The result of a change of reservations.
 *
 * @param attentions what each host must be told
 * @param preempted whose commands PREEMPT AND ABORT aborts
 */
record Transition(Reservations next, Map<HostPath, Attention> attentions, Set<HostPath> preempted) {
    static Transition quietly(Reservations next) {
        return new Transition(next, Map.of(), Set.of());
    }
}
