package io.hotblock.hosts.iscsi.session;

/** The numbering of commands (RFC 7143, 4.2.2.1). Numbers wrap, so only their differences are compared. */
final class Window {
    static final int SIZE = 128;

    private final boolean[] aborted = new boolean[SIZE];
    private int expected;
    private int held;

    Window(int expected) {
        this.expected = expected;
    }

    int expCmdSn() {
        return expected;
    }

    int maxCmdSn() {
        return expected + SIZE - held - 1;
    }

    /** Takes a slot, until {@link #release}, if this is the next command and there is room. */
    boolean accept(int cmdSn) {
        if (cmdSn != expected || held == SIZE) {
            return false;
        }
        held++;
        advance();
        return true;
    }

    /** A command outside the window is ignored. One ahead of its turn leaves a gap, which one connection cannot fill. */
    boolean leavesGap(int cmdSn) {
        return contains(cmdSn) && !aborted[slot(cmdSn)];
    }

    void release() {
        held--;
    }

    /** Counts a command that was aborted before it came as received. Returns false if its number is out of range. */
    boolean passOver(int cmdSn, int abortCmdSn) {
        if (!contains(cmdSn) || cmdSn - abortCmdSn >= 0) {
            return false;
        }
        if (cmdSn == expected) {
            advance();
        } else {
            aborted[slot(cmdSn)] = true;
        }
        return true;
    }

    private boolean contains(int cmdSn) {
        return Integer.compareUnsigned(cmdSn - expected, SIZE - held) < 0;
    }

    private void advance() {
        do {
            aborted[slot(expected++)] = false;
        } while (aborted[slot(expected)]);
    }

    private static int slot(int cmdSn) {
        return cmdSn & (SIZE - 1);
    }
}
