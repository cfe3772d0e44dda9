package io.hotblock.job;

import io.hotblock.job.Job.State;
import io.hotblock.problem.Problem;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import tools.jackson.databind.json.JsonMapper;

/** The table of jobs: those that have not ended, and the newest of those that have. */
@Component
class JobHistory {
    static final int KEPT = 1000;

    private final JdbcClient jdbc;
    private final JsonMapper json;
    private final Clock clock;
    private final ApplicationEventPublisher events;

    /** {@code sequence} orders jobs, and stays a valid place in the list when its job is forgotten. */
    record Entry(long sequence, Job job) {}

    JobHistory(JdbcClient jdbc, JsonMapper json, Clock clock, ApplicationEventPublisher events) {
        this.jdbc = jdbc;
        this.json = json;
        this.clock = clock;
        this.events = events;
    }

    Job queued(String kind, String subject) {
        jdbc.sql("delete from job where ended is not null and sequence <="
                        + " (select sequence from job order by sequence desc offset ? rows fetch next row only)")
                .param(KEPT - 1)
                .update();
        var id = UUID.randomUUID();
        jdbc.sql("insert into job (id, kind, subject, state, created) values (?, ?, ?, 'QUEUED', ?)")
                .params(id, kind, subject, clock.instant())
                .update();
        Job job = find(id).orElseThrow();
        events.publishEvent(new JobEvents.JobQueued(job));
        return job;
    }

    void started(UUID id) {
        jdbc.sql("update job set state = 'RUNNING', started = ? where id = ?")
                .params(clock.instant(), id)
                .update();
    }

    void ended(UUID id, State state, double progress, @Nullable Object result, @Nullable Problem error) {
        events.publishEvent(new JobEvents.JobEnded(id, state, error));
        jdbc.sql("update job set state = ?, progress = ?, result = ?, error = ?, ended = ?"
                        + " where id = ? and ended is null")
                .params(state.name(), progress, write(result), write(error), clock.instant(), id)
                .update();
    }

    void failUnended(Problem error) {
        jdbc.sql("update job set state = 'FAILED', error = ?, ended = ? where ended is null")
                .params(write(error), clock.instant())
                .update();
    }

    Optional<Job> find(UUID id) {
        return jdbc.sql("select * from job where id = ?")
                .param(id)
                .query((row, unused) -> job(row))
                .optional();
    }

    List<Entry> newestBefore(long sequence, int limit) {
        return jdbc.sql("select * from job where sequence < ? order by sequence desc fetch first ? rows only")
                .params(sequence, limit)
                .query((row, unused) -> new Entry(row.getLong("sequence"), job(row)))
                .list();
    }

    private Job job(ResultSet row) throws SQLException {
        return new Job(
                row.getObject("id", UUID.class),
                row.getString("kind"),
                row.getString("subject"),
                State.valueOf(row.getString("state")),
                row.getDouble("progress"),
                null,
                row.getString("result") == null ? null : json.readTree(row.getString("result")),
                row.getString("error") == null ? null : json.readValue(row.getString("error"), Problem.class),
                row.getObject("created", Instant.class),
                row.getObject("started", Instant.class),
                row.getObject("ended", Instant.class));
    }

    private @Nullable String write(@Nullable Object value) {
        return value == null ? null : json.writeValueAsString(value);
    }
}
