package io.hotblock.platform.settings;

import io.hotblock.platform.store.DurableFiles;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The files in which a running appliance tells this machine's commands where it listens, and with what certificate. */
public record LocalAddress(Path dataDir) {
    /** {@code certificate} is in PEM, and null for plain HTTP. */
    public void publish(URI url, @Nullable String certificate) throws IOException {
        if (certificate == null) {
            Files.deleteIfExists(certificateFile());
        } else {
            DurableFiles.writeSecret(certificateFile(), certificate);
        }
        DurableFiles.writeSecret(urlFile(), url + "\n");
    }

    /** Whoever takes the port next must not be sent the admin's token. */
    public void withdraw() throws IOException {
        Files.deleteIfExists(urlFile());
    }

    /** Empty while no appliance runs on the folder. */
    public Optional<String> url() throws IOException {
        try {
            return Optional.of(Files.readString(urlFile()).strip());
        } catch (NoSuchFileException e) {
            return Optional.empty();
        }
    }

    public Path certificateFile() {
        return dataDir.resolve("https-certificate.pem");
    }

    public Path tokenFile() {
        return dataDir.resolve("admin.token");
    }

    public Path urlFile() {
        return dataDir.resolve("url");
    }
}
