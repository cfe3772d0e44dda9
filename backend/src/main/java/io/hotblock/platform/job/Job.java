package io.hotblock.platform.job;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.hotblock.platform.problem.Problem;
import java.time.Instant;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Work that goes on after its request has been answered, as it stood at one moment.
 *
 * @param subject what it works on, such as a virtual disk's name
 * @param progress from 0 to 1
 */
public record Job(
        UUID id,
        String kind,
        String subject,
        State state,
        double progress,
        @Nullable Long secondsLeft,
        @Nullable Object result,
        @Nullable Problem error,
        Instant created,
        @Nullable Instant started,
        @Nullable Instant ended) {

    public enum State {
        @JsonProperty("queued")
        QUEUED,
        @JsonProperty("running")
        RUNNING,
        @JsonProperty("succeeded")
        SUCCEEDED,
        @JsonProperty("failed")
        FAILED,
        @JsonProperty("cancelled")
        CANCELLED
    }

    Job started(Instant now) {
        return new Job(id, kind, subject, State.RUNNING, progress, null, null, null, created, now, null);
    }

    Job ended(State how, double reached, @Nullable Object outcome, @Nullable Problem failure, Instant now) {
        return new Job(id, kind, subject, how, reached, null, outcome, failure, created, started, now);
    }

    Job withProgress(double progress, @Nullable Long secondsLeft) {
        return new Job(id, kind, subject, state, progress, secondsLeft, result, error, created, started, ended);
    }
}
