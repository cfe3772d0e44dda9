package io.hotblock.access.audit;

import io.hotblock.access.audit.AuditEntry.Outcome;
import io.hotblock.access.audit.NameSource.Name;
import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.JobEvents.JobEnded;
import io.hotblock.platform.job.JobEvents.JobQueued;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** Logs each job before it runs, as the request that asked for it or else as the appliance's, and then its outcome. */
@Component
class JobAudit implements NameSource {
    /** A schedule starts these as often as each minute, which would push all else out of the log. */
    private static final Set<String> ROUTINE = Set.of("replication");

    private final AuditLog log;
    private final Map<UUID, AuditEntry> running = new ConcurrentHashMap<>();
    private final Map<UUID, Name> names = new ConcurrentHashMap<>();

    JobAudit(AuditLog log) {
        this.log = log;
    }

    @Override
    public Optional<Name> nameOf(UUID id) {
        return Optional.ofNullable(names.get(id));
    }

    @EventListener
    void on(JobQueued event) {
        Job job = event.job();
        Optional<AuditedRequest> request = AuditedRequest.ofThisThread().filter(audited -> !audited.hasJob);
        request.ifPresent(audited -> audited.hasJob = true);
        if (request.isEmpty() && ROUTINE.contains(job.kind())) {
            return;
        }
        AuditAction action = request.map(AuditedRequest::action)
                .orElseGet(() ->
                        AuditAction.ofAppliance("Run a job", "%s on \"%s\"".formatted(job.kind(), job.subject())));
        names.put(job.id(), new Name("job", "%s on %s".formatted(job.kind(), job.subject())));
        running.put(job.id(), log.add(action, Outcome.RUNNING, null, job.id()));
    }

    @EventListener
    void on(JobEnded event) {
        names.remove(event.id());
        AuditEntry entry = running.remove(event.id());
        if (entry != null) {
            Outcome outcome = switch (event.state()) {
                case SUCCEEDED -> Outcome.SUCCEEDED;
                case CANCELLED -> Outcome.CANCELLED;
                default -> Outcome.FAILED;
            };
            log.end(entry, outcome, event.error() == null ? null : event.error().code());
        }
    }
}
