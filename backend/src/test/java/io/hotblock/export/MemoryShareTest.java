package io.hotblock.export;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.settings.MachineMemory;
import org.junit.jupiter.api.Test;

class MemoryShareTest {
    private static final int MIB = 1 << 20;
    private static final int LARGEST = 32 * MIB;

    private final Allowance overall = Allowance.overall(new MachineMemory(16L << 30));

    @Test
    void oneHostLeavesRoomForAnother() {
        Allowance disk = overall.forVirtualDisk();
        assertThat(exhaust(disk.forHost())).isEqualTo(128);
        assertThat(new MemoryShare(disk.forHost()).tryTake(LARGEST)).isTrue();
    }

    @Test
    void oneVirtualDiskLeavesRoomForAnother() {
        assertThat(exhaustWithManyHosts(overall.forVirtualDisk())).isEqualTo(256);
        assertThat(new MemoryShare(overall.forVirtualDisk().forHost()).tryTake(LARGEST))
                .isTrue();
    }

    @Test
    void theReserveRemainsWhenAllElseIsLent() {
        int lentMib = 0;
        for (int disk = 0; disk < 10; disk++) {
            lentMib += exhaustWithManyHosts(overall.forVirtualDisk());
        }
        assertThat(lentMib).isEqualTo(1024);
        MemoryShare late = new MemoryShare(overall.forVirtualDisk().forHost());
        assertThat(late.tryTake(MIB)).isTrue();
        assertThat(late.tryTake(4096)).isFalse();
    }

    @Test
    void busyConnectionsLeaveRoomForANewOneAndRepayAll() {
        Allowance host = overall.forVirtualDisk().forHost();
        MemoryShare first = new MemoryShare(host);
        MemoryShare second = new MemoryShare(host);
        MemoryShare third = new MemoryShare(host);
        assertThat(fill(first)).isEqualTo(64);
        int secondMib = fill(second);
        assertThat(third.tryTake(LARGEST)).isTrue();
        first.giveBack(64 * MIB);
        second.giveBack(secondMib * MIB);
        third.giveBack(LARGEST);
        assertThat(exhaust(host)).isEqualTo(128);
    }

    private static int exhaustWithManyHosts(Allowance disk) {
        int lentMib = 0;
        for (int host = 0; host < 10; host++) {
            lentMib += exhaust(disk.forHost());
        }
        return lentMib;
    }

    /** Returns the MiB that a host's connections could borrow beyond their reserves. */
    private static int exhaust(Allowance host) {
        int lentMib = 0;
        for (int connection = 0; connection < Gate.MAX_SESSIONS_PER_VIRTUAL_DISK; connection++) {
            lentMib += fill(new MemoryShare(host)) - 1;
        }
        return lentMib;
    }

    private static int fill(MemoryShare share) {
        int heldMib = 0;
        while (share.tryTake(MIB)) {
            heldMib++;
        }
        return heldMib;
    }
}
