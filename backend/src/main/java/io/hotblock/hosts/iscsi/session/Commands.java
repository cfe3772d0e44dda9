package io.hotblock.hosts.iscsi.session;

import io.hotblock.hosts.iscsi.session.Task.State;
import java.util.ArrayDeque;
import java.util.List;
import java.util.function.Predicate;

/**
 * Takes SCSI commands from their arrival to their status: memory, then data, then their turn, then the logical unit.
 *
 * <p>Solicited data arrives behind later commands, so waiting for memory by not reading could wait for ever. A command
 * therefore waits only while something else is bound to free memory, and is otherwise sent back to be tried again.
 */
final class Commands {
    /** Buffers that wait for solicited data leave the rest of the memory to the commands that come before that data. */
    private static final int MAX_AWAITED_BYTES = 16 << 20;

    private static final int BUSY = 0x08;
    private static final int TASK_SET_FULL = 0x28;

    // RFC 7143, 11.4.7.2.
    private static final int ABORTED_COMMAND = 0x0b;
    private static final int UNEXPECTED_DATA = 0x0c0c;
    private static final int WRONG_AMOUNT_OF_DATA = 0x0c0d;
    private static final int CRC_ERROR = 0x4705;

    private final LoggedIn login;
    private final TaskPool tasks;
    private final PduWriter writer;
    private final ArrayDeque<Task> needingMemory = new ArrayDeque<>();

    private long arrivals;
    private long awaitedBytes;
    private int live;
    private int running;
    private int ordered;
    private int needingTurn;

    Commands(LoggedIn login, TaskPool tasks, PduWriter writer) {
        this.login = login;
        this.tasks = tasks;
        this.writer = writer;
    }

    /** Whether memory or a task will come free even if nothing more is read. */
    boolean isMakingRoom() {
        return running > 0 || !writer.isEmpty();
    }

    boolean anyRuns() {
        return running > 0;
    }

    boolean awaitsData() {
        return awaitedBytes > 0;
    }

    /** Takes the command's whole buffer if it need not queue for it, which spares its immediate data a copy. */
    boolean tryTakeBuffer(Task task) {
        boolean isQuick = task.neededBytes() <= task.receivedBytes || awaitedBytes < MAX_AWAITED_BYTES;
        return needingMemory.isEmpty()
                && isQuick
                && tasks.tryEnlarge(task, Math.max(task.command.bufferBytes(), task.receivedBytes));
    }

    /** The command's own PDU is whole. */
    void accept(Task task) {
        task.arrival = arrivals++;
        live++;
        ordered += task.isOrdered() ? 1 : 0;
        long allowedBytes = login.immediateData() ? Math.min(login.firstBurstBytes(), task.offeredBytes()) : 0;
        if (task.receivedBytes > allowedBytes) {
            fail(task, UNEXPECTED_DATA);
        } else if (task.chargedBytes < task.receivedBytes) {
            sendBack(task);
        } else if (task.chargedBytes < task.command.bufferBytes()) {
            task.state = State.NEEDS_MEMORY;
            needingMemory.addLast(task);
        } else {
            proceed(task);
        }
    }

    /** The task into whose buffer a Data-Out goes. Null if there is none: an aborted command's data may still come. */
    Task awaiting(Header header) {
        int transferTag = header.word(Wire.TRANSFER_TAG_AT);
        Task task = tasks.byTransferTag(transferTag);
        if (task.state != State.NEEDS_DATA
                || task.transferTag != transferTag
                || task.tag != header.word(Wire.TASK_TAG_AT)) {
            return null;
        }
        int leftBytes = task.burstEndBytes - task.receivedBytes;
        if (header.word(Wire.DATA_SN_AT) != task.nextDataSn++) {
            // A gap in the numbers counts as a digest error (RFC 7143, 7.9).
            task.dataFault = CRC_ERROR;
        } else if (task.dataFault == 0
                && (header.word(Wire.BUFFER_OFFSET_AT) != task.receivedBytes
                        || header.dataBytes() > leftBytes
                        || (header.isFinal() && header.dataBytes() < leftBytes))) {
            task.dataFault = WRONG_AMOUNT_OF_DATA;
        }
        return task;
    }

    /** A Data-Out is whole. */
    void received(Task task, Header header, boolean isIntact) {
        task.dataFault = isIntact ? task.dataFault : CRC_ERROR;
        task.receivedBytes += task.dataFault == 0 ? header.dataBytes() : 0;
        if (header.isFinal() || task.receivedBytes == task.burstEndBytes) {
            stopAwaiting(task);
            if (task.dataFault == 0) {
                proceed(task);
            } else {
                fail(task, task.dataFault);
            }
        }
    }

    /** Lets those go on that waited for memory or for their turn. */
    void resume() {
        for (int i = 0; needingTurn > 0 && i < TaskPool.SIZE; i++) {
            Task task = tasks.all().get(i);
            if (task.state == State.NEEDS_TURN && hasTurn(task)) {
                needingTurn--;
                run(task);
            }
        }
        while (!needingMemory.isEmpty()) {
            Task task = needingMemory.getFirst();
            if (awaitedBytes < MAX_AWAITED_BYTES && tasks.tryEnlarge(task, task.command.bufferBytes())) {
                proceed(needingMemory.removeFirst());
            } else if (isMakingRoom() || awaitedBytes > 0) {
                return;
            } else {
                sendBack(needingMemory.removeFirst());
            }
        }
    }

    /** The logical unit has finished a command. */
    void done(Task task) {
        running--;
        if (!task.isAborted) {
            task.replyBytes = (int) Math.min(task.command.dataInBytes(), task.acceptedBytes());
            answer(task);
            return;
        }
        List<Runnable> waiting = List.copyOf(task.whenBack);
        task.whenBack.clear();
        retire(task);
        tasks.giveBack(task);
        waiting.forEach(Runnable::run);
    }

    boolean has(int tag) {
        return tasks.all().stream().anyMatch(task -> task.isLive() && task.tag == tag);
    }

    /**
     * Ends commands without a status. The engine cannot take a request back, so {@code whenQuiet} waits for those that
     * may yet change data: a host that is told of an abort relies on the disk staying as it is.
     */
    void abort(Predicate<Task> affected, Runnable whenQuiet) {
        int[] awaited = {1};
        Runnable countDown = () -> {
            if (--awaited[0] == 0) {
                whenQuiet.run();
            }
        };
        for (Task task : tasks.all()) {
            if (!task.isLive() || !affected.test(task)) {
                continue;
            }
            task.isAborted = true;
            if (task.state != State.RUNNING) {
                drop(task);
                continue;
            }
            task.command.abandon();
            if (task.command.changesData()) {
                awaited[0]++;
                task.whenBack.add(countDown);
            }
        }
        countDown.run();
    }

    private void drop(Task task) {
        switch (task.state) {
            case NEEDS_MEMORY -> needingMemory.remove(task);
            case NEEDS_DATA -> stopAwaiting(task);
            default -> needingTurn--;
        }
        retire(task);
        tasks.giveBack(task);
    }

    private void proceed(Task task) {
        if (task.receivedBytes < task.neededBytes()) {
            task.state = State.NEEDS_DATA;
            task.burstEndBytes = Math.min(task.neededBytes(), task.receivedBytes + login.maxBurstBytes());
            task.transferTag = (task.transferTag + TaskPool.SIZE) & Integer.MAX_VALUE;
            task.nextDataSn = 0;
            awaitedBytes += task.chargedBytes;
            writer.solicit(task);
        } else if (hasTurn(task)) {
            run(task);
        } else {
            task.state = State.NEEDS_TURN;
            needingTurn++;
        }
    }

    private void stopAwaiting(Task task) {
        awaitedBytes -= task.chargedBytes;
        writer.withdrawSoliciting(task);
    }

    private boolean hasTurn(Task task) {
        if (ordered == 0 || task.isHeadOfQueue()) {
            return true;
        }
        for (Task other : tasks.all()) {
            if (other.isLive() && other.arrival < task.arrival && (other.isOrdered() || task.isOrdered())) {
                return false;
            }
        }
        return true;
    }

    private void run(Task task) {
        task.state = State.RUNNING;
        running++;
        task.command.execute(task.buffer, task.neededBytes(), task.offeredBytes());
    }

    private void fail(Task task, int additionalSense) {
        task.command.fail(ABORTED_COMMAND, additionalSense);
        answer(task);
    }

    private void sendBack(Task task) {
        task.response = live > 1 ? TASK_SET_FULL : BUSY;
        answer(task);
    }

    private void answer(Task task) {
        retire(task);
        writer.reply(task, task.replyBytes > 0 ? Wire.DATA_IN : Wire.SCSI_RESPONSE);
    }

    private void retire(Task task) {
        live--;
        ordered -= task.isOrdered() ? 1 : 0;
    }
}
