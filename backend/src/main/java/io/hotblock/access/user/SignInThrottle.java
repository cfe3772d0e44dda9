package io.hotblock.access.user;

import io.netty.util.NetUtil;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Counts wrong passwords, and says how long the next attempt must wait. An address waits only after failures of its
 * own, so a stranger cannot keep out a user who is elsewhere. Names that exist and names that do not count alike.
 */
final class SignInThrottle {
    static final int MAX_COUNTS = 30_000;

    private static final int FREE_PER_ADDRESS = 20;
    private static final int FREE_PER_ADDRESS_AND_NAME = 5;
    /** After this many failures from anywhere, an address waits from its first failure at that name. */
    private static final int FREE_PER_NAME = 10;

    private static final Duration FIRST_WAIT = Duration.ofSeconds(10);
    private static final Duration LONGEST_WAIT = Duration.ofMinutes(15);
    private static final Duration REMEMBERED = Duration.ofHours(1);
    private static final String ANY = "*";
    private static final Count NONE = new Count(0, Instant.EPOCH);

    /** In the order of use, so that the counts that matter are the last to make room. */
    private final Map<Key, Count> counts = new LinkedHashMap<>(16, 0.75f, true);

    private record Key(String name, String network) {}

    private record Count(int failures, Instant last) {
        Duration waitAfter(int free, Instant now) {
            if (failures < free) {
                return Duration.ZERO;
            }
            var full = FIRST_WAIT.multipliedBy(1L << Math.min(failures - free, 16));
            return Duration.between(now, last.plus(Collections.min(List.of(full, LONGEST_WAIT))));
        }
    }

    /** Zero if the attempt may be made now. */
    synchronized Duration waitFor(String name, String address, Instant now) {
        var key = key(name, address);
        var besieged = count(new Key(key.name(), ANY), now).failures() >= FREE_PER_NAME;
        return Collections.max(List.of(
                Duration.ZERO,
                count(key, now).waitAfter(besieged ? 1 : FREE_PER_ADDRESS_AND_NAME, now),
                count(new Key(ANY, key.network()), now).waitAfter(FREE_PER_ADDRESS, now)));
    }

    synchronized void failed(String name, String address, Instant now) {
        var both = key(name, address);
        for (var key : List.of(both, new Key(both.name(), ANY), new Key(ANY, both.network()))) {
            counts.put(key, new Count(count(key, now).failures() + 1, now));
            if (counts.size() > MAX_COUNTS) {
                counts.remove(counts.keySet().iterator().next());
            }
        }
    }

    /** The address's other failures stand, or one known password would buy guesses at all the others. */
    synchronized void succeeded(String name, String address) {
        forgive(key(name, address));
    }

    /** After a new password: guesses at the old one no longer matter. */
    synchronized void forgive(String name) {
        var key = fold(name);
        counts.keySet().stream()
                .filter(other -> other.name().equals(key))
                .toList()
                .forEach(this::forgive);
    }

    private void forgive(Key key) {
        var forgiven = counts.remove(key);
        if (forgiven != null) {
            counts.computeIfPresent(
                    new Key(ANY, key.network()),
                    (unused, all) -> new Count(Math.max(0, all.failures() - forgiven.failures()), all.last()));
        }
    }

    private Count count(Key key, Instant now) {
        var count = counts.getOrDefault(key, NONE);
        return now.isAfter(count.last().plus(REMEMBERED)) ? NONE : count;
    }

    private static Key key(String name, String address) {
        var bytes = NetUtil.createByteArrayFromIpAddressString(address);
        // One IPv6 host can use all of its /64.
        return new Key(fold(name), bytes == null ? "" : HexFormat.of().formatHex(bytes, 0, Math.min(bytes.length, 8)));
    }

    private static String fold(String name) {
        return Accounts.NAME.matcher(name).matches() ? name.toLowerCase(Locale.ROOT) : "";
    }
}
