package io.hotblock.hosts.iscsi.session;

import io.hotblock.engine.BufferPool;
import io.hotblock.engine.IoBuffer;
import io.hotblock.hosts.transport.HostSocket;
import io.hotblock.hosts.transport.SendQueue;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;

/**
 * Turns replies into PDUs, a batch at a time, and sends each batch in one system call. Data is sent from where it
 * lies. Headers are made only when their turn comes, so they carry the newest window.
 */
final class PduWriter {
    private static final int PDUS_PER_BATCH = SendQueue.MAX_PIECES / 3;
    private static final int BATCHES_PER_ROUND = 16;

    /** An R2T waits behind no more than this. */
    private static final int BATCH_BYTES = 1 << 20;

    /** A header, sense data, padding and two digests. */
    private static final int ROOM_PER_PDU_BYTES = 128;

    private static final int HAS_STATUS = 0x01;
    private static final int UNDERFLOW = 0x02;
    private static final int OVERFLOW = 0x04;

    private final LoggedIn login;
    private final Window window;
    private final TaskPool tasks;
    private final Runnable wantSending;
    private final SendQueue queue;
    private final IoBuffer memory;
    private final ByteBuffer headers;
    private final Digest digest = new Digest();
    private final ArrayDeque<Task> soliciting = new ArrayDeque<>();
    private final ArrayDeque<Task> replying = new ArrayDeque<>(TaskPool.SIZE);
    private final ArrayDeque<Task> leaving = new ArrayDeque<>(TaskPool.SIZE);

    /** Where the next header goes. */
    private int at;

    private int statSn;
    private int toldMaxCmdSn;
    private boolean closed;

    PduWriter(
            LoggedIn login, Window window, TaskPool tasks, SendQueue queue, BufferPool buffers, Runnable wantSending) {
        this.login = login;
        this.window = window;
        this.tasks = tasks;
        this.wantSending = wantSending;
        this.queue = queue;
        memory = buffers.take(PDUS_PER_BATCH * ROOM_PER_PDU_BYTES);
        headers = memory.bytes().order(ByteOrder.BIG_ENDIAN);
        statSn = login.statSn();
        toldMaxCmdSn = window.maxCmdSn();
    }

    /** The task goes back to its pool once the reply, with its {@code replyBytes} of data, is sent. */
    void reply(Task task, int opcode) {
        if (closed) {
            tasks.giveBack(task);
            return;
        }
        task.state = Task.State.REPLYING;
        task.replyOpcode = opcode;
        replying.addLast(task);
        wantSending.run();
    }

    /** Asks for the task's data up to its {@code burstEndBytes}. */
    void solicit(Task task) {
        soliciting.addLast(task);
        wantSending.run();
    }

    void withdrawSoliciting(Task task) {
        soliciting.remove(task);
    }

    boolean isEmpty() {
        return queue.isEmpty() && replying.isEmpty() && soliciting.isEmpty();
    }

    void send(HostSocket socket) throws IOException {
        for (int batches = 0; batches < BATCHES_PER_ROUND; batches++) {
            if (queue.isEmpty()) {
                encodeBatch();
            }
            queue.send(socket);
            while (!leaving.isEmpty() && leaving.getFirst().replyEndBytes <= queue.sentBytes()) {
                tasks.giveBack(leaving.removeFirst());
            }
            if (!queue.isEmpty() || (isEmpty() && !owesWindow())) {
                return;
            }
        }
    }

    /** Drops every reply, also those to come. */
    void close(BufferPool buffers) {
        closed = true;
        soliciting.clear();
        leaving.addAll(replying);
        replying.clear();
        while (!leaving.isEmpty()) {
            tasks.giveBack(leaving.removeFirst());
        }
        buffers.giveBack(memory);
    }

    private void encodeBatch() {
        at = 0;
        for (int pdus = 0; pdus < PDUS_PER_BATCH && queue.queuedBytes() - queue.sentBytes() < BATCH_BYTES; pdus++) {
            if (!soliciting.isEmpty()) {
                encodeReadyToTransfer(soliciting.removeFirst());
            } else if (replying.isEmpty()) {
                break;
            } else if (encodeNext(replying.getFirst())) {
                leaving.addLast(replying.removeFirst());
                leaving.getLast().replyEndBytes = queue.queuedBytes();
            }
        }
        if (at == 0 && owesWindow()) {
            begin(Wire.NOP_IN, Wire.FINAL, Wire.NO_TAG);
            headers.putInt(at + Wire.TRANSFER_TAG_AT, Wire.NO_TAG).putInt(at + Wire.STAT_SN_AT, statSn);
            end(null, 0, 0);
        }
    }

    /** Aborted commands have opened the window without a reply, and the host believes it shut. */
    private boolean owesWindow() {
        return toldMaxCmdSn - window.expCmdSn() < 0 && toldMaxCmdSn != window.maxCmdSn();
    }

    /** Returns whether this was the reply's last PDU. */
    private boolean encodeNext(Task task) {
        if (task.replyOpcode == Wire.DATA_IN) {
            return encodeDataIn(task);
        }
        begin(task.replyOpcode, Wire.FINAL, task.replyOpcode == Wire.REJECT ? Wire.NO_TAG : task.tag);
        putStatSn(task);
        if (task.replyOpcode == Wire.SCSI_RESPONSE) {
            encodeResponse(task);
            return true;
        }
        headers.put(at + 2, (byte) task.response);
        if (task.replyOpcode == Wire.NOP_IN || task.replyOpcode == Wire.TEXT_RESPONSE) {
            headers.putLong(at + Wire.LUN_AT, task.lun).putInt(at + Wire.TRANSFER_TAG_AT, Wire.NO_TAG);
        }
        end(task.buffer, 0, task.replyBytes);
        return true;
    }

    private void encodeResponse(Task task) {
        headers.put(at + 3, (byte) (task.response != 0 ? task.response : task.command.status()));
        headers.putInt(at + Wire.DATA_SN_AT, task.sentPdus);
        putResidual(task);
        int dataAt = at + Wire.HEADER_BYTES + (login.headerDigest() ? Wire.DIGEST_BYTES : 0);
        int senseBytes = task.response != 0 ? 0 : task.command.putSense(headers, dataAt + Short.BYTES);
        headers.putShort(dataAt, (short) senseBytes);
        end(memory, dataAt, senseBytes == 0 ? 0 : Short.BYTES + senseBytes);
    }

    /** Only a command that succeeded sends data, so its last Data-In carries the status. */
    private boolean encodeDataIn(Task task) {
        int from = task.repliedBytes;
        int burstEnd = Math.min(task.replyBytes, from - from % login.maxBurstBytes() + login.maxBurstBytes());
        task.repliedBytes = Math.min(burstEnd, from + login.hostSegmentBytes());
        boolean isLast = task.repliedBytes == task.replyBytes;
        begin(Wire.DATA_IN, (task.repliedBytes == burstEnd ? Wire.FINAL : 0) | (isLast ? HAS_STATUS : 0), task.tag);
        headers.putInt(at + Wire.TRANSFER_TAG_AT, Wire.NO_TAG)
                .putInt(at + Wire.DATA_SN_AT, task.sentPdus++)
                .putInt(at + Wire.BUFFER_OFFSET_AT, from);
        if (isLast) {
            putStatSn(task);
            putResidual(task);
        }
        end(task.buffer, from, task.repliedBytes - from);
        return isLast;
    }

    private void encodeReadyToTransfer(Task task) {
        begin(Wire.READY_TO_TRANSFER, Wire.FINAL, task.tag);
        headers.putLong(at + Wire.LUN_AT, task.lun)
                .putInt(at + Wire.TRANSFER_TAG_AT, task.transferTag)
                .putInt(at + Wire.STAT_SN_AT, statSn)
                .putInt(at + Wire.DATA_SN_AT, task.sentPdus++)
                .putInt(at + Wire.BUFFER_OFFSET_AT, task.receivedBytes)
                .putInt(at + Wire.COUNT_AT, task.burstEndBytes - task.receivedBytes);
        end(null, 0, 0);
    }

    private void putStatSn(Task task) {
        headers.putInt(at + Wire.STAT_SN_AT, statSn++);
        tasks.leaveWindow(task);
    }

    private void putResidual(Task task) {
        long excessBytes = task.excessBytes();
        if (excessBytes != 0) {
            headers.put(at + 1, (byte) (headers.get(at + 1) | (excessBytes > 0 ? OVERFLOW : UNDERFLOW)));
            headers.putInt(at + Wire.COUNT_AT, (int) Math.abs(excessBytes));
        }
    }

    private void begin(int opcode, int flags, int tag) {
        for (int i = 0; i < Wire.HEADER_BYTES; i += Long.BYTES) {
            headers.putLong(at + i, 0);
        }
        headers.put(at, (byte) opcode).put(at + 1, (byte) flags).putInt(at + Wire.TASK_TAG_AT, tag);
    }

    private void end(IoBuffer data, int dataAt, int dataBytes) {
        toldMaxCmdSn = window.maxCmdSn();
        headers.putInt(at + 4, dataBytes)
                .putInt(at + Wire.EXP_CMD_SN_AT, window.expCmdSn())
                .putInt(at + Wire.MAX_CMD_SN_AT, toldMaxCmdSn);
        int headerBytes = Wire.HEADER_BYTES;
        if (login.headerDigest()) {
            headers.putInt(at + headerBytes, digest.of(headers, at, headerBytes).word());
            headerBytes += Wire.DIGEST_BYTES;
        }
        add(headerBytes);
        if (dataBytes == 0) {
            return;
        }
        queue.add(data.address() + dataAt, dataBytes);
        at += data == memory ? dataBytes : 0;
        int trailerBytes = Wire.padding(dataBytes);
        headers.putInt(at, 0);
        if (login.dataDigest()) {
            digest.of(data.bytes(), dataAt, dataBytes).and(headers, at, trailerBytes);
            headers.putInt(at + trailerBytes, digest.word());
            trailerBytes += Wire.DIGEST_BYTES;
        }
        add(trailerBytes);
    }

    private void add(int lengthBytes) {
        if (lengthBytes > 0) {
            queue.add(memory.address() + at, lengthBytes);
            at += lengthBytes;
        }
    }
}
