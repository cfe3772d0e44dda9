package io.hotblock.hosts.iscsi.session;

import io.hotblock.engine.BufferPool;
import io.hotblock.engine.IoBuffer;
import io.hotblock.hosts.export.ConnectionBuffers;
import io.hotblock.hosts.scsi.Nexus;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A connection's tasks, and the memory and slots in the window that they hold. */
final class TaskPool {
    /** A full window, and as many again for immediate requests and for replies on their way out. */
    static final int SIZE = 2 * Window.SIZE;

    private final ConnectionBuffers memory;

    /** That of the connection's present loop. */
    private final Supplier<BufferPool> buffers;

    private final Window window;
    private final Runnable whenFreed;
    private final List<Task> all = new ArrayList<>(SIZE);
    private final ArrayDeque<Task> idle = new ArrayDeque<>(SIZE);

    TaskPool(ConnectionBuffers memory, Supplier<BufferPool> buffers, Window window, Runnable whenFreed) {
        this.memory = memory;
        this.buffers = buffers;
        this.window = window;
        this.whenFreed = whenFreed;
    }

    void fill(Nexus nexus, Consumer<Task> whenDone) {
        for (int index = 0; index < SIZE; index++) {
            all.add(new Task(index, nexus, whenDone));
        }
        idle.addAll(all);
    }

    List<Task> all() {
        return all;
    }

    /** Null if none is idle. */
    Task take() {
        return idle.pollLast();
    }

    Task byTransferTag(int transferTag) {
        return all.get(transferTag & (SIZE - 1));
    }

    boolean isDrained() {
        return idle.size() == all.size();
    }

    /** Whether a logout or a task management request still waits for commands to end. */
    boolean owesReply() {
        return all.stream().anyMatch(task -> task.state == Task.State.OPEN);
    }

    /** Gives the task a buffer of at least that size, with the data it has. Returns false for want of memory. */
    boolean tryEnlarge(Task task, int lengthBytes) {
        if (lengthBytes <= task.chargedBytes) {
            return true;
        }
        int capacityBytes = BufferPool.capacityFor(lengthBytes);
        if (!memory.tryTake(capacityBytes - task.chargedBytes)) {
            return false;
        }
        IoBuffer larger = buffers.get().take(capacityBytes);
        if (task.buffer != null) {
            larger.bytes().put(0, task.buffer.bytes(), 0, task.receivedBytes);
            buffers.get().giveBack(task.buffer);
        }
        task.buffer = larger;
        task.chargedBytes = capacityBytes;
        return true;
    }

    /** For the few bytes of a reply that must go out whatever memory is left. */
    void replaceData(Task task, byte[] data) {
        freeBuffer(task);
        task.buffer = buffers.get().take(data.length);
        task.buffer.bytes().put(0, data);
        task.replyBytes = data.length;
    }

    void leaveWindow(Task task) {
        if (task.holdsWindow) {
            task.holdsWindow = false;
            window.release();
        }
    }

    void giveBack(Task task) {
        leaveWindow(task);
        freeBuffer(task);
        putBack(task);
        whenFreed.run();
    }

    /** Undoes {@link #take}, for a task that holds nothing. */
    void putBack(Task task) {
        task.state = Task.State.IDLE;
        idle.addLast(task);
    }

    private void freeBuffer(Task task) {
        memory.giveBack(task.chargedBytes);
        task.chargedBytes = 0;
        if (task.buffer != null) {
            buffers.get().giveBack(task.buffer);
            task.buffer = null;
        }
    }
}
