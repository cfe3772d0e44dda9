package io.hotblock.cli;

import io.hotblock.cli.client.ApiFailure;
import io.hotblock.platform.problem.CommandFailure;
import io.hotblock.platform.settings.Version;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The {@code hotblock} command. {@link io.hotblock.cli.client.Exit} lists its exit statuses. */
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
                .setExecutionStrategy(HotblockCommand::run)
                .setParameterExceptionHandler(HotblockCommand::misused)
                .setExecutionExceptionHandler(HotblockCommand::failed);
    }

    /** Java puts U+FFFD where an argument has bytes that the locale does not know, and a name must not change so. */
    private static int run(ParseResult parsed) {
        if (parsed.originalArgs().stream().anyMatch(argument -> argument.indexOf('\uFFFD') >= 0)) {
            parsed.commandSpec()
                    .commandLine()
                    .getErr()
                    .println("hotblock: An argument is not text in this locale's encoding. "
                            + "Type it in UTF-8, with LC_ALL=C.UTF-8.");
            return CommandLine.ExitCode.USAGE;
        }
        return new CommandLine.RunLast().execute(parsed);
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
        if (error instanceof ApiFailure failure) {
            return ApiCommands.explain(failure, command);
        }
        command.getErr().println("hotblock: " + error.getMessage());
        return CommandLine.ExitCode.SOFTWARE;
    }

    static final class VersionLine implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"Hotblock " + Version.current()};
        }
    }
}
