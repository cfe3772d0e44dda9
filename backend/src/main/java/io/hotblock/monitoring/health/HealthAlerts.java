package io.hotblock.monitoring.health;

import io.hotblock.monitoring.alert.AlertSource;
import io.hotblock.monitoring.alert.Finding;
import io.hotblock.monitoring.alert.Severity;
import io.hotblock.monitoring.alert.Subject;
import java.time.Duration;
import java.util.List;
import org.springframework.stereotype.Component;

/** Makes an alert of each concern. */
@Component
class HealthAlerts implements AlertSource {
    private final DiskHealth health;

    HealthAlerts(DiskHealth health) {
        this.health = health;
    }

    @Override
    public Duration warmUp() {
        return Duration.ofMinutes(2);
    }

    @Override
    public List<Finding> findings() {
        return health.all().stream()
                .flatMap(view -> view.concerns().stream()
                        .map(concern -> new Finding(
                                concern.kind(),
                                concern.critical() ? Severity.CRITICAL : Severity.WARNING,
                                Subject.disk(view.disk(), view.path()),
                                concern.message(),
                                concern.remedy())))
                .toList();
    }
}
