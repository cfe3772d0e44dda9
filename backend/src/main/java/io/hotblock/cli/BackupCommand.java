package io.hotblock.cli;

import io.hotblock.platform.problem.CommandFailure;
import io.hotblock.platform.store.DurableFiles;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "backup", description = "Saves the configuration, with its secrets, in a file of mode 0600.")
final class BackupCommand implements Runnable {
    @Parameters(paramLabel = "FILE", description = "Replaced if it exists; - is standard output.")
    Path file;

    @Mixin
    Shell shell;

    @Override
    public void run() {
        boolean toOutput = file.toString().equals("-");
        if (!toOutput && Files.exists(file) && !Files.isRegularFile(file)) {
            throw Shell.misuse("%s is no plain file. Name a file, or - for standard output.".formatted(file));
        }
        String backup = Shell.toJson(shell.api().send("POST", "/backups", null)) + "\n";
        if (toOutput) {
            PrintWriter out = shell.spec.commandLine().getOut();
            out.print(backup);
            if (out.checkError() || System.out.checkError()) {
                throw new CommandFailure("Cannot write the backup to standard output.");
            }
            return;
        }
        try {
            save(backup, Files.exists(file) ? file.toRealPath() : file.toAbsolutePath());
        } catch (IOException e) {
            throw CommandFailure.cannot("write " + file, e);
        }
        shell.done(
                Shell.object().put("file", file.toString()),
                "Saved %s. It holds secrets: keep it as you would a password.".formatted(file));
    }

    /** An earlier backup stays whole until the new one is. A temporary file is made with mode 0600. */
    private static void save(String backup, Path target) throws IOException {
        Path draft = Files.createTempFile(target.getParent(), ".hotblock-", ".new");
        try {
            Files.writeString(draft, backup);
            DurableFiles.replace(draft, target);
        } finally {
            Files.deleteIfExists(draft);
        }
    }
}
