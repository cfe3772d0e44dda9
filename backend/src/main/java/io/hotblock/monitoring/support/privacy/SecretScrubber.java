package io.hotblock.monitoring.support.privacy;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * The second line of defence. No collector asks for a secret, but a log or an error's text may quote one. So those
 * that can be learnt are struck out, and so is whatever has the form of one.
 */
public final class SecretScrubber {
    private static final String REMOVED = "[removed]";

    /** A shorter one is in ordinary words, and striking those out would spell it. */
    private static final int MIN_CHARS = 4;

    private static final Pattern SECRET_NAME =
            Pattern.compile("(?i).*(secret|passw|token|credential|_key|_opts|_options).*");

    /** Group 1 stays. */
    private static final List<Pattern> FORMS = List.of(
            Pattern.compile("()-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[A-Za-z0-9+/=\\s]*+"),
            Pattern.compile("()hb_[0-9a-f]{16,}"),
            Pattern.compile("()\\$2[aby]\\$\\d\\d\\$[./A-Za-z0-9]{53}"),
            // A Ceph key.
            Pattern.compile("()AQ[A-Za-z0-9+/]{36}=="),
            Pattern.compile("(://)[^\\s/@\"]{1,500}+(?=@)"),
            Pattern.compile("(https?://[^\\s/\"]{1,500}+/)[^\\s\"]++"),
            Pattern.compile("(Bearer )[\\w.~+/=-]{16,}+"),
            Pattern.compile("(?i)((?:secret|password|passwd|token)\"?(?:=|\": ?))(?:\"[^\"\\n]*+\"|[^\\s,;]++)"),
            // H2 quotes whole rows in some of its errors.
            Pattern.compile("(JdbcSQL(?:IntegrityConstraintViolation|Data)Exception: |SQL \\[)[^\\n]++"));

    private final Set<String> known = new ConcurrentSkipListSet<>(
            Comparator.comparingInt(String::length).reversed().thenComparing(Comparator.naturalOrder()));

    private final Set<String> servers = new ConcurrentSkipListSet<>();

    public void learnFromFiles(Path dataDir) throws IOException {
        System.getenv().forEach(this::addIfNamedSo);
        System.getProperties().forEach((name, value) -> addIfNamedSo(name.toString(), value.toString()));
        for (String file : List.of("admin.token", "admin.password")) {
            try {
                add(Files.readString(dataDir.resolve(file)).strip());
            } catch (NoSuchFileException revoked) {
                // It is deleted when its secret stops working.
            }
        }
    }

    public void learnFromStore(Callable<Connection> store) throws Exception {
        try (Connection connection = store.call()) {
            texts(connection, "select password_hash from account").forEach(this::add);
            texts(connection, "select chap_secret from export union select mutual_chap_secret from export")
                    .forEach(this::add);
            for (String channels : texts(connection, "select settings from alert_channels")) {
                JsonNode settings = JsonMapper.shared().readTree(channels);
                servers.addAll(settings.findValuesAsString("host"));
                settings.findValuesAsString("url").forEach(url -> servers.add(url.replaceAll("^\\w+://|[:/?].*", "")));
                for (String field : List.of("password", "secret", "url")) {
                    settings.findValues(field).forEach(value -> {
                        add(value.asString(""));
                        // A server's answer may quote the path alone.
                        add(value.asString("").replaceFirst("^https?://[^/?]*(?=.{8})", ""));
                    });
                }
            }
            for (String settings : texts(connection, "select settings from peer")) {
                JsonNode peer = JsonMapper.shared().readTree(settings);
                add(peer.path("token").asString());
                servers.add(URI.create(peer.path("url").asString()).getHost());
            }
        }
    }

    /** Those that alerts and replicas go to. A URL or an error may name one, so a mask must know them. */
    public Set<String> servers() {
        return Set.copyOf(servers);
    }

    public String scrub(String text) {
        String scrubbed = text;
        for (String secret : known) {
            scrubbed = scrubbed.replace(secret, REMOVED);
        }
        for (Pattern form : FORMS) {
            scrubbed = form.matcher(scrubbed).replaceAll("$1" + REMOVED);
        }
        return scrubbed;
    }

    void add(String secret) {
        if (secret.length() >= MIN_CHARS) {
            known.add(secret);
        }
    }

    private void addIfNamedSo(String name, String value) {
        if (SECRET_NAME.matcher(name).matches() && value.length() >= 2 * MIN_CHARS) {
            add(value);
        }
    }

    private static List<String> texts(Connection connection, String query) throws SQLException {
        List<String> texts = new ArrayList<>();
        try (var statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(query)) {
            while (rows.next()) {
                if (rows.getString(1) != null) {
                    texts.add(rows.getString(1));
                }
            }
        }
        return texts;
    }
}
