package io.hotblock.hosts.scsi;

import io.hotblock.engine.EngineRequest;
import io.hotblock.engine.IoBuffer;
import io.hotblock.engine.Operation;
import io.hotblock.engine.Outcome;
import io.hotblock.engine.VirtualDiskHandle;
import io.hotblock.hosts.scsi.Opcode.Step;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * One command, from its CDB to its status, on the virtual disk's loop. A transport reuses it, and a READ or WRITE that
 * succeeds allocates nothing.
 *
 * <p>The buffer comes with other hosts' data in it. Only {@link #reply} and {@link #finishRead} send any of it, and
 * only bytes that this command has put there.
 */
public final class ScsiCommand extends EngineRequest {
    private static final int GOOD = 0x00;
    private static final int CHECK_CONDITION = 0x02;
    private static final int RESERVATION_CONFLICT = 0x18;

    /** No reply but a read's is longer. */
    private static final int MAX_REPLY_BYTES = 1 << 16;

    private final Nexus nexus;
    private final Runnable whenDone;
    private final Cdb cdb = new Cdb();

    private boolean unitExists;
    private @Nullable Opcode opcode;
    private @Nullable ScsiFailure malformed;
    private int dataOutBytes;
    private int bufferBytes;

    private IoBuffer data;
    private int receivedBytes;
    private long offeredBytes;
    private VirtualDiskHandle attachment;
    private Step afterEngine;
    private boolean abandoned;

    private int status;
    private int dataInBytes;
    private @Nullable Sense sense;

    public ScsiCommand(Nexus nexus, Runnable whenDone) {
        this.nexus = nexus;
        this.whenDone = whenDone;
    }

    /** Takes the LUN's 8 bytes and the CDB's 16, big-endian. It has no effect, as the command may yet be dropped. */
    public void decode(long lun, long cdbHigh, long cdbLow) {
        cdb.set(cdbHigh, cdbLow);
        unitExists = lun == 0;
        opcode = null;
        malformed = null;
        dataOutBytes = 0;
        bufferBytes = 0;
        setResult(GOOD, null, 0);
        try {
            opcode = Opcode.of(cdb);
            opcode.decode(this);
        } catch (ScsiFailure failure) {
            malformed = failure;
        }
    }

    /** What the CDB asks the host to send: 0 if it is invalid, and at most 32 MiB. */
    public int dataOutBytes() {
        return dataOutBytes;
    }

    /** The buffer that {@link #execute} needs: 0 for none, at least {@link #dataOutBytes}, and at most 32 MiB. */
    public int bufferBytes() {
        return bufferBytes;
    }

    public boolean changesData() {
        return malformed == null && opcode.access() == AccessKind.WRITE;
    }

    /**
     * Runs the command if it may run now. {@code whenDone} runs exactly once, perhaps from within this call.
     *
     * @param receivedBytes how much of the buffer the host has filled
     * @param offeredBytes how much the host said that it would send
     */
    public void execute(@Nullable IoBuffer buffer, int receivedBytes, long offeredBytes) {
        data = buffer;
        this.receivedBytes = receivedBytes;
        this.offeredBytes = offeredBytes;
        attachment = unit().attachment();
        abandoned = false;
        proceed(ScsiCommand::start);
    }

    /** Ends it after the engine request in hand. A later step could land on what the host has written since. */
    public void abandon() {
        abandoned = true;
    }

    public int status() {
        return status;
    }

    /** What to send from the start of the buffer. */
    public int dataInBytes() {
        return dataInBytes;
    }

    /** Returns the length of the sense data, 0 to 64. */
    public int putSense(ByteBuffer into, int at) {
        if (sense == null) {
            return 0;
        }
        byte[] bytes = sense.fixedFormat();
        into.put(at, bytes);
        return bytes.length;
    }

    /** Instead of {@link #execute}, for a transport's own errors. It sets status and sense, and runs nothing. */
    public void fail(int senseKey, int ascAndQualifier) {
        setResult(CHECK_CONDITION, Sense.of(senseKey, ascAndQualifier), 0);
    }

    private void start() throws ScsiFailure {
        if (opcode == null || opcode.access() != AccessKind.DISCOVERY) {
            requireUnit();
            Sense attention = nexus.takeAttention();
            if (attention != null) {
                throw new ScsiFailure(attention);
            }
        }
        if (malformed != null) {
            throw malformed;
        }
        requireAccess(opcode.access());
        if (changesData() && nexus.session().readOnly()) {
            throw new ScsiFailure(Sense.WRITE_PROTECTED);
        }
        opcode.execute(this);
    }

    Cdb cdb() {
        return cdb;
    }

    Nexus nexus() {
        return nexus;
    }

    LogicalUnit unit() {
        return nexus.unit();
    }

    void expectData(int bytes) {
        dataOutBytes = bytes;
        bufferBytes = bytes;
    }

    void expectReply(long allocationBytes) {
        bufferBytes = (int) Math.min(allocationBytes, MAX_REPLY_BYTES);
    }

    void needBuffer(int bytes) {
        bufferBytes = bytes;
    }

    boolean unitExists() {
        return unitExists;
    }

    void requireUnit() throws ScsiFailure {
        if (!unitExists) {
            throw new ScsiFailure(Sense.NO_SUCH_UNIT);
        }
    }

    void requireAccess(AccessKind access) throws ScsiFailure {
        if (!unit().admits(nexus, access)) {
            throw ScsiFailure.reservationConflict();
        }
    }

    long capacityBlocks() {
        return attachment.sizeBytes() / BlockLimits.BLOCK_BYTES;
    }

    /** Returns the range's offset in bytes. */
    long requireRange(long lba, long blocks) throws ScsiFailure {
        if (lba < 0 || lba > capacityBlocks() - blocks) {
            throw new ScsiFailure(Sense.OUT_OF_RANGE);
        }
        return lba * BlockLimits.BLOCK_BYTES;
    }

    /** For a command whose data would be misread if the host meant another amount. */
    void requireExactData(int lengthFieldAt) throws ScsiFailure {
        if (offeredBytes != dataOutBytes || receivedBytes != dataOutBytes) {
            throw ScsiFailure.invalidField(lengthFieldAt);
        }
    }

    int receivedBytes() {
        return receivedBytes;
    }

    /** The buffer itself, in whatever byte order its last user left. */
    ByteBuffer data() {
        return data.bytes();
    }

    /** A big-endian copy of the whole parameter list. */
    ByteBuffer parameters() throws ScsiFailure {
        if (receivedBytes < dataOutBytes) {
            throw new ScsiFailure(Sense.PARAMETER_LIST_LENGTH);
        }
        return dataOutBytes == 0 ? ByteBuffer.allocate(0) : copyOfData(dataOutBytes);
    }

    ByteBuffer copyOfData(int bytes) {
        return ByteBuffer.allocate(bytes).put(0, data(), 0, bytes);
    }

    /** Has the engine work on the start of the buffer, and goes on with {@code next} if that succeeds. */
    void submit(Operation what, int withFlags, long atBytes, long bytes, Step next) {
        operation = what;
        flags = withFlags;
        offsetBytes = atBytes;
        lengthBytes = bytes;
        buffer = switch (what) {
            case FLUSH, DISCARD, WRITE_ZEROES -> null;
            default -> data;
        };
        makeDurable(nexus.session().writesDurably());
        nexus.session().traffic().count(what, bytes);
        afterEngine = next;
        attachment.binding().submitRequest(attachment.handle(), this);
    }

    void flush(Step next) {
        submit(Operation.FLUSH, 0, 0, 0, next);
    }

    @Override
    protected void completed(Outcome outcome) {
        if (abandoned) {
            finish();
        } else if (outcome == Outcome.SUCCESS) {
            proceed(afterEngine);
        } else {
            end(CHECK_CONDITION, senseFor(outcome), 0);
        }
    }

    void proceed(Step step) {
        try {
            step.run(this);
        } catch (ScsiFailure failure) {
            finish(failure);
        }
    }

    void finish() {
        end(GOOD, null, 0);
    }

    void finish(ScsiFailure failure) {
        end(failure.sense() == null ? RESERVATION_CONFLICT : CHECK_CONDITION, failure.sense(), 0);
    }

    /** Sends what the engine has just read. */
    void finishRead() {
        end(GOOD, null, (int) lengthBytes);
    }

    /** Sends as much as the host has room for. */
    void reply(byte[] bytes) {
        reply(bytes, bufferBytes);
    }

    void reply(byte[] bytes, long allocationBytes) {
        int sentBytes = (int) Math.min(bytes.length, allocationBytes);
        if (sentBytes > 0) {
            data().put(0, bytes, 0, sentBytes);
        }
        end(GOOD, null, sentBytes);
    }

    private Sense senseFor(Outcome outcome) {
        return switch (outcome) {
            case MISCOMPARE -> CompareAndWrite.miscompare(this);
            case IO_ERROR, DAMAGED_METADATA ->
                operation == Operation.READ || operation == Operation.MAP ? Sense.READ_ERROR : Sense.WRITE_ERROR;
            case OUT_OF_RANGE -> Sense.OUT_OF_RANGE;
            case NOT_ENOUGH_SPACE -> Sense.NO_SPACE;
            case READ_ONLY -> Sense.WRITE_PROTECTED;
            case OFFLINE, NOT_FOUND, DISK_MISSING, DIRTY_DATA_UNREACHABLE -> Sense.NEEDS_INTERVENTION;
            default -> Sense.INTERNAL_FAILURE;
        };
    }

    private void end(int newStatus, @Nullable Sense newSense, int sentBytes) {
        setResult(newStatus, newSense, sentBytes);
        data = null;
        buffer = null;
        afterEngine = null;
        whenDone.run();
    }

    private void setResult(int newStatus, @Nullable Sense newSense, int sentBytes) {
        status = newStatus;
        sense = newSense;
        dataInBytes = sentBytes;
    }
}
