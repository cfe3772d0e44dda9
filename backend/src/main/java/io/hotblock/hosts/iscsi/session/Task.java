package io.hotblock.hosts.iscsi.session;

import io.hotblock.engine.IoBuffer;
import io.hotblock.hosts.scsi.Nexus;
import io.hotblock.hosts.scsi.ScsiCommand;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** One request of any kind, from its header to the last byte of its reply. A connection reuses it. */
final class Task {
    enum State {
        IDLE,
        /** Its first PDU is arriving, or it is no SCSI command and has no reply yet. */
        OPEN,
        NEEDS_MEMORY,
        NEEDS_DATA,
        /** Behind an ORDERED command, or one itself. */
        NEEDS_TURN,
        RUNNING,
        REPLYING
    }

    private static final int READS = 0x40;
    private static final int WRITES = 0x20;
    private static final int ATTRIBUTE_MASK = 0x07;
    private static final int ORDERED = 2;
    private static final int HEAD_OF_QUEUE = 3;
    private static final int EXPECTED_LENGTH_AT = 20;
    private static final int CDB_AT = 32;

    final ScsiCommand command;

    /** Steps that wait for an aborted command to come back from the engine. */
    final List<Runnable> whenBack = new ArrayList<>();

    State state = State.IDLE;
    int tag;
    long lun;
    int flags;
    long expectedBytes;
    long arrival;
    boolean holdsWindow;
    boolean isAborted;

    IoBuffer buffer;
    int chargedBytes;

    /** Its index among the connection's tasks is in the low byte. The rest changes with every R2T. */
    int transferTag;

    int receivedBytes;
    int burstEndBytes;
    int nextDataSn;

    /** Why the data that was solicited is of no use, as an additional sense code, or 0. */
    int dataFault;

    int replyOpcode;

    /** The response or reason in a reply; for a SCSI command, a status that stands in for its own, or 0. */
    int response;

    int replyBytes;
    int repliedBytes;

    /** The R2Ts or Data-In PDUs so far. */
    int sentPdus;

    /** Where its reply ends in the stream. */
    long replyEndBytes;

    Task(int index, Nexus nexus, Consumer<Task> whenDone) {
        transferTag = index;
        command = new ScsiCommand(nexus, () -> whenDone.accept(this));
    }

    void open(Header header) {
        state = State.OPEN;
        tag = header.word(Wire.TASK_TAG_AT);
        lun = header.doubleWord(Wire.LUN_AT);
        flags = header.flags();
        receivedBytes = header.dataBytes();
        isAborted = false;
        dataFault = 0;
        response = 0;
        replyBytes = 0;
        repliedBytes = 0;
        sentPdus = 0;
        if (header.opcode() == Wire.SCSI_COMMAND) {
            expectedBytes = Integer.toUnsignedLong(header.word(EXPECTED_LENGTH_AT));
            command.decode(lun, header.doubleWord(CDB_AT), header.doubleWord(CDB_AT + Long.BYTES));
        }
    }

    /** Whether it is a SCSI command that has been accepted, and has no status yet. */
    boolean isLive() {
        return state != State.IDLE && state != State.OPEN && state != State.REPLYING;
    }

    boolean isOrdered() {
        return (flags & ATTRIBUTE_MASK) == ORDERED;
    }

    boolean isHeadOfQueue() {
        return (flags & ATTRIBUTE_MASK) == HEAD_OF_QUEUE;
    }

    long offeredBytes() {
        return (flags & WRITES) != 0 ? expectedBytes : 0;
    }

    long acceptedBytes() {
        return (flags & READS) != 0 ? expectedBytes : 0;
    }

    /** The data that must be here before the command runs. */
    int neededBytes() {
        return (int) Math.min(command.dataOutBytes(), offeredBytes());
    }

    /** What the command had to move beyond what the host expected. It is negative if that was less. */
    long excessBytes() {
        if (response != 0) {
            return -expectedBytes;
        }
        int outBytes = command.dataOutBytes();
        int inBytes = command.dataInBytes();
        return outBytes > 0 ? outBytes - offeredBytes() : inBytes > 0 ? inBytes - acceptedBytes() : -expectedBytes;
    }
}
