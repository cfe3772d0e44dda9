package io.hotblock.monitoring.alert.source;

import io.hotblock.access.tls.ApplianceCertificate;
import io.hotblock.caching.license.LicenseStatus;
import io.hotblock.caching.license.Licenses;
import io.hotblock.monitoring.alert.AlertSource;
import io.hotblock.monitoring.alert.Finding;
import io.hotblock.monitoring.alert.Severity;
import io.hotblock.monitoring.alert.Subject;
import io.prometheus.metrics.core.metrics.GaugeWithCallback;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** The ends of the licence and of the TLS certificate, as alerts and as metrics. */
@Component
class ExpirySource implements AlertSource {
    private static final Duration NOTICE = Duration.ofDays(30);
    private static final Duration URGENT = Duration.ofDays(7);

    private final Licenses licenses;
    private final ApplianceCertificate certificate;
    private final Clock clock;

    ExpirySource(Licenses licenses, ApplianceCertificate certificate, Clock clock, PrometheusRegistry registry) {
        this.licenses = licenses;
        this.certificate = certificate;
        this.clock = clock;
        publish(registry, "license", () -> Optional.ofNullable(licenses.status().expires()));
        publish(registry, "certificate", certificate::expires);
    }

    @Override
    public List<Finding> findings() {
        Instant now = clock.instant();
        return Stream.of(
                        ofLicense(licenses.status(), now),
                        certificate.expires().flatMap(end -> ofCertificate(end, now)))
                .flatMap(Optional::stream)
                .toList();
    }

    private static Optional<Finding> ofLicense(LicenseStatus license, Instant now) {
        if (license.warning() == null) {
            return Optional.empty();
        }
        String kind = "license-untrusted";
        if (license.state() == LicenseStatus.State.EXPIRED) {
            kind = "license-expired";
        } else if (license.expires() != null && !now.isBefore(license.expires().minus(NOTICE))) {
            kind = "license-expiring";
        }
        return Optional.of(new Finding(
                kind,
                Severity.WARNING,
                Subject.of(Subject.Type.LICENSE, null, license.serial()),
                license.warning(),
                "Get a licence for serial %s from your vendor, and install it.".formatted(license.serial())));
    }

    static Optional<Finding> ofCertificate(Instant end, Instant now) {
        if (now.isBefore(end.minus(NOTICE))) {
            return Optional.empty();
        }
        return Optional.of(new Finding(
                "certificate-expiring",
                now.isBefore(end.minus(URGENT)) ? Severity.WARNING : Severity.CRITICAL,
                Subject.of(Subject.Type.CERTIFICATE, null, "TLS certificate"),
                "The TLS certificate %s at %s. From then on, hosts and browsers refuse new TLS connections."
                        .formatted(now.isBefore(end) ? "expires" : "expired", end),
                "Renew the file that --tls-certificate names, and restart Hotblock."));
    }

    private static void publish(PrometheusRegistry registry, String what, Supplier<Optional<Instant>> end) {
        GaugeWithCallback.builder()
                .name("hotblock_%s_expiry_timestamp_seconds".formatted(what))
                .help("When it expires, in Unix time. NaN if that is never, or not known.")
                .callback(gauge -> gauge.call(
                        end.get().map(time -> (double) time.getEpochSecond()).orElse(Double.NaN)))
                .register(registry);
    }
}
