package io.hotblock.platform.backup;

import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.Jobs;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.settings.Version;
import jakarta.validation.Validator;
import jakarta.validation.ValidatorFactory;
import java.time.Clock;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import org.hibernate.validator.HibernateValidatorFactory;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.json.JsonMapper;

/** Makes backups of the configuration, and restores them. A file is checked whole before anything changes. */
@Component
class Backups {
    /** Each holds its file in memory until it ends. */
    private static final int MAX_UNENDED = 4;

    private final List<BackupPart<?>> parts;
    private final JsonMapper json;
    private final Validator validator;
    private final Jobs jobs;
    private final Clock clock;
    private final List<UUID> unended = new ArrayList<>();

    Backups(List<BackupPart<?>> parts, JsonMapper json, ValidatorFactory validators, Jobs jobs, Clock clock) {
        this.parts = parts;
        this.json = json;
        // A file can have a million faults, and the list of them would fill the heap.
        this.validator = validators
                .unwrap(HibernateValidatorFactory.class)
                .usingContext()
                .failFast(true)
                .getValidator();
        this.jobs = jobs;
        this.clock = clock;
    }

    Backup make() {
        Map<String, Object> saved = new LinkedHashMap<>();
        parts.forEach(part -> saved.put(part.name(), part.save()));
        return new Backup(Backup.FORMAT, Version.current(), clock.instant(), saved);
    }

    /** One file is read at a time. */
    synchronized Job restore(Backup backup) {
        if (backup.format() != Backup.FORMAT) {
            throw Refusal.invalid("format", "This backup is in a format that needs another version of Hotblock.");
        }
        unended.removeIf(jobs::hasEnded);
        if (unended.size() >= MAX_UNENDED) {
            throw new Refusal(
                    HttpStatus.TOO_MANY_REQUESTS,
                    "too-many-jobs",
                    "%d restores have not ended yet. Wait for them, or cancel one.".formatted(MAX_UNENDED));
        }
        Map<String, Object> left = new LinkedHashMap<>(backup.parts());
        List<Consumer<Restoration>> steps = new ArrayList<>();
        for (BackupPart<?> part : parts) {
            if (left.containsKey(part.name())) {
                steps.add(read(part, left.remove(part.name())));
            }
        }
        List<String> unknown = List.copyOf(left.keySet());
        Job started = jobs.submit("restore", "configuration", job -> {
            var restoration = new Restoration();
            for (int step = 0; step < steps.size(); step++) {
                steps.get(step).accept(restoration);
                job.progress((step + 1.0) / steps.size());
            }
            unknown.forEach(name -> restoration.skip(name, "This version of Hotblock has no such part."));
            return restoration.result();
        });
        unended.add(started.id());
        return started;
    }

    private <T> Consumer<Restoration> read(BackupPart<T> part, Object given) {
        String field = "parts." + part.name();
        T saved;
        try {
            saved = json.readValue(json.writeValueAsString(given), part.type());
        } catch (JacksonException e) {
            // Its message could repeat a secret.
            throw damaged(part, field, "cannot be read.");
        }
        if (saved == null) {
            throw damaged(part, field, "is empty.");
        }
        validator.validate(saved).stream().findAny().ifPresent(violation -> {
            throw damaged(part, field + "." + violation.getPropertyPath(), "has a value that is missing or wrong.");
        });
        try {
            part.check(saved);
        } catch (Refusal refusal) {
            throw damaged(part, field, "has a fault. " + refusal.detail());
        }
        return restoration -> part.restore(saved, restoration);
    }

    private static Refusal damaged(BackupPart<?> part, String field, String complaint) {
        String subject = part.name().replaceAll("(?=[A-Z])", " ").toLowerCase(Locale.ROOT);
        return Refusal.invalid(
                field,
                "This backup is damaged, or from a newer Hotblock: its part on %s %s Nothing was changed."
                        .formatted(subject, complaint));
    }
}
