package io.hotblock.cli;

import static java.nio.file.StandardOpenOption.CREATE_NEW;

import io.hotblock.caching.license.LicenseFile;
import io.hotblock.caching.license.LicenseKeys;
import io.hotblock.cli.client.UserFiles;
import io.hotblock.platform.problem.CommandFailure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.format.DateTimeParseException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(name = "license", description = "Shows and installs the licence; makes keys and licences.")
final class LicenseCommand {
    @Spec
    CommandSpec spec;

    @Command(name = "show", description = "Shows the licence, and the serial that one must name.")
    void show(@Mixin Shell shell) {
        shell.show(shell.api().get("/license"));
    }

    @Command(name = "evaluate", description = "Starts the 90-day evaluation.")
    void evaluate(@Mixin Shell shell) {
        shell.show(shell.api().send("POST", "/license/evaluation", null));
    }

    @Command(name = "install", description = "Installs a licence.")
    void install(
            @Parameters(paramLabel = "FILE", description = "The licence, or - for standard input.") Path file,
            @Mixin Shell shell) {
        shell.show(shell.api().send("PUT", "/license", UserFiles.text(file, "licence", Shell.MAX_BODY_BYTES)));
    }

    @Command(name = "keygen", description = "Makes a vendor's pair of Ed25519 keys. It overwrites nothing.")
    void keygen(
            @Option(names = "--private-key", paramLabel = "FILE", required = true, description = "Signs licences.")
                    Path privateKey,
            @Option(names = "--public-key", paramLabel = "FILE", required = true, description = "Goes on appliances.")
                    Path publicKey) {
        LicenseKeys.generate(privateKey, publicKey);
        spec.commandLine()
                .getOut()
                .printf("Keep %s secret. Start appliances with --license-key %s%n", privateKey, publicKey);
    }

    @Command(name = "issue", description = "Signs a licence for one appliance.", sortOptions = false)
    void issue(
            @Option(names = "--private-key", paramLabel = "FILE", required = true, description = "From keygen.")
                    Path privateKey,
            @Option(names = "--serial", paramLabel = "SERIAL", required = true, description = "From license show.")
                    String serial,
            @Option(names = "--licensee", paramLabel = "NAME", required = true, description = "Whom it is for.")
                    String licensee,
            @Option(names = "--expires", paramLabel = "YYYY-MM-DD", description = "Its last day, in UTC; else none.")
                    @Nullable
                    String expires,
            @Option(names = "--out", paramLabel = "FILE", description = "A new file; else standard output.") @Nullable
                    Path out) {
        var key = LicenseKeys.readPrivate(privateKey);
        var text = LicenseFile.issue(key, serial, licensee, expires == null ? null : lastDay(expires))
                .text();
        if (out == null) {
            spec.commandLine().getOut().printf("%s", text);
            return;
        }
        try {
            Files.writeString(out, text, CREATE_NEW);
        } catch (IOException e) {
            throw CommandFailure.cannot("write " + out, e);
        }
    }

    private static LocalDate lastDay(String text) {
        try {
            var day = LocalDate.parse(text.strip());
            if (day.isBefore(LocalDate.now(ZoneOffset.UTC))) {
                throw new CommandFailure("--expires %s is in the past.".formatted(day));
            }
            return day;
        } catch (DateTimeParseException e) {
            throw new CommandFailure("--expires takes a date such as 2030-12-31, not '%s'.".formatted(text), e);
        }
    }
}
