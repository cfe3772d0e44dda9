package io.hotblock.hosts.transport;

import java.net.InetAddress;
import java.util.HashMap;
import java.util.Map;
import org.springframework.stereotype.Component;

/** Counts connections, from before their handshake, so that no single address can use them all up. */
@Component
public class ConnectionSlots {
    static final int MAX_CONNECTIONS = 2048;
    public static final int MAX_PER_ADDRESS = MAX_CONNECTIONS / 2;

    /** An address with fewer connections may take spare slots, so that a host with two addresses keeps no other out. */
    static final int FEW = 64;

    private static final int SPARE_SLOTS = 256;

    private final Map<InetAddress, Integer> countByHost = new HashMap<>();
    private int count;

    public synchronized int taken() {
        return count;
    }

    synchronized boolean hasFew(InetAddress host) {
        return countByHost.getOrDefault(host, 0) < FEW;
    }

    synchronized boolean tryTake(InetAddress host) {
        if (count >= MAX_CONNECTIONS + (hasFew(host) ? SPARE_SLOTS : 0)
                || countByHost.getOrDefault(host, 0) >= MAX_PER_ADDRESS) {
            return false;
        }
        count++;
        countByHost.merge(host, 1, Integer::sum);
        return true;
    }

    synchronized void giveBack(InetAddress host) {
        count--;
        countByHost.computeIfPresent(host, (key, held) -> held == 1 ? null : held - 1);
    }
}
