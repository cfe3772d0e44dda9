package io.hotblock.platform.backup;

import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.Jobs;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.validation.Valid;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/v1")
@Tag(name = "Backups")
class BackupRoutes {
    private final Backups backups;
    private final Jobs jobs;

    BackupRoutes(Backups backups, Jobs jobs) {
        this.backups = backups;
        this.jobs = jobs;
    }

    /** A POST, so that only admins may, and the audit log has it. */
    @PostMapping("/backups")
    @Operation(summary = "Make a backup of the configuration; the reply is the file, and holds secrets")
    Backup makeBackup() {
        return backups.make();
    }

    @PostMapping("/restores")
    @ResponseStatus(HttpStatus.ACCEPTED)
    @Operation(summary = "Restore the configuration; the body is the backup file")
    ResponseEntity<Job> startRestore(
            @Valid @RequestBody Backup backup, @RequestParam(defaultValue = "false") boolean wait) {
        return jobs.accepted(backups.restore(backup), wait);
    }
}
