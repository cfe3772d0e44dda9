package io.hotblock.hosts.scsi;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What one host's PERSISTENT RESERVE OUT makes of the reservations (SPC-4, 5.13). It changes nothing itself.
 *
 * @param key what the host says that it registered
 * @param actionKey the key to register, or the one to preempt
 */
record ReservationRules(HostPath asker, long key, long actionKey) {
    /** Twice the sessions that a virtual disk usually can have, since hosts that are away keep theirs. */
    static final int MAX_REGISTRATIONS = 256;

    private static final int ACTION_KEY_AT = 8;

    /**
     * The result of a change of reservations.
     *
     * @param attentions what each host must be told
     * @param preempted whose commands PREEMPT AND ABORT aborts
     */
    record Transition(Reservations next, Map<HostPath, UnitAttention> attentions, Set<HostPath> preempted) {
        static Transition quietly(Reservations next) {
            return new Transition(next, Map.of(), Set.of());
        }
    }

    Transition register(Reservations old) throws ScsiFailure {
        if (old.keys().getOrDefault(asker, 0L) != key) {
            throw ScsiFailure.reservationConflict();
        }
        return registerIgnoringKey(old);
    }

    Transition registerIgnoringKey(Reservations old) throws ScsiFailure {
        Map<HostPath, Long> keys = new LinkedHashMap<>(old.keys());
        if (actionKey != 0) {
            keys.put(asker, actionKey);
        } else if (keys.remove(asker) == null) {
            return Transition.quietly(old);
        }
        if (keys.size() > MAX_REGISTRATIONS) {
            throw new ScsiFailure(Sense.TOO_MANY_REGISTRATIONS);
        }
        return announcingRelease(old, old.withKeys(keys));
    }

    Transition reserve(Reservations old, ReservationType type) throws ScsiFailure {
        requireRegistered(old);
        if (old.type() != null && (old.type() != type || !old.isHeldBy(asker))) {
            throw ScsiFailure.reservationConflict();
        }
        return Transition.quietly(old.reservedBy(asker, type));
    }

    Transition release(Reservations old, int scopeAndType) throws ScsiFailure {
        requireRegistered(old);
        if (!old.isHeldBy(asker)) {
            return Transition.quietly(old);
        }
        if (old.type().code() != scopeAndType) {
            throw new ScsiFailure(Sense.INVALID_RELEASE);
        }
        return announcingRelease(old, old.released());
    }

    Transition clear(Reservations old) throws ScsiFailure {
        requireRegistered(old);
        return clearFor(old, asker);
    }

    /** {@code asker} is null for an admin. */
    static Transition clearFor(Reservations old, @Nullable HostPath asker) {
        var attentions = tell(old.keys().keySet(), asker, UnitAttention.RESERVATIONS_PREEMPTED);
        return new Transition(old.withKeys(Map.of()), attentions, Set.of());
    }

    /** The type counts only if the reservation itself is taken over. */
    Transition preempt(Reservations old, int scopeAndType) throws ScsiFailure {
        requireRegistered(old);
        boolean takesOver = old.type() != null && old.holderKey() == actionKey;
        if (actionKey == 0 && !takesOver) {
            throw ScsiFailure.invalidParameter(ACTION_KEY_AT);
        }
        Set<HostPath> preempted = old.keys().keySet().stream()
                .filter(path ->
                        actionKey == 0 ? !path.equals(asker) : old.keys().get(path) == actionKey)
                .collect(Collectors.toSet());
        if (preempted.isEmpty() && !takesOver) {
            throw ScsiFailure.reservationConflict();
        }
        Map<HostPath, Long> keys = new LinkedHashMap<>(old.keys());
        keys.keySet().removeIf(path -> preempted.contains(path) && !(takesOver && path.equals(asker)));
        Reservations next = old.withKeys(keys);
        var attentions = tell(preempted, asker, UnitAttention.REGISTRATIONS_PREEMPTED);
        if (takesOver) {
            next = next.reservedBy(asker, ReservationType.of(scopeAndType));
            if (next.type() != old.type()) {
                attentions.putAll(tell(keys.keySet(), asker, UnitAttention.RESERVATIONS_RELEASED));
            }
        }
        return new Transition(next, attentions, preempted);
    }

    /** The other registrants hear of a reservation's end only if it let them in. */
    private Transition announcingRelease(Reservations old, Reservations next) {
        if (old.type() == null || next.type() != null || !old.type().admitsRegistrants()) {
            return Transition.quietly(next);
        }
        return new Transition(next, tell(next.keys().keySet(), asker, UnitAttention.RESERVATIONS_RELEASED), Set.of());
    }

    private void requireRegistered(Reservations old) throws ScsiFailure {
        Long registered = old.keys().get(asker);
        if (registered == null || registered != key) {
            throw ScsiFailure.reservationConflict();
        }
    }

    private static Map<HostPath, UnitAttention> tell(
            Set<HostPath> paths, @Nullable HostPath except, UnitAttention attention) {
        Map<HostPath, UnitAttention> attentions = new HashMap<>();
        paths.forEach(path -> attentions.put(path, attention));
        attentions.remove(except);
        return attentions;
    }
}
