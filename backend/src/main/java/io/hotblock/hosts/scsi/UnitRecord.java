package io.hotblock.hosts.scsi;

import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * What SCSI hosts rely on a virtual disk to remember. A registration names its portal group by its tag, so the tags
 * are kept with the reservations. Its text has a line for each fact, and is part of the on-disk format.
 *
 * @param portals the data address of each portal group, by its tag
 */
record UnitRecord(Reservations reservations, SortedMap<Integer, String> portals) {
    static final UnitRecord NONE = new UnitRecord(Reservations.NONE, new TreeMap<>());

    UnitRecord {
        portals = Collections.unmodifiableSortedMap(new TreeMap<>(portals));
    }

    UnitRecord with(Reservations next) {
        return new UnitRecord(next, portals);
    }

    /** An address keeps its tag. A new one stands in for one that is gone, as after a renumbering, or gets the next. */
    UnitRecord servedOn(List<String> addresses) {
        SortedMap<Integer, String> next = new TreeMap<>(portals);
        Deque<Integer> vacant = new ArrayDeque<>(portals.keySet());
        vacant.removeIf(tag -> addresses.contains(portals.get(tag)));
        for (String address : addresses) {
            if (!next.containsValue(address)) {
                next.put(vacant.isEmpty() ? next.size() + 1 : vacant.removeFirst(), address);
            }
        }
        return new UnitRecord(reservations, next);
    }

    /** For an address that it is {@link #servedOn}. */
    int tagOf(String address) {
        return portals.keySet().stream()
                .filter(tag -> portals.get(tag).equals(address))
                .findAny()
                .orElseThrow();
    }

    String text() {
        StringBuilder text = new StringBuilder("generation " + reservations.generation() + "\n");
        if (reservations.type() != null) {
            text.append("type " + reservations.type().name() + "\n");
        }
        reservations.keys().forEach((path, key) -> {
            text.append(path.equals(reservations.holder()) ? "holder " : "key ");
            text.append(key + " " + path.isid() + " " + path.portalGroup() + " " + path.initiator() + "\n");
        });
        portals.forEach((tag, address) -> text.append("portal " + tag + " " + address + "\n"));
        return text.toString();
    }

    /** An initiator's name comes last, since it may hold anything but control characters. */
    static UnitRecord parse(String text) {
        int generation = 0;
        ReservationType type = null;
        HostPath holder = null;
        Map<HostPath, Long> keys = new LinkedHashMap<>();
        SortedMap<Integer, String> portals = new TreeMap<>();
        for (String line : text.lines().toList()) {
            String[] words = line.split(" ", 5);
            switch (words[0]) {
                case "generation" -> generation = Integer.parseInt(words[1]);
                case "type" -> type = ReservationType.valueOf(words[1]);
                case "portal" -> portals.put(Integer.parseInt(words[1]), words[2]);
                case "holder", "key" -> {
                    HostPath path = new HostPath(words[4], Long.parseLong(words[2]), Integer.parseInt(words[3]));
                    keys.put(path, Long.parseLong(words[1]));
                    holder = words[0].equals("holder") ? path : holder;
                }
                default -> throw new IllegalArgumentException("Reservations have an unknown kind of line: " + words[0]);
            }
        }
        return new UnitRecord(new Reservations(generation, keys, type, holder), portals);
    }
}
