package io.hotblock.access.audit;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.time.Instant;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A request for a change, or something that the appliance did by itself. It holds no secret.
 *
 * @param id rises with each entry
 * @param user null for the appliance, and for a caller who is not known
 * @param token the name of the user's token, if one was used
 * @param address null for the appliance
 * @param request the method and the path; null for the appliance
 * @param summary what was asked for, or what was done
 * @param code that of the problem, if there was one
 * @param job the job whose outcome this has
 */
record AuditEntry(
        long id,
        Instant time,
        @Nullable String user,
        @Nullable String token,
        @Nullable String address,
        String action,
        @Nullable String request,
        @Nullable String summary,
        Outcome outcome,
        @Nullable String code,
        @Nullable UUID job) {

    enum Outcome {
        @JsonProperty("running")
        RUNNING,
        @JsonProperty("succeeded")
        SUCCEEDED,
        @JsonProperty("refused")
        REFUSED,
        @JsonProperty("failed")
        FAILED,
        @JsonProperty("cancelled")
        CANCELLED
    }

    AuditEntry ended(Outcome how, @Nullable String why) {
        return new AuditEntry(id, time, user, token, address, action, request, summary, how, why, job);
    }
}
