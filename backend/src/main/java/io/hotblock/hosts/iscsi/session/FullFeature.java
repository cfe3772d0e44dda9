package io.hotblock.hosts.iscsi.session;

import io.hotblock.hosts.scsi.LogicalUnits;
import io.hotblock.hosts.scsi.Nexus;
import io.hotblock.hosts.scsi.ScsiCommand;
import io.hotblock.hosts.transport.DataConnection;
import io.hotblock.hosts.transport.HostSocket;
import io.hotblock.hosts.transport.ProtocolError;
import java.io.IOException;

/**
 * A normal session after its login. It hands each whole request to what carries it out, and answers those that concern
 * only the connection.
 */
public final class FullFeature extends DataConnection implements Nexus.Tasks {
    public static final int WINDOW = Window.SIZE;

    /** Immediate requests pass the window by, so they have a limit of their own. */
    private static final int MAX_IMMEDIATE = 32;

    private static final int MAX_TEXT_BYTES = 8192;

    private static final int CLOSE_SESSION = 0;
    private static final int CLOSE_CONNECTION = 1;
    private static final int NO_SUCH_CONNECTION = 1;
    private static final int NO_RECOVERY = 2;
    private static final int CONNECTION_ID_AT = 20;

    private final LoggedIn login;
    private final Window window;
    private final PduReader reader;
    private final TaskPool tasks;
    private final PduWriter writer;
    private final Commands commands;
    private final Nexus nexus;
    private final TaskManagement management;

    /** The task that the PDU in hand opens, or brings data for. */
    private Task arriving;

    private boolean endsEverySession;

    public FullFeature(HostSocket socket, LoggedIn login, LogicalUnits logicalUnits) {
        super(socket, login.session(), Wire.HEADER_BYTES);
        this.login = login;
        window = new Window(login.cmdSn());
        reader = new PduReader(input, login);
        tasks = new TaskPool(session.memory(), () -> buffers, window, this::taskFreed);
        writer = new PduWriter(login, window, tasks, output, buffers, this::wantAfterBatch);
        commands = new Commands(login, tasks, writer);
        nexus = logicalUnits.connect(session, login.ports(), this);
        tasks.fill(nexus, commands::done);
        management = new TaskManagement(nexus, window, commands, writer, this::afterColdReset);
    }

    @Override
    protected void takeRequests() throws ProtocolError {
        while (isReading() && (reader.isInData() || takeHeader()) && reader.fillData() && isStillAdmitted()) {
            dispatch();
        }
    }

    private boolean takeHeader() throws ProtocolError {
        if (!reader.peekHeader()) {
            return false;
        }
        Header header = reader.header();
        if (header.opcode() == Wire.DATA_OUT) {
            arriving = commands.awaiting(header);
            boolean isWanted = arriving != null && arriving.dataFault == 0;
            reader.takeHeader(isWanted ? arriving.buffer : null, isWanted ? arriving.receivedBytes : 0);
            return true;
        }
        Task task = tasks.take();
        if (task == null || !tryOpen(task, header)) {
            holdBack();
            return false;
        }
        arriving = task;
        reader.takeHeader(task.buffer, 0);
        return true;
    }

    /** Where waiting would bring no memory, the task goes on without its data, and its answer says so. */
    private boolean tryOpen(Task task, Header header) {
        task.open(header);
        if ((header.opcode() == Wire.SCSI_COMMAND && commands.tryTakeBuffer(task))
                || tasks.tryEnlarge(task, header.dataBytes())
                || !commands.isMakingRoom()) {
            return true;
        }
        // It never held anything, so there is nothing to wake the connection for.
        tasks.putBack(task);
        return false;
    }

    private void dispatch() throws ProtocolError {
        Header header = reader.header();
        Task task = arriving;
        arriving = null;
        if (header.opcode() == Wire.DATA_OUT) {
            if (!reader.isIntact()) {
                rejectData(header);
            }
            if (task != null) {
                commands.received(task, header, reader.isIntact());
            }
        } else if (reader.isIntact()) {
            handle(task, header);
        } else {
            reject(task, header, Wire.DATA_DIGEST_ERROR);
            throw new ProtocolError("the data of a request did not match its digest");
        }
    }

    /** With no task to spare for the Reject, the command's status alone tells the host. */
    private void rejectData(Header header) {
        Task task = tasks.take();
        if (task != null) {
            task.open(header);
            reject(task, header, Wire.DATA_DIGEST_ERROR);
        }
    }

    private void handle(Task task, Header header) throws ProtocolError {
        int opcode = header.opcode();
        boolean isNumbered = opcode == Wire.SCSI_COMMAND
                || opcode == Wire.NOP_OUT
                || opcode == Wire.TASK_MANAGEMENT
                || opcode == Wire.TEXT
                || opcode == Wire.LOGOUT;
        if (!isNumbered) {
            reject(task, header, opcode == Wire.SNACK ? Wire.PROTOCOL_ERROR : Wire.NOT_SUPPORTED);
        } else if (!header.isImmediate()) {
            int cmdSn = header.word(Wire.CMD_SN_AT);
            task.holdsWindow = window.accept(cmdSn);
            if (task.holdsWindow) {
                carryOut(task, header);
                return;
            }
            tasks.giveBack(task);
            if (window.leavesGap(cmdSn)) {
                throw new ProtocolError("it skipped a command number");
            }
        } else if (opcode == Wire.NOP_OUT || countImmediate() <= MAX_IMMEDIATE) {
            carryOut(task, header);
        } else {
            reject(task, header, Wire.TOO_MANY_IMMEDIATE);
        }
    }

    private void reject(Task task, Header header, int reason) {
        tasks.replaceData(task, header.toArray());
        task.response = reason;
        writer.reply(task, Wire.REJECT);
    }

    private long countImmediate() {
        return tasks.all().stream()
                .filter(task -> !task.holdsWindow && (task.isLive() || task.state == Task.State.OPEN))
                .count();
    }

    private void carryOut(Task task, Header header) {
        switch (header.opcode()) {
            case Wire.SCSI_COMMAND -> commands.accept(task);
            case Wire.TASK_MANAGEMENT -> management.handle(task, header);
            case Wire.NOP_OUT -> echo(task);
            case Wire.TEXT -> answerText(task, header);
            default -> logOut(task, header);
        }
    }

    private void echo(Task task) {
        if (task.tag == Wire.NO_TAG) {
            tasks.giveBack(task);
        } else {
            task.replyBytes = task.buffer == null ? 0 : Math.min(task.receivedBytes, login.hostSegmentBytes());
            writer.reply(task, Wire.NOP_IN);
        }
    }

    /** A normal session has one target and few keys to talk of, so an exchange must fit in a PDU each way. */
    private void answerText(Task task, Header header) {
        boolean isWhole = header.isFinal() && (header.flags() & Wire.CONTINUE) == 0;
        if (isWhole && task.receivedBytes <= Math.min(MAX_TEXT_BYTES, task.chargedBytes)) {
            byte[] keys = new byte[task.receivedBytes];
            if (task.buffer != null) {
                task.buffer.bytes().get(0, keys);
            }
            byte[] answer = login.answerText().apply(keys);
            if (answer.length <= login.hostSegmentBytes()) {
                tasks.replaceData(task, answer);
                writer.reply(task, Wire.TEXT_RESPONSE);
                return;
            }
        }
        reject(task, header, Wire.OUT_OF_RESOURCES);
    }

    private void logOut(Task task, Header header) {
        boolean isThisConnection = header.word(CONNECTION_ID_AT) >>> Short.SIZE == login.connectionId();
        if (header.function() == CLOSE_SESSION || (header.function() == CLOSE_CONNECTION && isThisConnection)) {
            finish("The host logged out.");
            commands.abort(any -> true, () -> writer.reply(task, Wire.LOGOUT_RESPONSE));
        } else {
            task.response = header.function() == CLOSE_CONNECTION ? NO_SUCH_CONNECTION : NO_RECOVERY;
            writer.reply(task, Wire.LOGOUT_RESPONSE);
        }
    }

    private void taskFreed() {
        if (arriving != null && arriving.state == Task.State.IDLE) {
            // Aborted while its data was arriving.
            reader.dropData();
            arriving = null;
        }
        wantAfterBatch();
    }

    @Override
    protected void sendReplies() throws IOException {
        writer.send(socket);
    }

    @Override
    protected void resumeRequests() {
        commands.resume();
    }

    @Override
    protected void awaitHost() {
        socket.want(isReading(), !isAfterBatchPending() && !writer.isEmpty());
        session.memory().awaitsHost(reader.isInData() || commands.awaitsData() || !writer.isEmpty());
    }

    @Override
    public void abortAll(ScsiCommand spared, Runnable whenQuiet) {
        commands.abort(task -> task.command != spared, whenQuiet);
    }

    @Override
    public void hangUpForReset() {
        session.ending("Another host asked for a cold reset.");
        hangUp();
    }

    private void afterColdReset() {
        endsEverySession = true;
        finish("The host asked for a cold reset.");
    }

    @Override
    protected void inputEnded() {
        hangUp();
    }

    @Override
    protected void dropUnfinished() {
        if (arriving != null && arriving.state == Task.State.OPEN) {
            tasks.giveBack(arriving);
        }
        arriving = null;
        abortAll(null, () -> {});
    }

    @Override
    protected boolean owesReplies() {
        return !writer.isEmpty() || tasks.owesReply();
    }

    @Override
    protected boolean awaitsEngine() {
        return commands.anyRuns();
    }

    @Override
    protected void closed() {
        writer.close(buffers);
        if (endsEverySession) {
            nexus.hangUpAll();
        }
        nexus.lost();
        wantAfterBatch();
    }

    @Override
    protected boolean isDrained() {
        return tasks.isDrained();
    }

    @Override
    protected void ended() {
        nexus.end();
    }
}
