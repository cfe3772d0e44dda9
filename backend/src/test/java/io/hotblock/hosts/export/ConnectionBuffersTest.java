package io.hotblock.hosts.export;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.hosts.transport.ConnectionSlots;
import io.hotblock.platform.settings.MachineMemory;
import io.netty.util.NetUtil;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class ConnectionBuffersTest {
    private static final int MIB = 1 << 20;
    private static final int LARGEST = 32 * MIB;

    private final BufferQuotas quotas = new BufferQuotas(new MachineMemory(16L << 30));
    private final UUID disk = UUID.randomUUID();

    @Test
    void oneHostLeavesRoomForAnotherHoweverManyVirtualDisksItHas() {
        int heldMib = 0;
        for (int connection = 0; connection < ConnectionSlots.MAX_PER_ADDRESS; connection++) {
            heldMib += fill(open(1, UUID.randomUUID()));
        }
        assertThat(quotas.lentBytes()).isBetween(191L * MIB, 192L * MIB);
        assertThat(heldMib).isLessThanOrEqualTo(192 + BufferQuotas.FULL_RESERVES + 60);
        assertThat(open(2, disk).tryTake(LARGEST)).isTrue();
    }

    @Test
    void aStalledVirtualDiskLeavesItsHostRoomForAnotherAndOtherHostsRoomOnIt() {
        assertThat(exhaust(1, disk)).isEqualTo(128);
        assertThat(open(1, UUID.randomUUID()).tryTake(LARGEST)).isTrue();
        assertThat(open(2, disk).tryTake(LARGEST)).isTrue();
    }

    @Test
    void oneVirtualDiskLeavesRoomForAnother() {
        assertThat(exhaustWithManyHosts(0, disk)).isEqualTo(256);
        assertThat(open(1, UUID.randomUUID()).tryTake(LARGEST)).isTrue();
    }

    @Test
    void theReserveRemainsWhenAllElseIsLent() {
        int lentMib = 0;
        for (int group = 0; group < 10; group++) {
            lentMib += exhaustWithManyHosts(10 * group, UUID.randomUUID());
        }
        assertThat(lentMib).isEqualTo(1024);
        ConnectionBuffers late = open(200, disk);
        assertThat(late.tryTake(MIB)).isTrue();
        assertThat(late.tryTake(4096)).isFalse();
        assertThat(late.hostQuota().lentBytes()).isZero();
    }

    @Test
    void busyConnectionsLeaveRoomForANewOneAndRepayAll() {
        ConnectionBuffers first = open(1, disk);
        ConnectionBuffers second = open(1, disk);
        ConnectionBuffers third = open(1, disk);
        assertThat(fill(first)).isEqualTo(64);
        int secondMib = fill(second);
        assertThat(third.tryTake(LARGEST)).isTrue();
        first.giveBack(64 * MIB);
        second.giveBack(secondMib * MIB);
        third.giveBack(LARGEST);
        assertThat(exhaust(1, disk)).isEqualTo(128);
    }

    @Test
    void aLoanIsKeptBetweenRequestsOnlyWhileNobodyIsShort() {
        ConnectionBuffers busy = open(1, disk);
        assertThat(busy.tryTake(9 * MIB)).isTrue();
        busy.giveBack(9 * MIB);
        assertThat(busy.tryTake(5 * MIB)).isTrue();
        assertThat(quotas.lentBytes()).isEqualTo(8L * MIB);
        busy.repaySpare();
        assertThat(quotas.lentBytes()).isEqualTo(4L * MIB);

        assertThat(busy.tryTake(LARGEST)).isTrue();
        busy.giveBack(LARGEST);
        assertThat(quotas.lentBytes()).isEqualTo(4L * MIB);
    }

    private ConnectionBuffers open(int host, UUID virtualDisk) {
        return quotas.open(NetUtil.createInetAddressFromIpAddressString("192.0.2." + host), virtualDisk);
    }

    private int exhaustWithManyHosts(int firstHost, UUID virtualDisk) {
        int lentMib = 0;
        for (int host = firstHost; host < firstHost + 10; host++) {
            lentMib += exhaust(host, virtualDisk);
        }
        return lentMib;
    }

    /** Returns the MiB that a host's connections could borrow beyond their reserves. */
    private int exhaust(int host, UUID virtualDisk) {
        int lentMib = 0;
        for (int connection = 0; connection < BufferQuotas.FULL_RESERVES * 3 / 4; connection++) {
            lentMib += fill(open(host, virtualDisk)) - 1;
        }
        return lentMib;
    }

    private static int fill(ConnectionBuffers share) {
        int heldMib = 0;
        while (share.tryTake(MIB)) {
            heldMib++;
        }
        return heldMib;
    }
}
