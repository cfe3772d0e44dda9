package io.hotblock.cli;

import io.hotblock.access.user.AdminSecrets;
import io.hotblock.access.user.PasswordReset;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "reset-password",
        description = "Gives a user a new, random password, and prints it. Their sessions and tokens end. "
                + "The appliance may be running or stopped.",
        showDefaultValues = true)
final class ResetPasswordCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Option(
            names = "--data-dir",
            paramLabel = "FOLDER",
            description = "The appliance's data folder. By default HOTBLOCK_DATA_DIR, or /var/lib/hotblock.")
    @Nullable
    Path dataDir;

    @Parameters(
            paramLabel = "USER",
            arity = "0..1",
            defaultValue = AdminSecrets.USER,
            description = "Whose password is lost.")
    String user;

    @Override
    public Integer call() throws InterruptedException {
        var reset = PasswordReset.request(ServeCommand.dataDirOf(dataDir), user);
        // Standard output holds the password alone, for scripts.
        spec.commandLine()
                .getErr()
                .printf(
                        "The new password of %s, which works %s:%n",
                        user, reset.applied() ? "now" : "once Hotblock has started");
        spec.commandLine().getOut().println(reset.password());
        return 0;
    }
}
