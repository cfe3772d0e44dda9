package io.hotblock.export.iscsi;

import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells the admin why logins fail, as the host learns only a number. Initiators retry for ever, so a line appears once
 * a minute at most, and one address cannot use up the lines of all. Only the loop of the logins uses it.
 */
final class RefusalLog {
    static final int LINES_PER_ADDRESS = 10;

    private static final Logger log = LoggerFactory.getLogger(RefusalLog.class);
    private static final Duration PERIOD = Duration.ofMinutes(1);
    private static final int LINES = 60;

    private final Clock clock;
    private final Map<String, InetAddress> logged = new HashMap<>();
    private Instant periodStart = Instant.EPOCH;

    RefusalLog(Clock clock) {
        this.clock = clock;
    }

    void add(InetAddress host, @Nullable Identity identity, String why) {
        Instant now = clock.instant();
        if (Duration.between(periodStart, now).abs().compareTo(PERIOD) >= 0) {
            periodStart = now;
            logged.clear();
        }
        if (logged.size() >= LINES || Collections.frequency(logged.values(), host) >= LINES_PER_ADDRESS) {
            return;
        }
        String line = "Refused an iSCSI login from " + NetUtil.toAddressString(host) + describe(identity) + ". " + why;
        if (logged.putIfAbsent(line, host) == null) {
            log.warn("{}", line);
        }
    }

    private static String describe(@Nullable Identity identity) {
        if (identity == null) {
            return "";
        }
        String purpose = identity.isDiscovery() ? " for discovery" : " to " + quote(identity.targetName());
        return " as " + quote(identity.initiatorName()) + purpose;
    }

    /** Nothing in a host's text can end the quotation or the line, or turn it around. */
    private static String quote(String text) {
        StringBuilder quoted = new StringBuilder("\"");
        text.codePoints().forEach(letter -> {
            boolean plain = letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
            quoted.append(plain ? Character.toString(letter) : "\\x{%x}".formatted(letter));
        });
        return quoted.append('"').toString();
    }
}
