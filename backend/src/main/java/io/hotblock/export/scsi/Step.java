package io.hotblock.export.scsi;

/** A part of a command's work. Unless it only decodes, it finishes the command, fails it or starts what will. */
@FunctionalInterface
interface Step {
    void run(ScsiCommand command) throws Failure;
}
