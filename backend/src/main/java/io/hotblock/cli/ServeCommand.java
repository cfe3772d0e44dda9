package io.hotblock.cli;

import io.hotblock.access.user.AdminSecrets;
import io.hotblock.appliance.Appliance;
import io.hotblock.appliance.StopSignal;
import io.hotblock.appliance.Systemd;
import io.hotblock.cli.client.ConnectionOptions;
import io.hotblock.platform.problem.CommandFailure;
import io.hotblock.platform.settings.ServeSettings;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "serve",
        description = "Runs the appliance until SIGTERM or Ctrl-C. A port of 0 means any free one.",
        showDefaultValues = true,
        sortOptions = false)
final class ServeCommand implements Callable<Integer> {
    @Option(
            names = "--data-dir",
            paramLabel = "FOLDER",
            description = "Holds the configuration and the admin's secrets; made if missing. "
                    + "By default HOTBLOCK_DATA_DIR, or /var/lib/hotblock.")
    @Nullable
    Path dataDir;

    @Option(names = "--disk-dir", paramLabel = "FOLDER", description = "Lets the files below it be used as disks.")
    @Nullable
    Path diskDir;

    @Option(
            names = "--http-bind",
            paramLabel = "ADDRESS",
            defaultValue = "127.0.0.1",
            description = "Where the console and the REST API listen; with HTTPS, unless it is loopback.")
    InetAddress httpBind;

    @Option(
            names = "--data-bind",
            paramLabel = "ADDRESS",
            defaultValue = "127.0.0.1",
            description = "Where hosts connect; may be repeated.")
    List<InetAddress> dataBinds;

    @Option(
            names = "--advertise-host",
            paramLabel = "HOST",
            description = "The host in the URLs of exports. By default the first --data-bind, "
                    + "or this machine's name where that is a wildcard.")
    @Nullable
    String advertiseHost;

    @Option(
            names = "--http-port",
            paramLabel = "PORT",
            defaultValue = "8080",
            converter = PortNumber.class,
            description = "The port of the console and the REST API.")
    int httpPort;

    @Option(
            names = "--nbd-port",
            paramLabel = "PORT",
            defaultValue = "10809",
            converter = PortNumber.class,
            description = "The port of the NBD server.")
    int nbdPort;

    @Option(
            names = "--iscsi-port",
            paramLabel = "PORT",
            defaultValue = "3260",
            converter = PortNumber.class,
            description = "The port of the iSCSI target.")
    int iscsiPort;

    @Option(
            names = "--license-key",
            paramLabel = "FILE",
            description = "The public key that licences are checked with.")
    @Nullable
    Path licenseKey;

    @Option(
            names = "--tls-certificate",
            paramLabel = "FILE",
            description = "The certificate for HTTPS and for NBD over TLS, in PEM, with those of its issuers. "
                    + "By default a self-signed one is made in the data folder.")
    @Nullable
    Path tlsCertificate;

    @Option(
            names = "--tls-key",
            paramLabel = "FILE",
            description = "Its private key, in PEM and not encrypted, unless the certificate's file holds that too.")
    @Nullable
    Path tlsKey;

    @Override
    public Integer call() throws InterruptedException {
        try (var stop = StopSignal.install();
                var appliance = Appliance.start(settings(), Clock.systemUTC())) {
            introduce(appliance);
            Systemd.reportReady();
            stop.await();
        }
        return 0;
    }

    private static void introduce(Appliance appliance) {
        var passwordFile = appliance.bean(AdminSecrets.class).passwordFile();
        var advice = Files.exists(passwordFile)
                ? "sign in as %s with the password in %s".formatted(AdminSecrets.USER, passwordFile)
                : "\"hotblock reset-password\" replaces a lost password";
        LoggerFactory.getLogger(ServeCommand.class).info("The console is at {}/ ({})", appliance.url(), advice);
    }

    ServeSettings settings() {
        if (tlsKey != null && tlsCertificate == null) {
            throw new CommandFailure("--tls-key needs --tls-certificate.");
        }
        return new ServeSettings(
                dataDirOf(dataDir),
                diskDir == null ? null : absolute(diskDir),
                httpBind.getHostAddress(),
                dataBinds.stream().distinct().toList(),
                advertisedHost(),
                httpPort,
                nbdPort,
                iscsiPort,
                licenseKey == null ? null : absolute(licenseKey),
                tlsCertificate == null ? null : absolute(tlsCertificate),
                tlsKey == null ? null : absolute(tlsKey));
    }

    /** The same folder as the commands that talk to the appliance take. */
    static Path dataDirOf(@Nullable Path flag) {
        return flag == null ? new ConnectionOptions().dataDir() : absolute(flag);
    }

    private static Path absolute(Path path) {
        return path.toAbsolutePath().normalize();
    }

    private String advertisedHost() {
        if (advertiseHost != null) {
            var host = advertiseHost.strip().replaceAll("^\\[(.*)]$", "$1");
            if (!host.matches("[\\w.-]{1,253}|[\\p{XDigit}.]*(:[\\p{XDigit}.]*){2,7}")) {
                throw new CommandFailure("--advertise-host takes a host name or an address, with no scheme or port.");
            }
            return host;
        }
        if (!dataBinds.get(0).isAnyLocalAddress()) {
            return dataBinds.get(0).getHostAddress();
        }
        try {
            // Asking the kernel, unlike InetAddress, needs no name service.
            return Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
        } catch (IOException e) {
            throw CommandFailure.cannot("learn this machine's name, so give --advertise-host", e);
        }
    }
}
