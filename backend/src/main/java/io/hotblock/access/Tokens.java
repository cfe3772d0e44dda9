package io.hotblock.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Clock;
import java.util.Optional;
import java.util.UUID;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/** API tokens. The store holds only their hashes. */
@Component
class Tokens {
    private final JdbcClient jdbc;
    private final Clock clock;

    record Holder(String account, String role) {}

    Tokens(JdbcClient jdbc, Clock clock) {
        this.jdbc = jdbc;
        this.clock = clock;
    }

    Optional<Holder> holderOf(String secret) {
        return jdbc.sql("select account, role from api_token"
                        + " where secret_sha256 = ? and (expires is null or expires > ?)")
                .params(sha256(secret), clock.instant())
                .query(Holder.class)
                .optional();
    }

    /** Makes a token that never expires, or gives the one with this id a new secret. */
    void put(UUID id, String name, Holder holder, String secret) {
        jdbc.sql("merge into api_token (id, name, account, role, secret_sha256, created, expires)"
                        + " values (?, ?, ?, ?, ?, ?, null)")
                .params(id, name, holder.account(), holder.role(), sha256(secret), clock.instant())
                .update();
    }

    private static byte[] sha256(String secret) {
        try {
            return MessageDigest.getInstance("SHA-256").digest(secret.getBytes(UTF_8));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every Java has SHA-256", e);
        }
    }
}
