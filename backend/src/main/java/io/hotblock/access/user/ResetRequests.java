package io.hotblock.access.user;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import io.hotblock.access.audit.AuditLog;
import io.hotblock.platform.settings.ServeSettings;
import jakarta.annotation.PreDestroy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.stereotype.Component;

/**
 * Carries out what {@link PasswordReset} leaves in the data folder: before the first request is served, and then every
 * second. A request is deleted when it is done, and renamed when it is refused.
 */
@Component
class ResetRequests implements SmartInitializingSingleton {
    static final String ASKED = "password-reset.";
    static final String REFUSED = "password-refused.";

    private static final Logger log = LoggerFactory.getLogger(ResetRequests.class);

    private final Accounts accounts;
    private final Tokens tokens;
    private final AuditLog audit;
    private final Path dataDir;
    private final ScheduledExecutorService timer =
            Executors.newSingleThreadScheduledExecutor(task -> new Thread(task, "password-resets"));
    private boolean failing;

    ResetRequests(Accounts accounts, Tokens tokens, AuditLog audit, ServeSettings settings) {
        this.audit = audit;
        this.accounts = accounts;
        this.tokens = tokens;
        dataDir = settings.dataDir();
    }

    @Override
    public void afterSingletonsInstantiated() {
        applyAll();
        var unused = timer.scheduleWithFixedDelay(this::applyAll, 1, 1, TimeUnit.SECONDS);
    }

    @PreDestroy
    void stop() throws InterruptedException {
        timer.shutdown();
        timer.awaitTermination(10, TimeUnit.SECONDS);
    }

    private void applyAll() {
        try (var requests = Files.newDirectoryStream(
                dataDir, file -> file.getFileName().toString().startsWith(ASKED))) {
            for (var request : requests) {
                apply(request);
            }
            failing = false;
        } catch (IOException | RuntimeException e) {
            if (!failing) {
                log.warn("Cannot carry out the password resets in {}: {}", dataDir, e.toString());
            }
            failing = true;
        }
    }

    private void apply(Path request) throws IOException {
        var name = request.getFileName().toString().substring(ASKED.length());
        var hash = Files.readString(request, ISO_8859_1);
        if (!Passwords.isHash(hash) || accounts.find(name).isEmpty()) {
            Files.move(request, request.resolveSibling(REFUSED + name), ATOMIC_MOVE);
            return;
        }
        tokens.revokeAfterReset(accounts.change(name, null, hash).name(), null);
        Files.delete(request);
        audit.note("Reset a password", "That of \"%s\", for the command hotblock reset-password.".formatted(name));
        log.info("The password of {} was reset from the command line", name);
    }
}
