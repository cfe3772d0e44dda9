package io.hotblock.backup;

import io.hotblock.job.Job;
import io.hotblock.job.Jobs;
import io.hotblock.problem.Refusal;
import io.hotblock.settings.Version;
import jakarta.validation.Validator;
import java.time.Clock;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.springframework.stereotype.Component;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.json.JsonMapper;

/** Makes backups of the configuration, and restores them. A file is checked whole before anything changes. */
@Component
class Backups {
    private final List<BackupPart<?>> parts;
    private final JsonMapper json;
    private final Validator validator;
    private final Jobs jobs;
    private final Clock clock;

    Backups(List<BackupPart<?>> parts, JsonMapper json, Validator validator, Jobs jobs, Clock clock) {
        this.parts = parts;
        this.json = json;
        this.validator = validator;
        this.jobs = jobs;
        this.clock = clock;
    }

    Backup make() {
        Map<String, Object> saved = new LinkedHashMap<>();
        parts.forEach(part -> saved.put(part.name(), part.save()));
        return new Backup(Backup.FORMAT, Version.current(), clock.instant(), saved);
    }

    Job restore(Backup backup) {
        if (backup.format() != Backup.FORMAT) {
            throw Refusal.invalid("format", "This backup is in a format that needs another version of Hotblock.");
        }
        Map<String, Object> left = new LinkedHashMap<>(backup.parts());
        List<Consumer<Restoration>> steps = new ArrayList<>();
        for (BackupPart<?> part : parts) {
            if (left.containsKey(part.name())) {
                steps.add(read(part, left.remove(part.name())));
            }
        }
        return jobs.submit("restore", "configuration", job -> {
            var restoration = new Restoration();
            for (int step = 0; step < steps.size(); step++) {
                steps.get(step).accept(restoration);
                job.progress((step + 1.0) / steps.size());
            }
            left.keySet().forEach(name -> restoration.skip(name, "This version of Hotblock has no such part."));
            return restoration.result();
        });
    }

    private <T> Consumer<Restoration> read(BackupPart<T> part, Object given) {
        String field = "parts." + part.name();
        T saved;
        try {
            saved = json.readValue(json.writeValueAsString(given), part.type());
        } catch (JacksonException e) {
            // Its message could repeat a secret.
            throw damaged(field, "cannot be read");
        }
        if (saved == null) {
            throw damaged(field, "is empty");
        }
        validator.validate(saved).stream().findAny().ifPresent(violation -> {
            throw damaged(field + "." + violation.getPropertyPath(), violation.getMessage());
        });
        return restoration -> part.restore(saved, restoration);
    }

    private static Refusal damaged(String field, String complaint) {
        return Refusal.invalid(
                field,
                "This backup is damaged, or from a newer Hotblock: \"%s\" %s. Nothing was changed."
                        .formatted(field, complaint));
    }
}
