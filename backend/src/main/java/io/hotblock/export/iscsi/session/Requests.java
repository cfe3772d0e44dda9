package io.hotblock.export.iscsi.session;

/** Hands each whole request to what carries it out, and answers those that concern only the connection. */
final class Requests {
    /** Immediate requests pass the window by, so they have a limit of their own. */
    static final int MAX_IMMEDIATE = 32;

    private static final int MAX_TEXT_BYTES = 8192;
    private static final int TEXT_CONTINUES = 0x40;

    private static final int CLOSE_SESSION = 0;
    private static final int CLOSE_CONNECTION = 1;
    private static final int NO_SUCH_CONNECTION = 1;
    private static final int NO_RECOVERY = 2;
    private static final int CONNECTION_ID_AT = 20;

    private final LoggedIn login;
    private final Window window;
    private final TaskPool tasks;
    private final PduWriter writer;
    private final Commands commands;
    private final TaskManagement management;
    private final Runnable finish;

    /** {@code finish} closes the connection once everything is answered. */
    Requests(
            LoggedIn login,
            Window window,
            TaskPool tasks,
            PduWriter writer,
            Commands commands,
            TaskManagement management,
            Runnable finish) {
        this.login = login;
        this.window = window;
        this.tasks = tasks;
        this.writer = writer;
        this.commands = commands;
        this.management = management;
        this.finish = finish;
    }

    void handle(Task task, Header header) throws ProtocolError {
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

    void reject(Task task, Header header, int reason) {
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
        boolean isWhole = header.isFinal() && (header.flags() & TEXT_CONTINUES) == 0;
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
            login.session().ending("The host logged out.");
            finish.run();
            commands.abort(any -> true, () -> writer.reply(task, Wire.LOGOUT_RESPONSE));
        } else {
            task.response = header.function() == CLOSE_CONNECTION ? NO_SUCH_CONNECTION : NO_RECOVERY;
            writer.reply(task, Wire.LOGOUT_RESPONSE);
        }
    }
}
