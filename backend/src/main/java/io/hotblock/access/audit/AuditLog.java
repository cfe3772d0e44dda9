package io.hotblock.access.audit;

import io.hotblock.access.audit.AuditEntry.Outcome;
import io.hotblock.platform.store.ConfigTables;
import io.hotblock.platform.store.WriteBehind;
import jakarta.annotation.PreDestroy;
import java.time.Clock;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessException;
import org.springframework.stereotype.Component;
import tools.jackson.databind.json.JsonMapper;

/** Who changed what. Adding never waits for the store or fails with it, and the newest entries are read from memory. */
@Component
public class AuditLog {
    static final int KEPT = 20_000;
    static final int MAX_TEXT = 2000;

    private static final Logger log = LoggerFactory.getLogger(AuditLog.class);
    private static final int IN_MEMORY = 1000;

    /** People paste a token where its id or its name belongs. */
    private static final Pattern TOKEN = Pattern.compile("hb_[\\w-]{30,}");

    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Cs}\\p{Zl}\\p{Zp}]");

    private final ConfigTables tables;
    private final Clock clock;
    private final WriteBehind writes;
    private final JsonMapper json = JsonMapper.shared();
    private final NavigableMap<Long, AuditEntry> recent = new TreeMap<>();
    private long lastId;

    /** Words, and phrases in quotes, that an entry must all hold, in any order and case. */
    record Search(List<String> terms) {
        static final Search ALL = new Search(List.of());

        private static final Pattern TERM = Pattern.compile("\"([^\"]+)\"|[^\\s\"]+", Pattern.UNICODE_CHARACTER_CLASS);

        static Search of(String text) {
            return new Search(TERM.matcher(text.toLowerCase(Locale.ROOT).replaceAll("[“”]", "\""))
                    .results()
                    .map(term -> term.group(1) == null ? term.group() : term.group(1))
                    .distinct()
                    .toList());
        }

        boolean matches(String lowerCase) {
            return terms.stream().allMatch(lowerCase::contains);
        }
    }

    AuditLog(ConfigTables tables, Clock clock) {
        this.tables = tables;
        this.clock = clock;
        writes = new WriteBehind("the audit log", tables);
        lastId = tables.read("select coalesce(max(id), 0) from audit")
                .query(Long.class)
                .single();
        tables.read("select content from audit where running")
                .query((row, unused) -> json.readValue(row.getString(1), AuditEntry.class))
                .list()
                .forEach(entry -> end(entry, Outcome.FAILED, "interrupted"));
        stored(Long.MAX_VALUE, Search.ALL, IN_MEMORY).forEach(entry -> recent.putIfAbsent(entry.id(), entry));
        forgetOldest();
    }

    /** Notes what was done without a request. The action is worded like a route's summary: "Take a spare". */
    public void note(String action, String summary) {
        add(AuditAction.ofAppliance(action, summary), Outcome.SUCCEEDED, null, null);
    }

    List<AuditEntry> newestBefore(long id, Search wanted, int limit) {
        List<AuditEntry> found = new ArrayList<>();
        long storedBefore;
        synchronized (this) {
            recent.headMap(id, false).descendingMap().values().stream()
                    .filter(entry -> wanted.matches(words(entry)))
                    .limit(limit)
                    .forEach(found::add);
            storedBefore = recent.size() < IN_MEMORY ? 0 : Math.min(id, recent.firstKey());
        }
        if (found.size() < limit && storedBefore > 1) {
            try {
                found.addAll(stored(storedBefore, wanted, limit - found.size()));
            } catch (DataAccessException e) {
                log.warn("Cannot read the older part of the audit log: {}", e.toString());
            }
        }
        return found;
    }

    synchronized AuditEntry add(AuditAction action, Outcome outcome, @Nullable String code, @Nullable UUID job) {
        var entry = new AuditEntry(
                ++lastId,
                clock.instant().truncatedTo(ChronoUnit.MILLIS),
                plain(action.user()),
                plain(action.token()),
                plain(action.address()),
                plain(action.action()),
                plain(action.request()),
                plain(action.summary()),
                outcome,
                code,
                job);
        save(entry);
        long lastToGo = lastId - KEPT;
        writes.put(
                "retention",
                jdbc -> jdbc.sql("delete from audit where id <= ?")
                        .param(lastToGo)
                        .update());
        return entry;
    }

    final synchronized void end(AuditEntry running, Outcome outcome, @Nullable String code) {
        save(running.ended(outcome, code));
    }

    @PreDestroy
    void close() {
        writes.close();
    }

    private void save(AuditEntry entry) {
        recent.put(entry.id(), entry);
        forgetOldest();
        writes.put(
                entry.id(),
                jdbc -> jdbc.sql("merge into audit key (id) values (?, ?, ?, ?)")
                        .params(
                                entry.id(),
                                entry.outcome() == Outcome.RUNNING,
                                words(entry),
                                json.writeValueAsString(entry))
                        .update());
    }

    private void forgetOldest() {
        while (recent.size() > IN_MEMORY) {
            recent.pollFirstEntry();
        }
    }

    private List<AuditEntry> stored(long before, Search wanted, int limit) {
        return tables.read("select content from audit where id < ?"
                        + " and locate(?, words) > 0".repeat(wanted.terms().size())
                        + " order by id desc fetch first ? rows only")
                .param(before)
                .params(wanted.terms())
                .param(limit)
                .query((row, unused) -> json.readValue(row.getString(1), AuditEntry.class))
                .list();
    }

    /** What a search looks through. */
    private static String words(AuditEntry entry) {
        return Stream.<Object>of(
                        entry.user(),
                        entry.token(),
                        entry.address(),
                        entry.action(),
                        entry.request(),
                        entry.summary(),
                        entry.outcome(),
                        entry.code())
                .filter(Objects::nonNull)
                .map(part -> part.toString().toLowerCase(Locale.ROOT))
                .collect(Collectors.joining("\n"));
    }

    private static @Nullable String plain(@Nullable String text) {
        if (text == null) {
            return null;
        }
        String safe = TOKEN.matcher(text).replaceAll("hb_…");
        return UNPRINTABLE
                .matcher(safe.length() > MAX_TEXT ? safe.substring(0, MAX_TEXT - 1) + "…" : safe)
                .replaceAll(" ");
    }
}
