package io.hotblock.hosts.iscsi.session;

import io.hotblock.hosts.scsi.Nexus;

/** Aborts and resets (RFC 7143, 11.5 and 11.6). */
final class TaskManagement {
    private static final int ABORT_TASK = 1;
    private static final int ABORT_TASK_SET = 2;
    private static final int CLEAR_TASK_SET = 4;
    private static final int LOGICAL_UNIT_RESET = 5;
    private static final int TARGET_WARM_RESET = 6;
    private static final int TARGET_COLD_RESET = 7;
    private static final int TASK_REASSIGN = 8;

    private static final int COMPLETE = 0;
    private static final int NO_SUCH_TASK = 1;
    private static final int NO_SUCH_LUN = 2;
    private static final int CANNOT_REASSIGN = 4;
    private static final int NOT_SUPPORTED = 5;

    private static final int REFERENCED_TAG_AT = 20;
    private static final int REFERENCED_CMD_SN_AT = 32;

    private final Nexus nexus;
    private final Window window;
    private final Commands commands;
    private final PduWriter writer;
    private final Runnable afterColdReset;

    TaskManagement(Nexus nexus, Window window, Commands commands, PduWriter writer, Runnable afterColdReset) {
        this.nexus = nexus;
        this.window = window;
        this.commands = commands;
        this.writer = writer;
        this.afterColdReset = afterColdReset;
    }

    void handle(Task request, Header header) {
        Runnable complete = () -> respond(request, COMPLETE);
        if (header.function() <= LOGICAL_UNIT_RESET && request.lun != 0) {
            respond(request, NO_SUCH_LUN);
            return;
        }
        switch (header.function()) {
            case ABORT_TASK -> abortTask(request, header, complete);
            case ABORT_TASK_SET -> commands.abort(task -> true, complete);
            case CLEAR_TASK_SET -> nexus.clearTaskSet(complete);
            case LOGICAL_UNIT_RESET -> nexus.resetLogicalUnit(complete);
            case TARGET_WARM_RESET -> nexus.resetTarget(complete);
            case TARGET_COLD_RESET ->
                nexus.resetTarget(() -> {
                    complete.run();
                    afterColdReset.run();
                });
            case TASK_REASSIGN -> respond(request, CANNOT_REASSIGN);
            default -> respond(request, NOT_SUPPORTED);
        }
    }

    private void abortTask(Task request, Header header, Runnable complete) {
        int tag = header.word(REFERENCED_TAG_AT);
        if (commands.has(tag)) {
            commands.abort(task -> task.tag == tag, complete);
        } else {
            boolean isToCome = window.passOver(header.word(REFERENCED_CMD_SN_AT), header.word(Wire.CMD_SN_AT));
            respond(request, isToCome ? COMPLETE : NO_SUCH_TASK);
        }
    }

    private void respond(Task request, int response) {
        request.response = response;
        writer.reply(request, Wire.TASK_MANAGEMENT_RESPONSE);
    }
}
