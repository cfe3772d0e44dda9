package io.hotblock.access.user;

import io.hotblock.platform.problem.CommandFailure;
import io.hotblock.platform.settings.ServeSettings;
import io.hotblock.platform.store.DurableFiles;
import jakarta.annotation.PostConstruct;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/**
 * The files admin.password and admin.token. The first start makes them, with the user {@code admin}. Each is deleted
 * when its secret stops working. A later start replaces a token that is gone, for as long as that user exists.
 */
@Component
public class AdminSecrets {
    public static final String USER = "admin";

    private static final Logger log = LoggerFactory.getLogger(AdminSecrets.class);

    private final Accounts accounts;
    private final Tokens tokens;
    private final Path tokenFile;
    private final Path passwordFile;

    AdminSecrets(Accounts accounts, Tokens tokens, ServeSettings settings) {
        this.accounts = accounts;
        this.tokens = tokens;
        tokenFile = settings.dataDir().resolve("admin.token");
        passwordFile = settings.dataDir().resolve("admin.password");
    }

    /** Exists until the first password is changed. */
    public Path passwordFile() {
        return passwordFile;
    }

    /** In each step, what marks it as done comes last, so that a kill in between only has it repeated. */
    @PostConstruct
    void ensure() {
        try {
            if (accounts.all().isEmpty()) {
                var password = Passwords.random();
                DurableFiles.writeSecret(passwordFile, password + "\n");
                accounts.create(USER, Role.ADMIN, Passwords.hash(password));
            }
            if (tokens.find(Tokens.FILE_TOKEN_ID).isEmpty()) {
                Files.deleteIfExists(tokenFile);
            }
            var admin = accounts.find(USER);
            if (admin.isPresent() && !Files.exists(tokenFile)) {
                var secret = Tokens.newSecret();
                tokens.replaceFileToken(admin.get().name(), secret);
                DurableFiles.writeSecret(tokenFile, secret + "\n");
                log.info("Wrote a new API token to {}", tokenFile);
            }
        } catch (IOException e) {
            throw CommandFailure.cannot("write the admin's secrets to " + tokenFile.getParent(), e);
        }
    }

    @EventListener
    void on(Accounts.PasswordChanged changed) {
        if (changed.name().equalsIgnoreCase(USER)) {
            discard(passwordFile);
        }
    }

    @EventListener
    void on(Accounts.Deleted deleted) {
        if (deleted.name().equalsIgnoreCase(USER)) {
            discard(passwordFile);
        }
    }

    @EventListener
    void on(Tokens.Revoked revoked) {
        if (revoked.id().equals(Tokens.FILE_TOKEN_ID)) {
            discard(tokenFile);
        }
    }

    private static void discard(Path file) {
        try {
            Files.deleteIfExists(file);
        } catch (IOException e) {
            log.warn("Cannot delete {}, whose secret no longer works: {}", file, e.toString());
        }
    }
}
