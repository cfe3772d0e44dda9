package io.hotblock.web.idempotency;

import io.hotblock.platform.problem.Refusal;
import java.security.MessageDigest;
import java.time.Clock;
import java.time.Duration;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Optional;
import java.util.Set;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * The keys that have been used. One is durable before its request runs, and its reply before that is sent. So a key
 * without a reply belongs to a request that is running, or that a crash cut off.
 */
@Component
class IdempotencyKeys {
    static final Duration LIFETIME = Duration.ofHours(24);
    static final int MAX_PER_USER = 1000;

    private static final int MAX_BYTES_PER_USER = 4 << 20;

    private final JdbcClient jdbc;
    private final TransactionTemplate transaction;
    private final Clock clock;
    private final Set<String> running = new HashSet<>();

    IdempotencyKeys(JdbcClient jdbc, TransactionTemplate transaction, Clock clock) {
        this.jdbc = jdbc;
        this.transaction = transaction;
        this.clock = clock;
    }

    /** The earlier reply, or else nothing: the caller then runs the request, and must {@link #release} the key. */
    synchronized Optional<StoredReply> claim(String user, KeySecrets key, byte[] fingerprint) {
        boolean isRunning = running.contains(nameOf(key));
        Optional<StoredReply> earlier = jdbc.sql(
                        "select fingerprint, reply from idempotency_key where id = ? and created > ?")
                .params(key.id(), clock.instant().minus(LIFETIME))
                .query((row, number) -> {
                    if (!MessageDigest.isEqual(fingerprint, row.getBytes("fingerprint"))) {
                        throw reused();
                    }
                    byte[] reply = row.getBytes("reply");
                    if (reply == null) {
                        throw isRunning ? inProgress() : cutOff();
                    }
                    return StoredReply.from(key.unseal(reply));
                })
                .optional();
        if (earlier.isPresent()) {
            return earlier;
        } else if (isRunning) {
            throw inProgress();
        }
        transaction.executeWithoutResult(status -> {
            makeRoom(user);
            jdbc.sql("insert into idempotency_key (id, caller, created, fingerprint) values (?, ?, ?, ?)")
                    .params(key.id(), user, clock.instant(), fingerprint)
                    .update();
        });
        running.add(nameOf(key));
        return Optional.empty();
    }

    void keep(KeySecrets key, StoredReply reply) {
        jdbc.sql("update idempotency_key set reply = ? where id = ?")
                .params(key.seal(reply.toBytes()), key.id())
                .update();
    }

    /** For a request that changed nothing, and so may be tried again. */
    void forget(KeySecrets key) {
        jdbc.sql("delete from idempotency_key where id = ?").param(key.id()).update();
    }

    synchronized void release(KeySecrets key) {
        running.remove(nameOf(key));
    }

    private void makeRoom(String user) {
        jdbc.sql("delete from idempotency_key where created <= ?")
                .param(clock.instant().minus(LIFETIME))
                .update();
        long count = 0;
        long bytes = 0;
        var newestFirst = jdbc.sql(
                        "select arrival, octet_length(reply) from idempotency_key where caller = ? order by arrival desc")
                .param(user)
                .query()
                .rowSet();
        while (newestFirst.next()) {
            bytes += newestFirst.getLong(2);
            if (++count >= MAX_PER_USER || bytes > MAX_BYTES_PER_USER) {
                jdbc.sql("delete from idempotency_key where caller = ? and arrival <= ?")
                        .params(user, newestFirst.getLong(1))
                        .update();
                return;
            }
        }
    }

    private static String nameOf(KeySecrets key) {
        return HexFormat.of().formatHex(key.id());
    }

    private static Refusal reused() {
        return new Refusal(
                HttpStatus.UNPROCESSABLE_CONTENT,
                "idempotency-key-reused",
                "This Idempotency-Key was used for another method, URL or body. Give each request a key of its own.");
    }

    private static Refusal inProgress() {
        return Refusal.conflict(
                "request-in-progress",
                "The first request with this Idempotency-Key is still running. Send it again shortly for its reply.");
    }

    private static Refusal cutOff() {
        return Refusal.conflict(
                "outcome-unknown",
                "The first request with this Idempotency-Key was cut off, and may or may not have taken effect. "
                        + "Check that, and if need be ask again with a new key.");
    }
}
