package io.hotblock.platform.job;

import io.hotblock.platform.job.Job.State;
import io.hotblock.platform.problem.Problem;
import io.hotblock.platform.store.ConfigTables;
import io.hotblock.platform.store.WriteBehind;
import jakarta.annotation.PreDestroy;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.stereotype.Component;
import tools.jackson.databind.json.JsonMapper;

/**
 * The jobs that have not ended, and the newest of those that have. They are read from memory. A change is stored before
 * it shows, unless the store fails: jobs, such as making a support bundle, go on without it.
 */
@Component
class JobHistory {
    static final int KEPT = 1000;
    /** Of the results and errors, as JSON. */
    static final int MAX_CHARS = 8 << 20;

    private final JsonMapper json;
    private final Clock clock;
    private final ApplicationEventPublisher events;
    private final WriteBehind writes;

    private final NavigableMap<Long, Entry> bySequence = new TreeMap<>();
    private final Map<UUID, Entry> byId = new HashMap<>();
    private long keptChars;
    private long lastSequence;

    /** {@code sequence} orders jobs, and stays a valid place in the list when its job is forgotten. */
    record Entry(long sequence, Job job, int chars) {}

    JobHistory(ConfigTables tables, JsonMapper json, Clock clock, ApplicationEventPublisher events) {
        this.json = json;
        this.clock = clock;
        this.events = events;
        writes = new WriteBehind("the jobs", tables);
        tables.read("select * from job order by sequence").query((ResultSet row) -> keep(read(row)));
    }

    Job queued(String kind, String subject) {
        var job = new Job(
                UUID.randomUUID(), kind, subject, State.QUEUED, 0, null, null, null, clock.instant(), null, null);
        save(nextSequence(), job);
        events.publishEvent(new JobEvents.JobQueued(job));
        return job;
    }

    void started(UUID id) {
        unended(id).ifPresent(entry -> save(entry.sequence(), entry.job().started(clock.instant())));
    }

    void ended(UUID id, State state, double progress, @Nullable Object result, @Nullable Problem error) {
        // As it would be read after a restart.
        Object tree = result == null ? null : json.readTree(write(result));
        events.publishEvent(new JobEvents.JobEnded(id, state, error));
        unended(id)
                .ifPresent(entry ->
                        save(entry.sequence(), entry.job().ended(state, progress, tree, error, clock.instant())));
    }

    synchronized void failUnended(Problem error) {
        for (Entry entry : List.copyOf(bySequence.values())) {
            if (entry.job().ended() == null) {
                keep(store(entry.sequence(), entry.job().ended(State.FAILED, 0, null, error, clock.instant())));
            }
        }
    }

    synchronized Optional<Job> find(UUID id) {
        return Optional.ofNullable(byId.get(id)).map(Entry::job);
    }

    synchronized List<Entry> newestBefore(long sequence, int limit) {
        return bySequence.headMap(sequence, false).descendingMap().values().stream()
                .limit(limit)
                .toList();
    }

    @PreDestroy
    void close() {
        writes.close();
    }

    private synchronized long nextSequence() {
        return ++lastSequence;
    }

    private synchronized Optional<Entry> unended(UUID id) {
        return Optional.ofNullable(byId.get(id)).filter(entry -> entry.job().ended() == null);
    }

    private void save(long sequence, Job job) {
        Entry entry = store(sequence, job);
        writes.awaitAttempt();
        keep(entry);
    }

    private Entry store(long sequence, Job job) {
        String result = write(job.result());
        String error = write(job.error());
        writes.put(
                job.id(),
                jdbc -> jdbc.sql("merge into job (id, sequence, kind, subject, state, progress, result, error,"
                                + " created, started, ended) key (id) values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")
                        .params(
                                job.id(),
                                sequence,
                                job.kind(),
                                job.subject(),
                                job.state().name(),
                                job.progress())
                        .params(result, error, job.created(), job.started(), job.ended())
                        .update());
        return new Entry(sequence, job, length(result) + length(error));
    }

    private synchronized void keep(Entry entry) {
        byId.put(entry.job().id(), entry);
        Entry earlier = bySequence.put(entry.sequence(), entry);
        keptChars += entry.chars() - (earlier == null ? 0 : earlier.chars());
        lastSequence = Math.max(lastSequence, entry.sequence());
        var oldestFirst = bySequence.values().iterator();
        while (oldestFirst.hasNext()) {
            Entry old = oldestFirst.next();
            if (old.sequence() > lastSequence - KEPT && keptChars <= MAX_CHARS) {
                return;
            }
            // Its caller has yet to see how this one ended.
            if (old.job().ended() != null && old.sequence() != entry.sequence()) {
                oldestFirst.remove();
                forget(old);
            }
        }
    }

    private void forget(Entry entry) {
        UUID id = entry.job().id();
        byId.remove(id);
        keptChars -= entry.chars();
        writes.put(
                id, jdbc -> jdbc.sql("delete from job where id = ?").param(id).update());
    }

    private Entry read(ResultSet row) throws SQLException {
        String result = row.getString("result");
        String error = row.getString("error");
        var job = new Job(
                row.getObject("id", UUID.class),
                row.getString("kind"),
                row.getString("subject"),
                State.valueOf(row.getString("state")),
                row.getDouble("progress"),
                null,
                result == null ? null : json.readTree(result),
                error == null ? null : json.readValue(error, Problem.class),
                row.getObject("created", Instant.class),
                row.getObject("started", Instant.class),
                row.getObject("ended", Instant.class));
        return new Entry(row.getLong("sequence"), job, length(result) + length(error));
    }

    private @Nullable String write(@Nullable Object value) {
        return value == null ? null : json.writeValueAsString(value);
    }

    private static int length(@Nullable String text) {
        return text == null ? 0 : text.length();
    }
}
