package io.hotblock.cli.client;

import io.hotblock.platform.problem.CommandFailure;
import io.hotblock.platform.settings.LocalAddress;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Which appliance a command talks to, and as whom. A command takes these flags as a {@code @Mixin}. */
public class ConnectionOptions {
    private static final String DEFAULT_DATA_DIR = "/var/lib/hotblock";
    private static final int LAST = 100;

    @Option(
            names = "--data-dir",
            paramLabel = "FOLDER",
            order = LAST,
            description = "The data folder of the appliance on this machine; else HOTBLOCK_DATA_DIR, or "
                    + DEFAULT_DATA_DIR + ".")
    @Nullable
    Path dataDir;

    @Option(
            names = "--url",
            paramLabel = "URL",
            order = LAST + 1,
            description = "Another appliance, such as https://store1:8080; else HOTBLOCK_URL.")
    @Nullable
    String url;

    @Option(
            names = "--token-file",
            paramLabel = "FILE",
            order = LAST + 2,
            description = "Holds an API token; else HOTBLOCK_TOKEN, or the data folder's admin.token.")
    @Nullable
    Path tokenFile;

    @Option(
            names = "--ca-file",
            paramLabel = "FILE",
            order = LAST + 3,
            description = "The certificates to trust, in PEM; else HOTBLOCK_CA_FILE.")
    @Nullable
    Path caFile;

    @Option(
            names = "--timeout",
            paramLabel = "SECONDS",
            order = LAST + 4,
            description = "How long to wait for each reply; 120 by default. It does not limit jobs.")
    int timeoutSeconds = 120;

    /** The admin's client for the appliance that runs on {@code dataDir}, whatever the environment says. */
    public static ApiClient toLocal(Path dataDir) {
        var local = new LocalAddress(dataDir);
        URI url = urlOf(local);
        return new ApiClient(url, adminToken(local, url), trust(local, url, null), Duration.ofMinutes(2));
    }

    public Path dataDir() {
        return Optional.ofNullable(dataDir)
                .or(() -> variable("HOTBLOCK_DATA_DIR").map(Path::of))
                .orElse(Path.of(DEFAULT_DATA_DIR))
                .toAbsolutePath()
                .normalize();
    }

    /** Whether the appliance was named by its URL, and so may be on another machine. */
    public boolean hasUrl() {
        return givenUrl().isPresent();
    }

    /**
     * Sends nothing yet.
     *
     * @throws ApiFailure with {@link Exit#UNREACHABLE} if there is no URL, and no appliance runs on the data folder
     */
    public ApiClient open() {
        if (timeoutSeconds < 1) {
            throw new ApiFailure(Exit.MISUSED, "--timeout must be at least 1.");
        }
        var local = new LocalAddress(dataDir());
        URI target = givenUrl().map(ConnectionOptions::parse).orElseGet(() -> urlOf(local));
        String token = Optional.ofNullable(tokenFile)
                .map(file -> UserFiles.secret(file, "token"))
                .or(() -> variable("HOTBLOCK_TOKEN"))
                .orElseGet(() -> adminToken(local, target));
        if (!token.matches("[!-~]+")) {
            throw new ApiFailure(Exit.MISUSED, "That is no API token: it holds blanks or other than ASCII.");
        }
        Path authorities = Optional.ofNullable(caFile)
                .or(() -> variable("HOTBLOCK_CA_FILE").map(Path::of))
                .orElse(null);
        return new ApiClient(target, token, trust(local, target, authorities), Duration.ofSeconds(timeoutSeconds));
    }

    /** A flag outranks a variable, so {@code --data-dir} is not overruled by a forgotten HOTBLOCK_URL. */
    private Optional<String> givenUrl() {
        return url != null || dataDir != null ? Optional.ofNullable(url) : variable("HOTBLOCK_URL");
    }

    private static Optional<String> variable(String name) {
        return Optional.ofNullable(System.getenv(name)).map(String::strip).filter(value -> !value.isEmpty());
    }

    private static Optional<String> published(LocalAddress local) {
        try {
            return local.url();
        } catch (IOException e) {
            throw new ApiFailure(
                    Exit.NOT_ALLOWED,
                    CommandFailure.cannot("read " + local.urlFile(), e).getMessage()
                            + " Use sudo, or give --url and --token-file.");
        }
    }

    private static boolean isAt(LocalAddress local, URI url) {
        return Files.isReadable(local.urlFile()) && published(local).equals(Optional.of(url.toString()));
    }

    private static URI urlOf(LocalAddress local) {
        return parse(published(local)
                .orElseThrow(() -> new ApiFailure(
                        Exit.UNREACHABLE,
                        "No Hotblock is running on the data folder %s. Start it, or give --data-dir or --url."
                                .formatted(local.dataDir()))));
    }

    private static String adminToken(LocalAddress local, URI url) {
        if (!isAt(local, url) || !Files.exists(local.tokenFile())) {
            throw new ApiFailure(
                    Exit.NOT_ALLOWED,
                    "Give a token for %s with --token-file or HOTBLOCK_TOKEN. An admin.token goes only to the URL in its own data folder."
                            .formatted(url));
        }
        return UserFiles.secret(local.tokenFile(), "token");
    }

    private static SSLContext trust(LocalAddress local, URI url, @Nullable Path authorities) {
        if (url.getScheme().equals("http")) {
            return ServerTrust.nothing();
        } else if (authorities != null) {
            return ServerTrust.authorities(authorities);
        } else if (isAt(local, url)) {
            return ServerTrust.exactly(local.certificateFile());
        }
        return ServerTrust.systemAnd(local.certificateFile());
    }

    static URI parse(String text) {
        URI url;
        try {
            url = new URI(text.strip().replaceFirst("(/api/v1)?/*$", ""));
        } catch (URISyntaxException e) {
            throw notAUrl();
        }
        String scheme = String.valueOf(url.getScheme()).toLowerCase(Locale.ROOT);
        if (!scheme.matches("https?")
                || url.getHost() == null
                || url.getPort() > 0xFFFF
                || url.getUserInfo() != null
                || url.getQuery() != null
                || url.getFragment() != null) {
            throw notAUrl();
        }
        if (scheme.equals("http") && !url.getHost().matches("(?i)localhost|127(\\.\\d+){3}|\\[[0:]+:1]")) {
            throw new ApiFailure(Exit.MISUSED, "Plain HTTP would show the token to the network. Use an https:// URL.");
        }
        return URI.create(scheme + ":" + url.getRawSchemeSpecificPart());
    }

    private static ApiFailure notAUrl() {
        return new ApiFailure(Exit.MISUSED, "The URL must be like https://store1:8080, with no user or query.");
    }
}
