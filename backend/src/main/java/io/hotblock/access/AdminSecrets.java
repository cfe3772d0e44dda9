package io.hotblock.access;

import io.hotblock.problem.CommandFailure;
import io.hotblock.settings.ServeSettings;
import io.hotblock.store.DurableFiles;
import jakarta.annotation.PostConstruct;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Clock;
import java.util.HexFormat;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.security.crypto.bcrypt.BCryptPasswordEncoder;
import org.springframework.stereotype.Component;

/**
 * Makes the user {@code admin} and its token at the first start. A start that finds admin.token gone replaces that
 * token, which is the way back in after losing or leaking it.
 */
@Component
class AdminSecrets {
    private static final Logger log = LoggerFactory.getLogger(AdminSecrets.class);
    private static final Tokens.Holder ADMIN = new Tokens.Holder("admin", "admin");
    private static final UUID TOKEN_ID = new UUID(0, 1);
    private static final SecureRandom RANDOM = new SecureRandom();

    private final JdbcClient jdbc;
    private final Tokens tokens;
    private final Clock clock;
    private final Path tokenFile;
    private final Path passwordFile;

    AdminSecrets(JdbcClient jdbc, Tokens tokens, Clock clock, ServeSettings settings) {
        this.jdbc = jdbc;
        this.tokens = tokens;
        this.clock = clock;
        tokenFile = settings.dataDir().resolve("admin.token");
        passwordFile = settings.dataDir().resolve("admin.password");
    }

    /** In each step, what marks it as done comes last, so that a kill in between only has it repeated. */
    @PostConstruct
    void ensure() {
        try {
            if (jdbc.sql("select count(*) from account").query(Integer.class).single() == 0) {
                Files.deleteIfExists(tokenFile);
                createAdmin();
            }
            if (!Files.exists(tokenFile)) {
                var secret = "hb_" + randomHex(32);
                tokens.put(TOKEN_ID, "admin.token", ADMIN, secret);
                DurableFiles.writeSecret(tokenFile, secret + "\n");
                log.info("Wrote a new API token to {}", tokenFile);
            }
        } catch (IOException e) {
            throw CommandFailure.cannot("write the admin's secrets to " + tokenFile.getParent(), e);
        }
    }

    private void createAdmin() throws IOException {
        var password = randomHex(12);
        DurableFiles.writeSecret(passwordFile, password + "\n");
        // The prefix is how Spring Security tells algorithms apart.
        var hash = "{bcrypt}" + new BCryptPasswordEncoder().encode(password);
        jdbc.sql("insert into account (name, role, password_hash, created) values (?, ?, ?, ?)")
                .params(ADMIN.account(), ADMIN.role(), hash, clock.instant())
                .update();
    }

    private static String randomHex(int bytes) {
        var random = new byte[bytes];
        RANDOM.nextBytes(random);
        return HexFormat.of().formatHex(random);
    }
}
