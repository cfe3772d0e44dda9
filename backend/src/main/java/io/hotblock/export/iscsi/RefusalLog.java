package io.hotblock.export.iscsi;

import io.hotblock.export.HostHistory;
import io.hotblock.export.Protocol;
import io.netty.util.NetUtil;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells the admin why logins fail, as the host learns only a number. It logs those that the history takes. */
final class RefusalLog {
    private static final Logger log = LoggerFactory.getLogger(RefusalLog.class);

    private final HostHistory history;

    RefusalLog(HostHistory history) {
        this.history = history;
    }

    void add(InetSocketAddress host, @Nullable Identity identity, String why) {
        String initiator = identity == null ? null : identity.initiatorName();
        String target = identity == null ? null : identity.targetName();
        if (history.refused(Protocol.ISCSI, host, initiator, target, why)) {
            String address = NetUtil.toAddressString(host.getAddress());
            log.warn("Refused an iSCSI login from {}{}. {}", address, describe(identity), why);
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
