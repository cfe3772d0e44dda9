package io.hotblock.support;

import io.hotblock.job.Job;
import io.hotblock.job.Jobs;
import io.hotblock.problem.Refusal;
import io.hotblock.settings.ServeSettings;
import io.hotblock.support.collect.ServiceCollectors;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import javax.sql.DataSource;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;

/** Makes bundles as jobs, one after another. */
@Component
class Bundles {
    private final Jobs jobs;
    private final ServiceCollectors collectors;
    private final Shelf shelf;
    private final ServeSettings settings;
    private final DataSource store;
    private final Clock clock;
    private final List<UUID> unended = new ArrayList<>();

    Bundles(
            Jobs jobs,
            ServiceCollectors collectors,
            Shelf shelf,
            ServeSettings settings,
            DataSource store,
            Clock clock) {
        this.jobs = jobs;
        this.collectors = collectors;
        this.shelf = shelf;
        this.settings = settings;
        this.store = store;
        this.clock = clock;
    }

    synchronized Job start(boolean masked) {
        unended.removeIf(jobs::hasEnded);
        if (unended.size() >= Shelf.KEPT) {
            throw new Refusal(
                    HttpStatus.TOO_MANY_REQUESTS,
                    "too-many-jobs",
                    "%d support bundles are being made already. Wait for those.".formatted(Shelf.KEPT));
        }
        Job job = jobs.submitAside("support-bundle", "appliance", context -> {
            Instant now = clock.instant();
            var archive = new Archive(settings.dataDir(), store::getConnection, masked, null);
            return Map.of("id", shelf.add(now, masked, archive.make(collectors.all(), now, context)));
        });
        unended.add(job.id());
        return job;
    }
}
