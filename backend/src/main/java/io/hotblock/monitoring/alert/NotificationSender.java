package io.hotblock.monitoring.alert;

import io.hotblock.caching.license.Licenses;
import io.hotblock.platform.settings.ServeSettings;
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

/** Makes one attempt to deliver a notification. */
@Component
class NotificationSender {
    private static final Duration PATIENCE = Duration.ofSeconds(15);

    private final Licenses licenses;
    private final ServeSettings settings;
    private final Clock clock;

    NotificationSender(Licenses licenses, ServeSettings settings, Clock clock) {
        this.licenses = licenses;
        this.settings = settings;
        this.clock = clock;
    }

    void deliver(Channel channel, Notification notification) throws DeliveryFailure {
        var appliance =
                new NotificationBody.Appliance(hostName(), licenses.status().serial());
        NotificationBody body = NotificationBody.of(notification, appliance, now());
        try {
            SSLContext trust = ChannelTrust.context(channel.trustedCertificate());
            if (channel.email() != null) {
                SmtpSender.send(channel.email(), trust, body, PATIENCE);
            } else {
                WebhookSender.send(channel.webhook(), trust, body, PATIENCE);
            }
        } catch (GeneralSecurityException | RuntimeException e) {
            throw DeliveryFailure.of(
                    e, "Sending failed with %s.".formatted(e.getClass().getSimpleName()));
        }
    }

    Notification testNotification() {
        var finding = new Finding(
                "test",
                Severity.WARNING,
                Subject.of(Subject.Type.APPLIANCE, null, hostName()),
                "None. An admin has asked for this test.",
                "None is needed.");
        return new Notification(Notification.Event.TEST, Alert.of(0, finding, now()), finding.severity(), now());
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
