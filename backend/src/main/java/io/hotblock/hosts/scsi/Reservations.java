package io.hotblock.hosts.scsi;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A virtual disk's persistent reservation and registrations at one moment.
 *
 * @param keys in the order of registration
 * @param type null if nothing is reserved
 * @param holder null too where all registrants hold the reservation
 */
record Reservations(
        int generation,
        Map<HostPath, Long> keys,
        @Nullable ReservationType type,
        @Nullable HostPath holder) {
    static final Reservations NONE = new Reservations(0, Map.of(), null, null);

    Reservations {
        keys = Collections.unmodifiableMap(new LinkedHashMap<>(keys));
    }

    boolean admits(HostPath path, boolean onlyToRead) {
        return admitsAnyone(onlyToRead) || (type.admitsRegistrants() ? keys.containsKey(path) : path.equals(holder));
    }

    boolean admitsAnyone(boolean onlyToRead) {
        return type == null || (onlyToRead && type.letsAnyoneRead());
    }

    boolean isHeldBy(HostPath path) {
        return type != null && (type.isHeldByAll() ? keys.containsKey(path) : path.equals(holder));
    }

    /** Zero where it has no single holder. */
    long holderKey() {
        return holder == null ? 0 : keys.get(holder);
    }

    /** The next generation. The reservation ends with its last holder's registration. */
    Reservations withKeys(Map<HostPath, Long> newKeys) {
        boolean held = newKeys.keySet().stream().anyMatch(this::isHeldBy);
        return new Reservations(generation + 1, newKeys, held ? type : null, held ? holder : null);
    }

    Reservations reservedBy(HostPath path, ReservationType newType) {
        return new Reservations(generation, keys, newType, newType.isHeldByAll() ? null : path);
    }

    Reservations released() {
        return new Reservations(generation, keys, null, null);
    }
}
