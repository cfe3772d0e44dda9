package io.hotblock.export;

import io.hotblock.settings.MachineMemory;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;

/**
 * Divides the buffer memory. A loan must fit four allowances at once, of which each leaves room in a wider one:
 *
 * <ul>
 *   <li>a host's on one virtual disk, so that a stalled disk leaves the host memory for its others;
 *   <li>the host's over all virtual disks and protocols, so that one that reads no replies leaves memory for others;
 *   <li>the virtual disk's, so that a stalled one leaves memory for other disks;
 *   <li>the appliance's.
 * </ul>
 *
 * <p>A host is an address, since it chooses its own initiator name.
 */
final class Allowances {
    /** Of one host's connections, so many have a full reserve. */
    static final int FULL_RESERVES = 64;

    private static final int FULL_RESERVE_BYTES = 1 << 20;
    private static final int SMALL_RESERVE_BYTES = 64 << 10;
    private static final long HOST_ON_VIRTUAL_DISK_BYTES = 128L << 20;
    private static final long HOST_BYTES = 192L << 20;
    private static final long VIRTUAL_DISK_BYTES = 256L << 20;

    /** It lasts as long as a connection uses it. */
    private static final class Account {
        final Allowance allowance;
        int connections;

        Account(Allowance allowance) {
            this.allowance = allowance;
        }
    }

    private final Allowance overall;
    private final Map<Object, Account> accounts = new HashMap<>();

    Allowances(MachineMemory memory) {
        overall = Allowance.ofAllHosts(memory.bufferBytes());
    }

    /** The caller must {@link #close} it. */
    synchronized MemoryShare open(InetAddress host, UUID virtualDisk) {
        Account ofHost = join(host, () -> Allowance.ofOneHost(HOST_BYTES));
        Account onDisk = join(List.of(host, virtualDisk), () -> Allowance.ofOneHost(HOST_ON_VIRTUAL_DISK_BYTES));
        Account ofDisk = join(virtualDisk, () -> Allowance.ofAllHosts(VIRTUAL_DISK_BYTES));
        return new MemoryShare(
                ofHost.connections <= FULL_RESERVES ? FULL_RESERVE_BYTES : SMALL_RESERVE_BYTES,
                List.of(ofHost.allowance, onDisk.allowance, ofDisk.allowance, overall));
    }

    synchronized void close(InetAddress host, UUID virtualDisk) {
        for (Object key : List.of(host, List.of(host, virtualDisk), virtualDisk)) {
            accounts.computeIfPresent(key, (same, account) -> --account.connections == 0 ? null : account);
        }
    }

    long lentBytes() {
        return overall.lentBytes();
    }

    private Account join(Object key, Supplier<Allowance> fresh) {
        Account account = accounts.computeIfAbsent(key, same -> new Account(fresh.get()));
        account.connections++;
        return account;
    }
}
