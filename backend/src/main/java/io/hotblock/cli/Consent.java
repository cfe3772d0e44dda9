package io.hotblock.cli;

import io.hotblock.cli.client.ApiFailure;
import io.hotblock.cli.client.Exit;
import io.hotblock.cli.client.TerminalText;
import io.hotblock.platform.problem.CommandFailure;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.List;
import picocli.CommandLine.Option;

/** Asks before data is destroyed. Without a terminal to ask on, only {@code --yes} consents. */
final class Consent {
    @Option(
            names = {"-y", "--yes"},
            order = 90,
            description = "Does not ask before it destroys data or cuts hosts off.")
    boolean given;

    /** The person must type {@code answer}. */
    void require(Shell shell, List<String> consequences, String answer) {
        if (given) {
            return;
        }
        consequences.forEach(shell::tell);
        if (!ProgressBar.isTerminal(0)) {
            throw new ApiFailure(Exit.NOT_CONFIRMED, "Nothing was changed. Add --yes to go ahead.");
        }
        shell.err().print(TerminalText.safe("Type \"%s\" to go ahead: ".formatted(answer)));
        shell.err().flush();
        String typed;
        try {
            typed = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8)).readLine();
        } catch (IOException e) {
            throw CommandFailure.cannot("read the answer", e);
        }
        if (typed == null || !typed.strip().equals(answer)) {
            throw new ApiFailure(Exit.NOT_CONFIRMED, "Nothing was changed.");
        }
    }

    /** For {@code --wipe}: says what each unused one of the disks holds just now. */
    void requireToWipe(Shell shell, boolean wipe, List<String> diskIds) {
        if (!wipe || given) {
            return;
        }
        List<String> doomed = diskIds.stream()
                .map(id -> shell.api().get("/disks/" + id))
                .filter(disk -> disk.path("usedBy").isNull())
                .map(disk ->
                        shell.api().send("POST", "/disks/" + disk.path("id").asString() + "/probe", null))
                .map(disk -> "%s will be overwritten: %s"
                        .formatted(
                                disk.path("path").asString(),
                                disk.at("/content/description").asString()))
                .toList();
        if (!doomed.isEmpty()) {
            require(shell, doomed, "yes");
        }
    }
}
