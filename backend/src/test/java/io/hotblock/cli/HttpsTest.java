package io.hotblock.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.appliance.Appliance;
import io.hotblock.appliance.ListenPorts;
import io.hotblock.cli.client.Exit;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

/** The appliance listens on the wildcard address, and is reached on loopback only. */
class HttpsTest {
    private final int port = ListenPorts.free();

    @TempDir
    Path folder;

    private Appliance serve(String... more) {
        List<String> flags = new ArrayList<>(List.of(
                "--data-dir=" + folder,
                "--http-bind=0.0.0.0",
                "--http-port=" + port,
                "--nbd-port=0",
                "--iscsi-port=0"));
        flags.addAll(List.of(more));
        return Appliance.start(
                CommandLine.populateCommand(new ServeCommand(), flags.toArray(String[]::new))
                        .settings(),
                Clock.systemUTC());
    }

    /** As from another machine, which has no data folder. */
    private Run remotely(String url, String more) {
        return Run.of("license show --url=%s:%d --data-dir=%s --token-file=%s%s"
                .formatted(url, port, folder.resolve("none"), folder.resolve("admin.token"), more));
    }

    private String openssl(String input, String line) throws Exception {
        Process process = new ProcessBuilder(("openssl " + line).split(" "))
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .start();
        try (var in = process.getOutputStream()) {
            in.write(input.getBytes(StandardCharsets.US_ASCII));
        }
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        process.waitFor();
        return output;
    }

    @Test
    void beyondLoopbackItServesHttpsWithItsOwnCertificate() throws Exception {
        try (var unused = serve()) {
            assertThat(Files.readString(folder.resolve("url"))).isEqualTo("https://127.0.0.1:" + port + "\n");
            Run.of("license show --data-dir=" + folder).prints("Serial");
            remotely("https://localhost", " --ca-file=" + folder.resolve("tls-certificate.pem"))
                    .prints("Serial");
            remotely("https://localhost", "").exits(Exit.UNREACHABLE, "not trusted", "--ca-file");
            remotely("http://localhost", "").exits(Exit.UNREACHABLE, "Use https://");

            String request = "GET /api/v1/session HTTP/1.0\r\n\r\n";
            assertThat(openssl(
                            request,
                            "s_client -quiet -verify_return_error -verify_ip 127.0.0.1 -CAfile tls-certificate.pem 127.0.0.1:"
                                    + port))
                    .containsPattern("Set-Cookie: .*; Secure");
            try (var plain = new Socket(InetAddress.getLoopbackAddress(), port)) {
                plain.getOutputStream().write(request.getBytes(StandardCharsets.US_ASCII));
                assertThat(new String(plain.getInputStream().readAllBytes(), StandardCharsets.US_ASCII))
                        .startsWith("HTTP/1.1 400")
                        .contains("https://");
            }
        }
    }

    @Test
    void aGivenCertificateNeedNotNameLoopbackForLocalCommands() throws Exception {
        String make =
                "req -x509 -newkey rsa:2048 -nodes -subj /CN=store.example -addext subjectAltName=DNS:store.example";
        openssl("", make + " -keyout own.key -out own.crt");
        openssl("", make + " -keyout other.key -out other.crt");
        try (var unused =
                serve("--tls-certificate=" + folder.resolve("own.crt"), "--tls-key=" + folder.resolve("own.key"))) {
            Run.of("license show --data-dir=" + folder).prints("Serial");
            remotely("https://127.0.0.1", " --ca-file=" + folder.resolve("own.crt"))
                    .exits(Exit.UNREACHABLE, "not trusted");
            Files.write(folder.resolve("https-certificate.pem"), Files.readAllBytes(folder.resolve("other.crt")));
            Run.of("license show --data-dir=" + folder).exits(Exit.UNREACHABLE, "not the one in the data folder");
        }
    }
}
