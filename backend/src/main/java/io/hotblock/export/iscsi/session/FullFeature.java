package io.hotblock.export.iscsi.session;

import io.hotblock.engine.EngineLoop;
import io.hotblock.export.Session;
import io.hotblock.export.scsi.LogicalUnits;
import io.hotblock.export.scsi.Nexus;
import io.hotblock.export.scsi.Ports;
import io.hotblock.export.scsi.ScsiCommand;
import io.hotblock.export.scsi.Tasks;
import io.hotblock.export.transport.HostSocket;
import io.hotblock.export.transport.ReceiveBuffer;
import java.io.IOException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A normal session after its login, on the loop that owns its virtual disk. Commands in the engine outlive the socket,
 * and the last to return ends the session.
 */
public final class FullFeature implements HostSocket.User, Tasks {
    public static final int WINDOW = Window.SIZE;

    private static final Logger log = LoggerFactory.getLogger(FullFeature.class);

    private static final int READS_PER_ROUND = 16;

    private enum State {
        READING,
        /** The next header is here, but must wait for a task or for memory. */
        HELD_BACK,
        /** Takes no more requests, and closes when its replies have left. */
        FINISHING,
        CLOSED,
        ENDED
    }

    private final HostSocket socket;
    private final Session session;
    private final EngineLoop loop;
    private final ReceiveBuffer input;
    private final PduReader reader;
    private final TaskPool tasks;
    private final PduWriter writer;
    private final Commands commands;
    private final Nexus nexus;
    private final Requests requests;
    private final Runnable afterBatch = this::afterBatch;

    /** The task that the PDU in hand opens, or brings data for. */
    private Task arriving;

    private State state = State.READING;
    private boolean afterBatchPending;
    private boolean endsEverySession;

    public FullFeature(HostSocket socket, LoggedIn login, LogicalUnits logicalUnits) {
        this.socket = socket;
        session = login.session();
        loop = session.offer().loop();
        Window window = new Window(login.cmdSn());
        input = new ReceiveBuffer(loop.buffers(), Wire.HEADER_BYTES);
        reader = new PduReader(input, login);
        tasks = new TaskPool(session.memory(), loop.buffers(), window, this::taskFreed);
        writer = new PduWriter(login, window, tasks, loop.buffers(), this::wantAfterBatch);
        commands = new Commands(login, tasks, writer);
        nexus = logicalUnits.connect(
                session, new Ports(login.initiatorName(), login.isid(), login.targetName(), login.portalGroup()), this);
        tasks.fill(nexus, commands::done);
        TaskManagement management = new TaskManagement(nexus, window, commands, writer, this::afterColdReset);
        requests = new Requests(login, window, tasks, writer, commands, management, this::finish);
    }

    public void start() {
        session.whenRevoked(this::hangUp);
        try {
            socket.join(loop, this);
        } catch (RuntimeException e) {
            socket.failed(e);
        }
        if (!session.isConnected()) {
            hangUp();
        }
    }

    @Override
    public void ready(boolean readable) throws IOException {
        boolean more = readable;
        for (int reads = 0; more && state == State.READING && reads < READS_PER_ROUND; reads++) {
            more = input.read(socket);
            if (input.hasEnded()) {
                hangUp();
            } else {
                takePdus();
            }
        }
        wantAfterBatch();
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

    @Override
    public void hangUp() {
        if (isClosed()) {
            return;
        }
        finish();
        state = State.CLOSED;
        session.disconnect(socket.whyEnded());
        socket.disconnect();
        writer.close(loop.buffers());
        input.free(loop.buffers());
        if (endsEverySession) {
            nexus.hangUpAll();
        }
        nexus.lost();
        wantAfterBatch();
    }

    private void takePdus() {
        try {
            while (state == State.READING && (reader.isInData() || takeHeader()) && reader.fillData()) {
                if (session.isConnected()) {
                    dispatch();
                } else {
                    hangUp();
                }
            }
        } catch (ProtocolError e) {
            log.warn(
                    "Disconnecting {} from {}: {}",
                    socket.host(),
                    session.offer().name(),
                    e.getMessage());
            session.ending("The host broke the protocol: " + e.getMessage() + ".");
            finish();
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
            state = State.HELD_BACK;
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
            requests.handle(task, header);
        } else {
            requests.reject(task, header, Wire.DATA_DIGEST_ERROR);
            throw new ProtocolError("the data of a request did not match its digest");
        }
    }

    /** With no task to spare for the Reject, the command's status alone tells the host. */
    private void rejectData(Header header) {
        Task task = tasks.take();
        if (task != null) {
            task.open(header);
            requests.reject(task, header, Wire.DATA_DIGEST_ERROR);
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

    private void afterColdReset() {
        session.ending("The host asked for a cold reset.");
        endsEverySession = true;
        finish();
    }

    private void finish() {
        if (isClosed()) {
            return;
        }
        state = State.FINISHING;
        if (arriving != null && arriving.state == Task.State.OPEN) {
            tasks.giveBack(arriving);
        }
        arriving = null;
        abortAll(null, () -> {});
    }

    private void wantAfterBatch() {
        if (!afterBatchPending) {
            afterBatchPending = true;
            loop.afterBatch(afterBatch);
        }
    }

    private void afterBatch() {
        try {
            if (!isClosed()) {
                writer.send(socket);
            }
            // What the sending has freed is taken up below, and needs no further round.
            afterBatchPending = false;
            if (!isClosed()) {
                commands.resume();
                if (state == State.HELD_BACK) {
                    state = State.READING;
                    takePdus();
                }
            }
            awaitNextEvent();
        } catch (IOException | RuntimeException e) {
            afterBatchPending = false;
            socket.failed(e);
        }
    }

    private void awaitNextEvent() {
        if (state == State.FINISHING && writer.isEmpty() && !tasks.owesReply()) {
            hangUp();
        } else if (!isClosed()) {
            if (writer.isHandedOver()) {
                wantAfterBatch();
            }
            socket.want(state == State.READING, !afterBatchPending && !writer.isEmpty());
            session.memory().awaitsHost(reader.isInData() || commands.awaitsData() || !writer.isEmpty());
        } else if (state == State.CLOSED && tasks.isDrained()) {
            state = State.ENDED;
            nexus.end();
            session.end();
            socket.release();
        }
    }

    private boolean isClosed() {
        return state == State.CLOSED || state == State.ENDED;
    }
}
