package io.hotblock.cli;

import io.hotblock.client.ApiFailure;
import io.hotblock.problem.CommandFailure;
import io.hotblock.settings.Version;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The {@code hotblock} command. {@link io.hotblock.client.Exit} lists its exit statuses. */
@Command(
        name = "hotblock",
        description = "Serves virtual disks from hard disks, with their hot data cached on SSDs.",
        mixinStandardHelpOptions = true,
        versionProvider = HotblockCommand.VersionLine.class,
        scope = ScopeType.INHERIT,
        subcommands = {
            ServeCommand.class,
            DemoCommand.class,
            ReplayCommand.class,
            InspectCommand.class,
            SupportBundleCommand.class,
            ResetPasswordCommand.class
        })
public final class HotblockCommand {
    private HotblockCommand() {}

    public static void main(String[] arguments) {
        var status = 1;
        try {
            status = commandLine(arguments.length == 0 ? "" : arguments[0]).execute(arguments);
        } catch (Error e) {
            Thread.currentThread().getThreadGroup().uncaughtException(Thread.currentThread(), e);
        }
        // See StopSignal. Commands have closed all that they opened by now.
        Runtime.getRuntime().halt(status);
    }

    static CommandLine commandLine() {
        return commandLine("");
    }

    static CommandLine commandLine(String firstWord) {
        return ApiCommands.addTo(new CommandLine(new HotblockCommand()), firstWord)
                .setExpandAtFiles(false)
                .setParameterExceptionHandler(HotblockCommand::misused)
                .setExecutionExceptionHandler(HotblockCommand::failed);
    }

    private static int misused(ParameterException error, String[] arguments) {
        var command = error.getCommandLine();
        command.getErr().println("hotblock: " + error.getMessage());
        if (!UnmatchedArgumentException.printSuggestions(error, command.getErr())) {
            command.usage(command.getErr());
        }
        return CommandLine.ExitCode.USAGE;
    }

    private static int failed(Exception error, CommandLine command, ParseResult parsed) throws Exception {
        if (!(error instanceof CommandFailure)) {
            throw error;
        }
        command.getErr().println("hotblock: " + error.getMessage());
        return error instanceof ApiFailure failure
                ? ApiCommands.explain(failure, command)
                : CommandLine.ExitCode.SOFTWARE;
    }

    static final class VersionLine implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"Hotblock " + Version.current()};
        }
    }
}
