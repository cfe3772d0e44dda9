package io.hotblock.alert;

import io.hotblock.license.Licenses;
import io.hotblock.settings.ServeSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import javax.net.ssl.SSLContext;
import org.springframework.stereotype.Component;

/** Makes one attempt to deliver a notice. */
@Component
class Courier {
    private static final Duration PATIENCE = Duration.ofSeconds(15);

    private final Licenses licenses;
    private final ServeSettings settings;
    private final Clock clock;

    Courier(Licenses licenses, ServeSettings settings, Clock clock) {
        this.licenses = licenses;
        this.settings = settings;
        this.clock = clock;
    }

    void deliver(Channel channel, Notice notice) throws Undelivered {
        var appliance = new Letter.Appliance(hostName(), licenses.status().serial());
        Letter letter = Letter.of(notice, appliance, now());
        try {
            SSLContext trust = Trust.context(channel.trustedCertificate());
            if (channel.email() != null) {
                Mail.send(channel.email(), trust, letter, PATIENCE);
            } else {
                WebhookCall.send(channel.webhook(), trust, letter, PATIENCE);
            }
        } catch (GeneralSecurityException | RuntimeException e) {
            throw Undelivered.of(
                    e, "Sending failed with %s.".formatted(e.getClass().getSimpleName()));
        }
    }

    Notice testNotice() {
        var finding = new Finding(
                "test",
                Severity.WARNING,
                Subject.of(Subject.Type.APPLIANCE, null, hostName()),
                "None. An admin has asked for this test.",
                "None is needed.");
        return new Notice(Notice.Event.TEST, Alert.of(0, finding, now()), finding.severity(), now());
    }

    private Instant now() {
        return clock.instant().truncatedTo(ChronoUnit.MILLIS);
    }

    /** Java's own way to it asks the name service, which may be what is down. */
    private String hostName() {
        try {
            return Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
        } catch (IOException e) {
            return settings.advertiseHost();
        }
    }
}
