package io.hotblock.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.TestAppliance;
import io.hotblock.platform.store.DataFolder;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

class CommandsTest {
    @TempDir
    Path folder;

    private record Outcome(int status, String output) {
        void failedWith(int expectedStatus, String... parts) {
            assertThat(output).startsWith("hotblock: ").contains(parts).doesNotContain("\tat ");
            assertThat(status).isEqualTo(expectedStatus);
        }
    }

    /** "DIR" stands for the test's folder. */
    private Outcome run(String line) {
        var output = new StringWriter();
        var writer = new PrintWriter(output, true);
        var arguments = Arrays.stream(line.split(" "))
                .map(word -> word.replace("DIR", folder.toString()))
                .toArray(String[]::new);
        var status = HotblockCommand.commandLine().setOut(writer).setErr(writer).execute(arguments);
        return new Outcome(status, output.toString());
    }

    @Test
    void serveNamesAPortInUse() throws IOException {
        try (var taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            var port = String.valueOf(taken.getLocalPort());
            run("serve --data-dir=DIR --nbd-port=0 --iscsi-port=0 --http-port=" + port)
                    .failedWith(1, port, "--http-port", "in use");
            run("serve --data-dir=DIR --http-port=0 --iscsi-port=0 --nbd-port=" + port)
                    .failedWith(1, port, "--nbd-port", "in use");
            run("serve --data-dir=DIR --http-port=0 --nbd-port=0 --iscsi-port=" + port)
                    .failedWith(1, port, "--iscsi-port", "in use");
        }
    }

    @Test
    void serveNamesAFolderOrKeyThatItCannotUse() throws IOException {
        var serve = "serve --http-port=0 --nbd-port=0 --iscsi-port=0 ";
        Files.writeString(folder.resolve("file"), "text");
        run(serve + "--data-dir=DIR/file/data").failedWith(1, "Cannot write to the data folder");
        run(serve + "--data-dir=DIR/a;b").failedWith(1, "';'");
        run(serve + "--data-dir=DIR --disk-dir=DIR/none").failedWith(1, "--disk-dir");
        try (var unused = DataFolder.claim(folder)) {
            run(serve + "--data-dir=DIR").failedWith(1, "Another Hotblock");
        }
        run(serve + "--data-dir=DIR --license-key=DIR/file").failedWith(1, "holds no Ed25519 key");
    }

    @Test
    void mistakesInUseExitWithTwo() {
        run("serve --http-port=70000").failedWith(2, "not a port");
        run("serv").failedWith(2, "Did you mean");
        run("license").failedWith(2, "keygen");
    }

    @Test
    void exportsAdvertiseAHostThatCanBeReached() {
        assertThat(advertised()).isEqualTo("127.0.0.1");
        assertThat(advertised("--data-bind=127.0.0.2", "--data-bind=127.0.0.3")).isEqualTo("127.0.0.2");
        assertThat(advertised("--data-bind=0.0.0.0")).isNotBlank().isNotEqualTo("0.0.0.0");
        assertThat(advertised("--advertise-host=[::1]")).isEqualTo("::1");
        run("serve --data-dir=DIR --advertise-host=nbd://box").failedWith(1, "--advertise-host");
    }

    private static String advertised(String... flags) {
        return CommandLine.populateCommand(new ServeCommand(), flags).settings().advertiseHost();
    }

    @Test
    void aVendorMakesKeysAndIssuesALicence() throws IOException {
        assertThat(run("license keygen --private-key=DIR/key --public-key=DIR/pub")
                        .status())
                .isZero();
        assertThat(Files.getPosixFilePermissions(folder.resolve("key")))
                .isEqualTo(PosixFilePermissions.fromString("rw-------"));
        run("license keygen --private-key=DIR/key --public-key=DIR/other").failedWith(1, "exists already");
        run("license keygen --private-key=DIR/other --public-key=DIR/pub").failedWith(1, "exists already");
        assertThat(folder.resolve("other")).doesNotExist();

        try (var box = TestAppliance.start(TestAppliance.settings(folder, folder.resolve("pub")))) {
            var issue = "license issue --licensee=Example --serial="
                    + box.get("/license").ok().get("serial").asString();
            run(issue + " --private-key=DIR/pub").failedWith(1, "PRIVATE KEY");
            run(issue + "7 --private-key=DIR/key").failedWith(1, "not a serial");
            run(issue + " --private-key=DIR/key --expires=01/02/2999").failedWith(1, "2030-12-31");
            run(issue + " --private-key=DIR/key --expires=2001-01-01").failedWith(1, "in the past");
            var license =
                    run(issue + " --private-key=DIR/key --expires=2999-01-02").output();
            assertThat(box.put("/license", license).ok().get("state").asString())
                    .isEqualTo("licensed");
        }
    }

    @Test
    void resetPasswordPrintsItLast() {
        run("reset-password --data-dir=DIR/data").failedWith(1, "not the data folder");
        try (var unused = TestAppliance.start(folder)) {
            assertThat(run("reset-password --data-dir=DIR/data").output())
                    .matches(".* admin, which works now:\n\\w{24}\n");
            run("reset-password --data-dir=DIR/data ../admin").failedWith(1, "no user");
        }
    }
}
