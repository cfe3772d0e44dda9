package io.hotblock.access.tls;

import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.problem.CommandFailure;
import io.hotblock.platform.settings.ServeSettings;
import io.hotblock.platform.store.FolderHealth;
import io.hotblock.platform.store.FolderHealth.Fault;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/**
 * What the appliance proves itself with. The admin's files are checked at the start. A self-signed certificate waits
 * until it is first needed, so the methods here may block: no event loop calls them.
 */
@Component
public class ApplianceCertificate {
    private final ServeSettings settings;
    private final Clock clock;
    private final FolderHealth folder;
    private volatile @Nullable KeyAndCertificate loaded;
    private @Nullable SSLContext context;

    ApplianceCertificate(ServeSettings settings, Clock clock, FolderHealth folder) {
        this.settings = settings;
        this.clock = clock;
        this.folder = folder;
        Path file = settings.tlsCertificate();
        if (file != null) {
            loaded = PemFiles.read(file, Objects.requireNonNullElse(settings.tlsKey(), file));
            Instant expires = loaded.certificate().getNotAfter().toInstant();
            // No reason to refuse the start, which would take the disks from hosts without TLS too.
            if (expires.isBefore(clock.instant())) {
                LoggerFactory.getLogger(ApplianceCertificate.class)
                        .warn("The TLS certificate {} expired at {}: hosts will refuse it", file, expires);
            }
        }
    }

    /** For servers that ask their clients for no certificate. */
    public synchronized SSLContext serverContext() {
        if (context == null) {
            context = keyAndCertificate().serverContext();
        }
        return context;
    }

    /** The certificate, followed by those of its issuers. */
    public String pem() {
        return keyAndCertificate().chain().stream().map(PemFiles::text).collect(Collectors.joining());
    }

    /** Empty while a self-signed certificate has not been needed. */
    public Optional<Instant> expires() {
        return Optional.ofNullable(loaded)
                .map(known -> known.certificate().getNotAfter().toInstant());
    }

    /** Hosts that trust it can then log in whatever becomes of the data folder. */
    @EventListener(ApplicationReadyEvent.class)
    void loadIfMade() {
        if (new SelfSigned(settings).isMade()) {
            BackgroundTasks.daemons("certificate-").newThread(this::loadOrWarn).start();
        }
    }

    private void loadOrWarn() {
        try {
            keyAndCertificate();
        } catch (CommandFailure e) {
            LoggerFactory.getLogger(ApplianceCertificate.class).warn("Hosts cannot use TLS: {}", e.getMessage());
        }
    }

    KeyAndCertificate keyAndCertificate() {
        if (loaded == null) {
            folder.fault().filter(fault -> fault.kind() == Fault.Kind.HUNG).ifPresent(fault -> {
                throw new CommandFailure(fault.message());
            });
        }
        return loadOrMake();
    }

    private synchronized KeyAndCertificate loadOrMake() {
        if (loaded == null) {
            loaded = new SelfSigned(settings).loadOrMake(clock.instant());
        }
        return loaded;
    }
}
