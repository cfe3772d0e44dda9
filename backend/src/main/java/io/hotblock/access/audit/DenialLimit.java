package io.hotblock.access.audit;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;

/** Bounds the entries that callers without rights can cause, which would otherwise push all others out of the log. */
final class DenialLimit {
    static final int PER_ADDRESS = 20;
    static final int IN_ALL = 60;

    private static final Duration PERIOD = Duration.ofHours(1);

    private final Map<String, Integer> listed = new HashMap<>();
    private Instant since = Instant.MIN;
    private long unlisted;

    /** Whether this denial gets an entry. Otherwise it is counted. */
    synchronized boolean admit(String address) {
        int inAll = listed.values().stream().mapToInt(Integer::intValue).sum();
        if (inAll >= IN_ALL || listed.getOrDefault(address, 0) >= PER_ADDRESS) {
            unlisted++;
            return false;
        }
        listed.merge(address, 1, Integer::sum);
        return true;
    }

    /** Begins a new period if one is due, and then returns how many the last left out. */
    synchronized long turnOver(Instant now) {
        if (!now.isBefore(since) && Duration.between(since, now).compareTo(PERIOD) < 0) {
            return 0;
        }
        long count = unlisted;
        since = now;
        unlisted = 0;
        listed.clear();
        return count;
    }
}
