package io.hotblock.access.user;

import io.hotblock.platform.settings.NameRules;
import io.hotblock.web.credentials.Secrets;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Pattern;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/** Revoked tokens and deleted users, so that a restore brings none back. Record one in the transaction that ends it. */
@Component
class Revocations {
    /** For each user, so that nobody can push out those of another. */
    private static final int KEPT_PER_USER = 10_000;

    private final JdbcClient jdbc;

    /** A token, by its owner and the hash of its secret. */
    record Revoked(
            @NotNull @Pattern(regexp = NameRules.PATTERN) String owner,

            @NotNull @Pattern(regexp = Secrets.SHA256_PATTERN)
            String sha256) {}

    Revocations(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    void addToken(Revoked token) {
        jdbc.sql("merge into revocation (sha256, owner) key (sha256) values (?, ?)")
                .params(HexFormat.of().parseHex(token.sha256()), token.owner())
                .update();
    }

    /** Call it once after adding any number. */
    void trim(String owner) {
        jdbc.sql("delete from revocation where owner = ? and arrival <= (select arrival from revocation"
                        + " where owner = ? order by arrival desc offset ? rows fetch next row only)")
                .params(owner, owner, KEPT_PER_USER)
                .update();
    }

    boolean hasToken(String sha256) {
        return has(HexFormat.of().parseHex(sha256));
    }

    List<Revoked> newestTokens(int limit) {
        return jdbc.sql(
                        "select * from revocation where owner is not null order by arrival desc fetch first ? rows only")
                .param(limit)
                .query((row, index) ->
                        new Revoked(row.getString("owner"), HexFormat.of().formatHex(row.getBytes("sha256"))))
                .list();
    }

    void addUser(String name) {
        jdbc.sql("merge into revocation (sha256) key (sha256) values (?)")
                .param(hashOfUser(name))
                .update();
    }

    boolean hasUser(String name) {
        return has(hashOfUser(name));
    }

    private boolean has(byte[] sha256) {
        return jdbc.sql("select count(*) > 0 from revocation where sha256 = ?")
                .param(sha256)
                .query(Boolean.class)
                .single();
    }

    private static byte[] hashOfUser(String name) {
        return Secrets.sha256("user " + name.toLowerCase(Locale.ROOT));
    }
}
