package io.hotblock.caching.license;

import io.hotblock.caching.license.LicenseStatus.State;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.settings.ServeSettings;
import java.security.PublicKey;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/** The appliance's serial, its licence and its one evaluation. They gate new and larger caches, and never I/O. */
@Component
public class Licenses {
    private static final Logger log = LoggerFactory.getLogger(Licenses.class);
    private static final Duration EVALUATION = Duration.ofDays(90);
    private static final Duration NOTICE = Duration.ofDays(30);

    private final JdbcClient jdbc;
    private final Clock clock;
    private final @Nullable PublicKey trustedKey;

    private String serial;
    private @Nullable Instant evaluationEnd;
    private @Nullable LicenseFile license;
    private boolean storedButUntrusted;

    record Row(
            String serial,
            @Nullable Instant evaluationExpires,
            @Nullable String file) {}

    Licenses(JdbcClient jdbc, Clock clock, ServeSettings settings) {
        this.jdbc = jdbc;
        this.clock = clock;
        trustedKey = settings.licenseKey() == null ? null : LicenseKeys.readPublic(settings.licenseKey());
        jdbc.sql("insert into license (serial) select ? where not exists (select 1 from license)")
                .param(Serials.random())
                .update();
        load();
    }

    final Row stored() {
        return jdbc.sql("select * from license").query(Row.class).single();
    }

    private synchronized void load() {
        var row = stored();
        serial = row.serial();
        license = null;
        storedButUntrusted = false;
        evaluationEnd = row.evaluationExpires();
        if (row.file() != null) {
            var stored = LicenseFile.parse(row.file());
            storedButUntrusted = trustedKey == null
                    || !stored.signedBy(trustedKey)
                    || !stored.serial().equals(serial);
            license = storedButUntrusted ? null : stored;
        }
        var warning = status().warning();
        if (warning != null) {
            log.warn("{}", warning);
        }
    }

    public boolean permitsCaching() {
        var status = status();
        return status.state() != State.EXPIRED && status.features().contains(LicenseFile.SSD_CACHE);
    }

    public final synchronized LicenseStatus status() {
        if (license != null && !isPast(license.end())) {
            return status(State.LICENSED, license, license.end());
        } else if (evaluationEnd != null && !isPast(evaluationEnd)) {
            return status(State.EVALUATION, null, evaluationEnd);
        } else if (license != null) {
            return status(State.EXPIRED, license, license.end());
        }
        return status(evaluationEnd == null ? State.NONE : State.EXPIRED, null, evaluationEnd);
    }

    private LicenseStatus status(State state, @Nullable LicenseFile file, @Nullable Instant end) {
        var unlicensedFeatures = state == State.NONE ? List.<String>of() : List.of(LicenseFile.SSD_CACHE);
        return new LicenseStatus(
                state,
                serial,
                file == null ? null : file.licensee(),
                file == null ? unlicensedFeatures : file.features(),
                end,
                evaluationEnd == null && state != State.LICENSED,
                warning(file == null ? "evaluation" : "licence", end));
    }

    private @Nullable String warning(String what, @Nullable Instant end) {
        if (storedButUntrusted) {
            return "The installed licence is not trusted. Start Hotblock with its vendor's --license-key.";
        } else if (end == null || !isPast(end.minus(NOTICE))) {
            return null;
        }
        return "The %s %s at %s. Caches keep working, but enabling or enlarging one will need a new licence."
                .formatted(what, isPast(end) ? "expired" : "expires", end);
    }

    /** Asking again while it runs changes nothing. */
    synchronized LicenseStatus startEvaluation() {
        var status = status();
        if (status.state() == State.LICENSED) {
            throw Refusal.conflict("already-licensed", "This appliance has a licence, and needs no evaluation.");
        } else if (isPast(evaluationEnd)) {
            throw Refusal.conflict(
                    "evaluation-used",
                    "This appliance has had its evaluation. Install a licence for serial %s.".formatted(serial));
        } else if (evaluationEnd == null) {
            var end = clock.instant().plus(EVALUATION).truncatedTo(ChronoUnit.SECONDS);
            jdbc.sql("update license set evaluation_expires = ?").param(end).update();
            evaluationEnd = end;
            log.info("Started the evaluation, which lasts until {}", end);
        }
        return status();
    }

    /** A licence that is refused leaves the installed one in place. */
    synchronized LicenseStatus install(LicenseFile file) {
        if (trustedKey == null) {
            throw Refusal.conflict(
                    "no-license-key", "No vendor is trusted. Start Hotblock with --license-key and its public key.");
        } else if (file.format() != LicenseFile.FORMAT) {
            throw unusable("license-invalid", "This licence is in a format that needs another version of Hotblock.");
        } else if (!file.signedBy(trustedKey)) {
            throw unusable(
                    "license-invalid",
                    "This licence was changed, or is not from the vendor whose key is trusted. Ask for a new copy.");
        } else if (!file.serial().equals(serial)) {
            throw unusable(
                    "license-wrong-serial",
                    "This licence is for %s, but this appliance is %s.".formatted(file.serial(), serial));
        } else if (isPast(file.end())) {
            throw unusable(
                    "license-expired", "This licence's last day was %s. Ask for a new one.".formatted(file.expires()));
        }
        jdbc.sql("update license set file = ?").param(file.text()).update();
        license = file;
        storedButUntrusted = false;
        log.info("Installed a licence for {}", file.licensee());
        return status();
    }

    /** Takes on a backup's serial and licence, unless that would cost a valid licence. */
    synchronized void restore(Row saved) {
        boolean isOwn = saved.serial().equals(serial);
        if (status().state() == State.LICENSED) {
            if (isOwn) {
                return;
            }
            throw Refusal.conflict(
                    "already-licensed",
                    "This appliance has a licence for its own serial, %s, and keeps both.".formatted(serial));
        }
        // An earlier backup must not bring another evaluation, or take a later licence away.
        Row kept = isOwn ? stored() : saved;
        jdbc.sql("update license set serial = ?, evaluation_expires = ?, file = ?")
                .param(saved.serial())
                .param(kept.evaluationExpires() != null ? kept.evaluationExpires() : evaluationEnd)
                .param(saved.file() != null ? saved.file() : kept.file())
                .update();
        load();
    }

    private boolean isPast(@Nullable Instant end) {
        return end != null && !clock.instant().isBefore(end);
    }

    private static Refusal unusable(String code, String detail) {
        return new Refusal(HttpStatus.UNPROCESSABLE_CONTENT, code, detail);
    }
}
