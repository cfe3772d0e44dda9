package io.hotblock.hosts.export;

import io.hotblock.platform.settings.MachineMemory;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * Divides the buffer memory. A loan must fit four quotas at once, of which each leaves room in a wider one:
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
final class BufferQuotas {
    /** Of one host's connections, so many have a full reserve. */
    static final int FULL_RESERVES = 64;

    private static final int FULL_RESERVE_BYTES = 1 << 20;
    private static final int SMALL_RESERVE_BYTES = 64 << 10;
    private static final long HOST_ON_VIRTUAL_DISK_BYTES = 128L << 20;
    private static final long HOST_BYTES = 192L << 20;
    private static final long VIRTUAL_DISK_BYTES = 256L << 20;

    private final BufferQuota overall;

    /** Each lasts as long as a connection uses it. */
    private final Map<Object, BufferQuota> inUse = new HashMap<>();

    BufferQuotas(MachineMemory memory) {
        overall = BufferQuota.ofAllHosts(memory.bufferBytes());
    }

    /** The caller must {@link #close} it. */
    synchronized ConnectionBuffers open(InetAddress host, UUID virtualDisk) {
        BufferQuota ofHost = join(host, BufferQuota.ofOneHost(HOST_BYTES));
        BufferQuota onDisk = join(List.of(host, virtualDisk), BufferQuota.ofOneHost(HOST_ON_VIRTUAL_DISK_BYTES));
        BufferQuota ofDisk = join(virtualDisk, BufferQuota.ofAllHosts(VIRTUAL_DISK_BYTES));
        return new ConnectionBuffers(
                ofHost.connections <= FULL_RESERVES ? FULL_RESERVE_BYTES : SMALL_RESERVE_BYTES,
                List.of(ofHost, onDisk, ofDisk, overall));
    }

    synchronized void close(InetAddress host, UUID virtualDisk) {
        for (Object key : List.of(host, List.of(host, virtualDisk), virtualDisk)) {
            inUse.computeIfPresent(key, (same, quota) -> --quota.connections == 0 ? null : quota);
        }
    }

    long lentBytes() {
        return overall.lentBytes();
    }

    private BufferQuota join(Object key, BufferQuota fresh) {
        BufferQuota quota = inUse.computeIfAbsent(key, same -> fresh);
        quota.connections++;
        return quota;
    }
}
